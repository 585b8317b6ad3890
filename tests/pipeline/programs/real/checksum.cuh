// What the programs beside this share. Each runs NVIDIA's own kernels, and prints a checksum of every result.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kItems = 1 << 17;
// Enough for a kernel to be counted, to run uninstrumented and to be timed.
constexpr int kRounds = 5;

inline void require(int status, const char* what) {
  if (status == 0) return;
  std::printf("%s failed with %d\n", what, status);
  std::exit(1);
}

// Item i is `item(i)`.
template <class T, class Item>
T* upload(size_t count, Item item) {
  std::vector<T> host(count);
  for (size_t index = 0; index < count; ++index) host[index] = static_cast<T>(item(index));
  T* device = nullptr;
  require(cudaMalloc(&device, count * sizeof(T)), "cudaMalloc");
  require(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
  return device;
}

inline uint32_t scrambled(size_t index) { return static_cast<uint32_t>(index * 2654435761U) >> 12; }

// Clears `output` before each round of `work`, which returns zero for success.
template <class Work>
void check(const char* name, void* output, size_t size_bytes, Work work) {
  std::vector<uint32_t> words(size_bytes / sizeof(uint32_t));
  uint64_t checksum = 0;
  for (int round = 0; round < kRounds; ++round) {
    require(cudaMemset(output, 0, size_bytes), name);
    require(work(), name);
    require(cudaMemcpy(words.data(), output, size_bytes, cudaMemcpyDeviceToHost), name);
    for (const uint32_t word : words) checksum = checksum * 1099511628211 + word;
  }
  std::printf("%s %016llx\n", name, static_cast<unsigned long long>(checksum));
}
