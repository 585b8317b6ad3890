// Kernels that take long, or whose threads wait for each other: waiting SCENARIO. It prints PASS.
#include <cstdio>
#include <string>

constexpr int kTurnsOfLanes = 64;
constexpr int kLongBlocks = 1 << 13;

// The lanes of a warp take turns, so the GPU has to keep switching between them.
__global__ void lanes(volatile int* turn) {
  while (*turn != threadIdx.x) {
  }
  *turn = threadIdx.x + 1;
}

__global__ void shared_lanes(int* result) {
  volatile __shared__ int turns[2];
  volatile int& turn = turns[result[threadIdx.x + 1]];  // To the compiler, each lane may have its own.
  turn = 0;
  __syncthreads();
  while (turn != threadIdx.x) {
  }
  turn = threadIdx.x + 1;
  atomicAdd(result, 1);
}

__global__ void generic_lanes(int* result, bool in_shared) {
  __shared__ int own;
  own = 0;
  __syncthreads();
  volatile int* turn = in_shared ? &own : result + 1;
  while (*turn != threadIdx.x) {
  }
  *turn = threadIdx.x + 1;
  atomicAdd(result, 1);
}

__global__ void lock(int* words) {
  while (atomicCAS(words + 32, 0, 1) != 0) {
  }
  ++*static_cast<volatile int*>(words);
  __threadfence();
  atomicExch(words + 32, 0);
}

__global__ void blocks(volatile int* turn) {
  while (*turn != blockIdx.x) {
  }
  __syncthreads();
  if (threadIdx.x == 0) *turn = blockIdx.x + 1;
}

// Counting all of a launch would take minutes.
__global__ void busy(int* result, const int* zeros, int passes) {
  int sum = 0;
  for (int pass = 0; pass < passes; ++pass) sum += zeros[(pass * 64 + threadIdx.x * 2) % 4096];
  if (threadIdx.x == 0) atomicAdd(result, sum + 1);
}

// Slow by itself, and cheap to count.
__global__ void sleepy(int* result) {
  const int before = *result;
  for (int millisecond = 0; millisecond < 5000; ++millisecond) __nanosleep(1'000'000);
  *result = before + 1;
}

__global__ void nothing() {}

int main(int, char** arguments) {
  const std::string scenario = arguments[1];
  int* words = nullptr;
  void* spare = nullptr;
  cudaMalloc(&words, 1 << 16);
  cudaMemset(words, 0, 1 << 16);
  cudaMalloc(&spare, 1);

  int expected = kTurnsOfLanes;
  if (scenario == "lanes") lanes<<<1, kTurnsOfLanes>>>(words);
  if (scenario == "shared") shared_lanes<<<1, kTurnsOfLanes>>>(words);
  if (scenario.rfind("generic", 0) == 0) generic_lanes<<<1, kTurnsOfLanes>>>(words, scenario == "generic-shared");
  if (scenario == "lock") lock<<<1, kTurnsOfLanes>>>(words);
  if (scenario == "blocks") blocks<<<kTurnsOfLanes, 256>>>(words);
  if (scenario == "sleepy") {
    sleepy<<<1, 1>>>(words);
    expected = 1;
  }
  if (scenario.rfind("busy", 0) == 0) {
    for (int launch = 0; launch < 4; ++launch) busy<<<kLongBlocks, 256>>>(words, words + 1024, 100'000);
    expected = 4 * kLongBlocks;
    // The ways in which a program may wait. Without any, the copy below does.
    if (scenario == "busy-synchronize") cudaDeviceSynchronize();
    if (scenario == "busy-free") cudaFree(spare);
    if (scenario == "busy-load") nothing<<<1, 1>>>();
  }
  int result = 0;
  const cudaError_t error = cudaMemcpy(&result, words, sizeof result, cudaMemcpyDeviceToHost);
  std::puts(error != cudaSuccess ? cudaGetErrorName(error) : result == expected ? "PASS" : "WRONG");
}
