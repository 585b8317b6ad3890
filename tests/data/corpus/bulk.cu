// Kernels that move data with cp.async.bulk.
#include "common.cuh"

// An mbarrier whose phase ends when one thread has announced some bytes and they have all arrived.
struct Barrier {
  unsigned long long state;

  __device__ void init() {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(this)) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                 "r"(bytes)
                 : "memory");
  }

  __device__ void load(void* to, const void* from, int bytes) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(shared_address(this))
        : "memory");
  }

  __device__ void wait(int phase) {
    unsigned done;
    do {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(shared_address(this)), "r"(phase & 1)
          : "memory");
    } while (!done);
  }
};

__device__ inline void bulk_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to),
               "r"(shared_address(from)), "r"(bytes)
               : "memory");
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but the last Pending stores have read their source.
template <int Pending>
__device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// Runs steps through stages: thread 0 calls load(step, stage, barrier), and then all call use(step, stage).
template <int Stages, class Load, class Use>
__device__ void pipeline(int steps, int bytes, Load load, Use use) {
  __shared__ Barrier full[Stages];
  const auto start = [&](int step) {
    if (threadIdx.x != 0 || step >= steps) return;
    full[step % Stages].expect(bytes);
    load(step, step % Stages, full[step % Stages]);
  };
  if (threadIdx.x == 0)
    for (Barrier& barrier : full) barrier.init();
  __syncthreads();
  for (int step = 0; step < Stages; ++step) start(step);
  for (int step = 0; step < steps; ++step) {
    full[step % Stages].wait(step / Stages);
    use(step, step % Stages);
    __syncthreads();
    start(step + Stages);
  }
}

// Copies chunks through shared memory, and notes how many bytes each block copied.
template <int Bytes, int Stages>
__global__ void bulk_copy(char* out, int* copied, const char* in, int steps) {
  __shared__ __align__(128) char chunks[Stages][Bytes];
  const size_t base = size_t(blockIdx.x) * steps * Bytes;
  const auto load = [&](int step, int stage, Barrier& full) {
    full.load(chunks[stage], in + base + step * Bytes, Bytes);
  };
  pipeline<Stages>(steps, Bytes, load, [&](int step, int stage) {
    if (threadIdx.x != 0) return;
    bulk_store(out + base + step * Bytes, chunks[stage], Bytes);
    wait_for_stores<0>();
  });
  if (threadIdx.x == 0) copied[blockIdx.x] = steps * Bytes;
}

// Sums each block's chunks.
template <int Size, int Stages>
__global__ void bulk_sum(float* out, const float* in, int steps) {
  __shared__ __align__(128) float chunks[Stages][Size];
  const auto load = [&](int step, int stage, Barrier& full) {
    full.load(chunks[stage], in + (blockIdx.x * steps + step) * Size, 4 * Size);
  };
  float sum = 0;
  pipeline<Stages>(steps, 4 * Size, load, [&](int, int stage) {
    for (int i = threadIdx.x; i < Size; i += blockDim.x) sum += chunks[stage][i];
  });
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// A moving average of nine, over chunks with a halo.
template <int Size, int Stages>
__global__ void bulk_stencil(float* out, const float* in, int steps) {
  __shared__ __align__(128) float chunks[Stages][Size + 32];
  const int base = blockIdx.x * steps * Size, bytes = 4 * (Size + 8);
  const auto load = [&](int step, int stage, Barrier& full) {
    full.load(chunks[stage], in + base + step * Size, bytes);
  };
  pipeline<Stages>(steps, bytes, load, [&](int step, int stage) {
    for (int i = threadIdx.x; i < Size; i += blockDim.x) {
      float sum = 0;
      for (int k = 0; k < 9; ++k) sum += chunks[stage][i + k];
      out[base + step * Size + i] = sum * (1.0f / 9);
    }
  });
}

// Makes noise in two shared chunks by turns, and stores them in bulk.
template <int Size>
__global__ void bulk_noise(unsigned* out, int steps) {
  __shared__ __align__(128) unsigned chunks[2][Size];
  for (int step = 0; step < steps; ++step) {
    const int base = (blockIdx.x * steps + step) * Size;
    for (int i = threadIdx.x; i < Size; i += blockDim.x) chunks[step % 2][i] = mix(base + i);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    if (threadIdx.x == 0) wait_for_stores<0>();
    __syncthreads();
    if (threadIdx.x == 0) bulk_store(out + base, chunks[step % 2], 4 * Size);
  }
  if (threadIdx.x == 0) wait_for_stores<0>();
}

// A product of matrices that are packed in panels 64 wide, with 4 by 4 elements for each of 256 threads.
template <int Stages>
__global__ void bulk_product(float* c, const float* a, const float* b, int n, int depth) {
  __shared__ __align__(128) float as[Stages][16][64], bs[Stages][16][64];
  const int x = threadIdx.x % 16 * 4, y = threadIdx.x / 16 * 4;
  const auto load = [&](int step, int stage, Barrier& full) {
    full.load(as[stage], a + (blockIdx.y * depth + 16 * step) * 64, sizeof as[0]);
    full.load(bs[stage], b + (blockIdx.x * depth + 16 * step) * 64, sizeof bs[0]);
  };
  float sums[4][4] = {};
  pipeline<Stages>(depth / 16, 2 * sizeof as[0], load, [&](int, int stage) {
#pragma unroll
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) sums[i][j] += as[stage][k][y + i] * bs[stage][k][x + j];
  });
  c += (blockIdx.y * 64 + y) * n + blockIdx.x * 64 + x;
  for (int i = 0; i < 4; ++i) *(float4*)&c[i * n] = {sums[i][0], sums[i][1], sums[i][2], sums[i][3]};
}
