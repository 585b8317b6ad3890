// For programs that call CUDA in good and bad ways, and print what happens.
//
// Each PART runs in a process of its own, so it starts without a context and may end with a broken one.
#pragma once

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <thread>
#include <vector>

inline const char* name_of(cudaError_t error) { return cudaGetErrorName(error); }

inline const char* name_of(CUresult result) {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  return name;
}

template <class Result>
void show(const char* call, Result result, bool even_success) {
  if (even_success || static_cast<int>(result) != 0)
    std::cout << call << ": " << name_of(result) << std::endl;
}

// TRY prints a call's result, and OK prints it only if the call fails. SEE prints a value.
#define TRY(...) show(#__VA_ARGS__, __VA_ARGS__, true)
#define OK(...) show(#__VA_ARGS__, __VA_ARGS__, false)
#define SEE(...) (std::cout << "  " #__VA_ARGS__ " = " << (__VA_ARGS__) << std::endl)

inline std::vector<std::pair<const char*, void (*)()>> parts;

#define PART(name)                                                       \
  void name();                                                           \
  const bool name##_is_listed = (parts.emplace_back(#name, name), true); \
  void name()

__global__ void add(int* sums, int value) { sums[threadIdx.x] += value; }

// Makes the primary context current.
inline CUcontext start() {
  CUcontext context = nullptr;
  OK(cudaSetDevice(0));
  OK(cuCtxGetCurrent(&context));
  return context;
}

inline int* zeros(size_t count = 64) {
  int* device = nullptr;
  OK(cudaMalloc(&device, count * sizeof(int)));
  OK(cudaMemset(device, 0, count * sizeof(int)));
  OK(cudaDeviceSynchronize());
  return device;
}

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// Waits for all work first.
inline int fetch(const void* pointer) {
  int value = -1;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault));
  return value;
}

inline int fetch(CUdeviceptr from) { return fetch(reinterpret_cast<void*>(from)); }

inline cudaStream_t new_stream(unsigned flags = cudaStreamDefault) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t new_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event = nullptr;
  OK(cudaEventCreateWithFlags(&event, flags));
  return event;
}

inline cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

template <class... Parameters, class... Arguments>
cudaError_t launch(cudaStream_t stream, void (*kernel)(Parameters...), Arguments... arguments) {
  const cudaLaunchConfig_t config{1, 1, 0, stream};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// A host function.
inline void count_up(void* count) { ++*static_cast<int*>(count); }

int main() {
  for (const auto& [name, part] : parts) {
    std::cout << "== " << name << std::endl;
    if (fork() == 0) {
      alarm(120);
      part();
      return 0;
    }
    int status = 0;
    wait(&status);
    if (status != 0) SEE(status);
  }
}
