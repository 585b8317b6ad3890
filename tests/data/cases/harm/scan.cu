// CUB's scan polls its neighbours' results through generic pointers. It prints PASS.
#include <cub/cub.cuh>
#include <cstdio>
#include <vector>
int main() {
  const int n = 200000;
  std::vector<unsigned> host(n, 1);
  unsigned *in, *out;
  void* scratch = nullptr;
  size_t bytes = 0;
  cudaMalloc(&in, 4 * n), cudaMalloc(&out, 4 * n), cudaMemcpy(in, host.data(), 4 * n, cudaMemcpyHostToDevice);
  cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n), cudaMalloc(&scratch, bytes);
  for (int round = 0; round < 8; ++round) cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n);
  const cudaError_t error = cudaMemcpy(host.data(), out, 4 * n, cudaMemcpyDeviceToHost);
  printf("%s\n", error ? cudaGetErrorName(error) : host[n - 1] == n ? "PASS" : "WRONG");
}
