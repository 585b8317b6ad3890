// Accesses shared memory at every width, in seeded random patterns. Each kernel's launches are alike on any
// device, so a trace must count what the CPU does.
#include <cuda_pipeline.h>

#include <random>
#include <vector>

constexpr int kPatterns = 256, kSlots = 128;

// A lane's slot in each pattern, which is negative where the lane stays out.
__device__ int slot_of(const int* slots) { return slots[blockIdx.x * 32 + threadIdx.x]; }

template <class T>
__global__ void store_and_load(T* out, const int* slots) {
  __shared__ T tile[kSlots];
  const int slot = slot_of(slots);
  if (slot >= 0) tile[slot] = out[threadIdx.x];
  __syncthreads();
  if (slot >= 0) out[32 + blockIdx.x * 32 + threadIdx.x] = tile[slot];
}

__global__ void add(int* out, const int* slots) {
  __shared__ int tile[kSlots];
  const int slot = slot_of(slots);
  if (slot >= 0) out[blockIdx.x * 32 + threadIdx.x] = atomicAdd(&tile[slot], slot);
}

__global__ void load_matrices(uint2* out, const int* slots) {
  __shared__ uint4 tile[kSlots];
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(&tile[abs(slot_of(slots))]));
  uint2 fragment;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(fragment.x), "=r"(fragment.y)
               : "r"(row));
  out[blockIdx.x * 32 + threadIdx.x] = fragment;
}

__global__ void copy_past_l1(const uint4* in, const int* slots) {
  __shared__ uint4 tile[kSlots];
  __pipeline_memcpy_async(&tile[abs(slot_of(slots))], &in[threadIdx.x], 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

__global__ void copy_into_columns(float* out, const float* in) {
  __shared__ float tile[32][32];
  const int start = blockIdx.x * 1024 + threadIdx.x;
  for (int r = 0; r < 32; ++r) __pipeline_memcpy_async(&tile[threadIdx.x][r], &in[start + r * 32], 4);  // lands
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int r = 0; r < 32; ++r) out[start + r * 32] = tile[r][threadIdx.x];
}

__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float sums[32];
  __shared__ float tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  if (y == 0) sums[x] = x;
  __syncthreads();
  const float value = tile[x][y];  // conflicts
  out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = value + sums[y];
}

std::vector<int> patterns() {
  std::mt19937 random(1);
  std::vector<int> slots;
  for (int pattern = 0; pattern < kPatterns; ++pattern) {
    const int stride = random() % 6, shift = random() % 3, start = random() % 4, kind = pattern % 4;
    const unsigned active = pattern % 3 == 0 ? random() | 1 : ~0U >> (pattern % 5 == 0 ? random() % 32 : 0);
    for (int lane = 0; lane < 32; ++lane) {
      const int step = kind == 0 ? random() : kind == 1 ? lane & ~2 : lane >> shift;
      const int slot = (start + (step & 0xff) * stride) % kSlots;
      slots.push_back((active >> lane & 1) != 0 ? slot : -1);
    }
  }
  return slots;
}

template <class T>
T* allocate(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class T>
void launch_with(const int* slots) {
  store_and_load<<<kPatterns, 32>>>(allocate<T>(32 * (kPatterns + 1)), slots);
}

int main() {
  const std::vector<int> host = patterns();
  int* slots = allocate<int>(host.size());
  cudaMemcpy(slots, host.data(), host.size() * sizeof(int), cudaMemcpyHostToDevice);
  launch_with<char>(slots);
  launch_with<short>(slots);
  launch_with<int>(slots);
  launch_with<double>(slots);
  launch_with<uint4>(slots);
  add<<<kPatterns, 32>>>(allocate<int>(32 * kPatterns), slots);
  load_matrices<<<kPatterns, 32>>>(allocate<uint2>(32 * kPatterns), slots);
  copy_past_l1<<<kPatterns, 32>>>(allocate<uint4>(32), slots);
  constexpr int kSide = 256;
  float *out = allocate<float>(kSide * kSide), *in = allocate<float>(kSide * kSide);
  copy_into_columns<<<kSide * kSide / 1024, 32>>>(out, in);
  transpose<<<dim3(kSide / 32, kSide / 32), dim3(32, 32)>>>(out, in, kSide);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
