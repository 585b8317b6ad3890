// Does what its argument names, for program_test.py. The comments mark the lines that tests look for.
#include <cuda_runtime.h>
#include <unistd.h>

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "for_each.cuh"

struct FillRows {
  float* cells;
  __device__ void operator()(int row) const {
    for (int column = 0; column < 64; ++column) cells[row * 64 + column] = row;  // functor
  }
};

struct Fields {
  int count;
  float* x;
};

__global__ void spread(float* out, const float* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i * stride] = in[i];  // spread
}

__global__ void through(Fields fields) { fields.x[3 * threadIdx.x] = 1; }

// Its second run would find nothing to do.
__global__ void drain(int* pending, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (pending[i] != 0) out[8 * i] += 1;
  pending[i] = 0;
}

__global__ void greet(float* out) { printf("%d %f\n", threadIdx.x, out[0]); }

__global__ void claim(int* counter, float* out) { out[atomicAdd(counter, threadIdx.x % 2 + 1)] = 1; }

__global__ void greatest(int* most, const float* in) { atomicMax(most, in[threadIdx.x]); }

__global__ void third(float* value) { *value = 1 / (*value + 3) - 1e-8f; }

__global__ void left_edge(float* image) { image[(blockIdx.x * blockDim.x + threadIdx.x) * 1024] = 1; }

__global__ void darken(float* pixels) { pixels[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; }

__attribute__((noinline)) float* make_buffer(size_t floats) {
  float* buffer = nullptr;
  cudaMalloc(&buffer, floats * sizeof(float));
  return buffer;
}

struct AtExit {
  float* buffer = nullptr;
  ~AtExit() {
    if (buffer != nullptr) spread<<<1, 256>>>(buffer, buffer + 4096, 4);
  }
} at_exit;

int main(int, char** arguments) {
  const std::string what = arguments[1];
  float* out = make_buffer(1 << 20);
  float* in = make_buffer(256);
  float on_host[32] = {};
  if (what == "strides") {
    for (int step = 0; step < 40; ++step) spread<<<1, 256>>>(out, in, step % 2 == 0 ? 1 : 8);
  }
  if (what == "pair") spread<<<1, 256>>>(out, in, atoi(arguments[2]));
  if (what == "exit") spread<<<1, 256>>>(at_exit.buffer = out, in, 2);
  if (what == "struct") through<<<1, 32>>>({1, out});
  if (what == "functor") for_each<<<8, dim3(1, 128)>>>(FillRows{out});
  if (what == "print") greet<<<1, 32>>>(out);
  if (what == "claim") claim<<<512, 256>>>(reinterpret_cast<int*>(in), out);
  if (what == "greatest") greatest<<<512, 256>>>(reinterpret_cast<int*>(out), in);
  for (int step = 0; step < 3 && what == "temporaries"; ++step) {
    float* temporary = make_buffer(1 << 16);
    for_each<<<8, dim3(1, 128)>>>(FillRows{temporary});
    cudaFree(temporary);
  }
  if (what.rfind("edge", 0) == 0) {
    left_edge<<<4, 256>>>(out);
    if (what == "edge apart") {
      cudaFree(out);
      out = make_buffer(1 << 20);
    }
    darken<<<4096, 256>>>(out);
  }
  for (int step = 0; step < 100 && what == "edge often"; ++step) left_edge<<<4, 256>>>(out);
  if (what == "drain") {
    float* pending = make_buffer(1 << 17);
    cudaMemset(pending, 1, sizeof(int) << 17);
    drain<<<512, 256>>>(reinterpret_cast<int*>(pending), out);
    cudaMemcpy(on_host, out + 8 * (192 * 256), sizeof(float), cudaMemcpyDeviceToHost);
  }
  if (what == "timed") {
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaEventRecord(start);
    for (int step = 0; step < 10; ++step) spread<<<1, 256>>>(out, in, 8);
    cudaEventRecord(end);
    cudaEventElapsedTime(on_host, start, end);
  }
  if (what == "rounding") {
    std::fesetround(FE_DOWNWARD);
    third<<<1, 1>>>(out);
    std::fesetround(FE_TONEAREST);
    cudaMemcpy(on_host, out, sizeof(float), cudaMemcpyDeviceToHost);
  }
  if (what == "name") {
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, 0);
    std::printf("%s with %d\n", gpu.name, gpu.multiProcessorCount);
    through<<<1, 32>>>({1, out});
  }
  if (what == "pinned" && cudaMallocHost(&in, 1024) == cudaSuccess) spread<<<1, 256>>>(out, in, 1);
  if (what == "write") spread<<<1, 256>>>(in, out, 2);
  if (what == "read") spread<<<1, 257>>>(out, in, 1);
  if (what == "freed" && cudaFree(in) == cudaSuccess) spread<<<1, 32>>>(out, in, 1);
  if (what == "host") spread<<<1, 32>>>(out, on_host, 1);
  if (what == "uncovered" || what == "crash") spread<<<1, 32>>>(out, in, 2);
  if (cudaIpcMemHandle_t handle; what == "uncovered") cudaIpcGetMemHandle(&handle, out);
  if (what == "crash") _exit(9);
  std::printf("%.9g, %s\n", on_host[0], cudaGetErrorName(cudaDeviceSynchronize()));
}
