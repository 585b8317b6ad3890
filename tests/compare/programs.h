// Small programs for the tests of `compare`, with and without a GPU.
#pragma once

#include <string>

#include "support/files.h"

namespace coalcheck::compare {

// Its kernel has this body, and it reads back `out`. Its argument is the number of elements.
inline std::string program(const std::string& body, const std::string& more_in_main = "") {
  return R"(#include <cstdlib>
#include <vector>
#include <unistd.h>
__global__ void k(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) { )" +
         body + R"( }
}
int main(int, char** words) {
  const int n = atoi(words[1]);
  std::vector<float> host(n);
  for (int i = 0; i < n; ++i) host[i] = i % 1000 + 1;
  )" + more_in_main +
         R"(
  float *in, *out;
  cudaMalloc(&in, 4 * n);
  cudaMalloc(&out, 4 * n);
  cudaMemcpy(in, host.data(), 4 * n, cudaMemcpyHostToDevice);
  k<<<(n + 255) / 256, 256>>>(out, in, n);
  return cudaMemcpy(host.data(), out, 4 * n, cudaMemcpyDeviceToHost);
})";
}

inline std::string advice_case(const std::string& name) {
  return read_file("tests/data/cases/advice/" + name + ".cu", 1 << 20);
}

}  // namespace coalcheck::compare
