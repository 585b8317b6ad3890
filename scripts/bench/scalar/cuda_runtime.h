// As much of CUDA as the benchmark's programs use, in scalar C++. A launch is a loop over blocks and threads,
// into which the kernel is inlined. Atomics are plain updates. Threads can't wait for each other, so a
// barrier or a shuffle ends the program with kNoTwin.
#pragma once

#include <math.h>

#include <cstdlib>
#include <cstring>
#include <memory>  // It has __noinline__ as an attribute, so it must come before the macro.
#include <type_traits>

#define __global__ inline
#define __device__
#define __host__
#define __constant__
#define __shared__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __launch_bounds__(...)
#define __expf expf
#define __sinf sinf

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};
struct int2 {
  int x, y;
};
struct int3 {
  int x, y, z;
};
struct float4 {
  float x, y, z, w;
};
inline int2 make_int2(int x, int y) { return {x, y}; }
inline int3 make_int3(int x, int y, int z) { return {x, y, z}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

template <class A, class B>
std::common_type_t<A, B> min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B>
std::common_type_t<A, B> max(A a, B b) {
  return a < b ? b : a;
}

template <class T>
T atomicAdd(T* to, std::type_identity_t<T> value) {
  const T old = *to;
  *to = old + value;
  return old;
}

constexpr int kNoTwin = 77;
inline void __syncthreads() { std::exit(kNoTwin); }
inline float __shfl_down_sync(...) { std::exit(kNoTwin); }
inline float __shfl_xor_sync(...) { std::exit(kNoTwin); }

// Nothing takes their addresses, so the compiler keeps them in registers.
static dim3 threadIdx, blockIdx, blockDim, gridDim;

using cudaStream_t = void*;

template <class Kernel>
auto launch_in_loops(Kernel kernel, dim3 grid, dim3 block, size_t = 0, cudaStream_t = nullptr) {
  return [=](auto... arguments) __attribute__((flatten, noinline)) {
    gridDim = grid;
    blockDim = block;
    for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z)
      for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y)
        for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x)
          for (threadIdx.z = 0; threadIdx.z < block.z; ++threadIdx.z)
            for (threadIdx.y = 0; threadIdx.y < block.y; ++threadIdx.y)
              for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) kernel(arguments...);
  };
}

enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
using cudaEvent_t = void*;

#define cudaMalloc(to, size) (*(void**)(to) = std::malloc(size), cudaSuccess)
#define cudaMemset(to, byte, size) (std::memset(to, byte, size), cudaSuccess)
#define cudaMemsetAsync(to, byte, size, ...) cudaMemset(to, byte, size)
#define cudaMemcpy(to, from, size, kind) (std::memcpy(to, from, size), cudaSuccess)
#define cudaMemcpyToSymbol(to, from, size) (std::memcpy(&(to), from, size), cudaSuccess)
#define cudaMemcpyFromSymbol(to, from, size) (std::memcpy(to, &(from), size), cudaSuccess)
#define cudaEventCreate(event) (*(event) = (event), cudaSuccess)
#define cudaEventDestroy(event) cudaSuccess
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetLastError() cudaSuccess
#define cudaPeekAtLastError() cudaSuccess
#define cudaGetErrorString(status) ""
