// Kernels for irregular_test.cpp.
#include <initializer_list>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The threads of a block all add to one element of each of six arrays.
__global__ void six_sums(float* a, float* b, float* c, float* d, float* e, float* f) {
  for (float* sums : {a, b, c, d, e, f}) atomicAdd(&sums[blockIdx.x * 128], threadIdx.x);
}

// Only one block in 512 has any work.
__global__ void rare_work(float* out, int trips) {
  float value = threadIdx.x;
  for (int trip = 0; trip < (blockIdx.x % 512 == 77 ? trips : 0); ++trip) value = value * value + 1;
  out[thread()] = value;
}

__global__ void overwrite(float* out) {
  for (int row = 0; row < 64; ++row) out[row * blockDim.x + threadIdx.x] = blockIdx.x;
}

__global__ void last_block_sums(volatile float* sums, unsigned* done) {
  if (threadIdx.x != 0) return;
  sums[1 + blockIdx.x] = blockIdx.x;
  __threadfence();
  if (atomicAdd(done, 1) != gridDim.x - 1) return;
  for (unsigned block = 1; block <= gridDim.x; ++block) sums[0] = sums[0] + sums[block];
}

__global__ void unrolled(float* out) {
  float value = threadIdx.x;
#pragma unroll
  for (int outer = 0; outer < 100; ++outer) {
#pragma unroll
    for (int inner = 0; inner < 100; ++inner) value = value * value + 1;
  }
  out[thread()] = value;
}
