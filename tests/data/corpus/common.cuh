// Helpers that the corpus's kernels share.
#pragma once

constexpr unsigned kAllLanes = 0xffffffffu;

__device__ inline unsigned thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned thread_count() { return gridDim.x * blockDim.x; }

// Scrambles the bits of x, one to one.
__device__ inline unsigned mix(unsigned x) {
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0xb5297a4du;
  return x ^ (x >> 16);
}

// A real from 0 to 1 that depends only on x.
__device__ inline float uniform(unsigned x) { return (mix(x) >> 8) * (1.0f / (1 << 24)); }

// The sum over the warp, in every lane.
template <class T>
__device__ T warp_sum(T value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

// The sum over the block, in every thread.
__device__ inline float block_sum(float value) {
  __shared__ float sums[32];
  const int lane = threadIdx.x % 32;
  value = warp_sum(value);
  __syncthreads();
  if (lane == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0.0f);
}

// The address of a pointer in shared memory, as PTX wants it.
__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
