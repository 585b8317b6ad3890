// Kernels that ask more of a GPU's launch than the built-in patterns do.
#include <cstdio>

// Its loads are coalesced only while `flags` holds its first contents.
extern "C" __global__ void spoils_its_input(int* flags, float* out, const float* in) {
  const int stride = flags[threadIdx.x] == threadIdx.x ? 1 : 8;
  out[threadIdx.x] = in[threadIdx.x * stride];
  flags[threadIdx.x] = -1;
}

__device__ int visits;
extern "C" __global__ void spoils_a_variable(float* out) {
  out[threadIdx.x * (1 + 7 * visits)] = 1;
  __syncthreads();
  if (threadIdx.x == 0) visits = 1;
}

extern "C" __global__ void large_tile(float* out) {
  extern __shared__ float tile[];
  tile[threadIdx.x * 512] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[(31 - threadIdx.x) * 512];
}

extern "C" __global__ void follows_pointers(float* out, float* const* rows) { out[threadIdx.x] = *rows[threadIdx.x]; }

extern "C" __global__ void prints(float* out) {
  printf("from the kernel\n");
  out[threadIdx.x] = 1;
}

extern "C" __global__ void sleeps(float* out, int milliseconds) {
  for (int i = 0; i < milliseconds; ++i) __nanosleep(1'000'000);
  out[threadIdx.x] = 1;
}

// The CPU doesn't execute `vmad`, a video instruction.
extern "C" __global__ void gpu_only(float* out) {
  unsigned twice;
  asm("vmad.u32.u32.u32 %0, %1, %2, %3;" : "=r"(twice) : "r"(threadIdx.x), "r"(2), "r"(0));
  out[twice] = 1;
}
