// Kernels whose time is lost, or not lost, in one way each.
#define I (blockIdx.x * (size_t)blockDim.x + threadIdx.x)

template <class T> __global__ void copy(T* out, const T* in) { out[I] = in[I]; }

__global__ void strided(float* out, const float* in) { out[I] = in[16 * I]; }

__global__ void two_strides(float* out, const float* a, const float* b) {
  const float known = a[16 * I];  // coalcheck: accept the format has it so
  out[I] = known + b[2 * I];
}

__global__ void roots(float* out, const float* in) {
  float sum = 0;
  for (int k = 1; k <= 1000; ++k) sum += rsqrtf(in[8 * I] + k);
  out[I] = sum;
}

__global__ void short_rows(float* out, const float* in) {
  if (threadIdx.x % 32 < 3) out[I / 32 * 3 + threadIdx.x % 32] = in[I / 32 * 3 + threadIdx.x % 32];
}

__global__ void warp_sums(float* out, const float* in) {
  float sum = in[I];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) out[I / 32] = sum;
}

__global__ void count(int* total, const int* in) { atomicAdd(total, in[I]); }

__global__ void rotate(int* out, const int* in, int n) {
  int mine[32];
#pragma unroll
  for (int k = 0; k < 32; ++k) mine[k] = in[k * n + I];
#pragma unroll
  for (int k = 0; k < 32; ++k) out[k * n + I] = mine[(k + threadIdx.x) % 32];
}

__global__ void looped_copy(float* out, const float* in, size_t n) {
  for (size_t i = I; i < n; i += gridDim.x * blockDim.x) out[i] = in[i];
}

__global__ void multiply(float* out) {
  float c[4] = {};
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
               : "r"(threadIdx.x));
  out[I] = c[0];
}

__global__ void rare_cases(float* out, const float* in) {
  if ((I * 2654435761u >> 8) % 16 != 0) return;
  for (int k = 0; k < 16; ++k) out[k * (1 << 22) + I] = in[k * (1 << 22) + I];
}

// Only blocks of 4 × 64 threads cover their tiles.
__global__ void fixed_tiles(float* out, int n) {
  for (int k = 0; k < 4; ++k) {
    out[((size_t)blockIdx.y * 256 + 64 * k + threadIdx.y) * n + blockIdx.x * 4 + threadIdx.x] = 1;
  }
}

__global__ void integrate(float* out) {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += __expf(I * 1e-6f + k);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) out[I / 32] = sum;
}

__global__ void edges(char* out, const char* in) { out[I] = in[I + 1] - in[I]; }

__global__ void histogram(int* bins, unsigned size) { atomicAdd(&bins[(I * 2654435761u >> 7) % size], 1); }

__global__ void tally(int* out, const int* in) {
  int counts[16] = {};
  for (int k = 0; k < 8; ++k) ++counts[(I * 2654435761u >> 4 * k) % 16];
  out[I] = counts[I % 16];
}

// It loads nothing, but each pixel takes long to work out.
__global__ void fractal(unsigned char* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float a = (i % 4096) / 16384.0f, b = (i / 4096) / 16384.0f;
  float x = 0, y = 0;
  int step = 0;
  for (; step < 50 && x * x + y * y < 4; ++step) {
    const float next = x * x - y * y + a;
    y = 2 * x * y + b;
    x = next;
  }
  out[i] = step;
}

__global__ void noise(unsigned char* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned state = i;
  for (int round = 0; round < 40; ++round) state = (state ^ state >> 15) * 2654435761u + round;
  out[i] = state >> 24;
}

// Now and then a lane finds a better value, and moves its earlier best down.
__global__ void keeps_best(unsigned* best) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned step = 0; step < 512; ++step) {
    const unsigned value = (i * 512 + step) * 2654435761u;
    if ((value ^ value >> 13) % 32 != 0) continue;
    best[2 * i + 1] = best[2 * i];
    best[2 * i] = value;
    __threadfence();
  }
}

__global__ void searches(int* hits, const unsigned* keys) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (unsigned j = 0; j < 512; ++j) {
    if ((keys[j] + i * 2654435761u >> 18) == j) hits[i] += j;
  }
}

// Each thread goes over its row once for each centre.
__global__ void nearest(float* out, const float* rows, const float* centres, int count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int centre = 0; centre < count; ++centre) {
    float sum = 0;
    for (int j = 0; j < 16; ++j) sum += rows[16 * i + j] * centres[16 * centre + j];
    out[centre * gridDim.x * blockDim.x + i] = sum;
  }
}
