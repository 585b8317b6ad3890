// With an argument, it is killed before its second kernel, which is strided.
#include <csignal>
__global__ void good(float* o) { o[blockIdx.x * 256 + threadIdx.x] = 1; }
__global__ void bad(float* o) { o[(blockIdx.x * 256 + threadIdx.x) * 32] = 1; }
int main(int count, char**) {
  float* o;
  cudaMalloc(&o, 1 << 21);
  good<<<64, 256>>>(o);
  cudaDeviceSynchronize();
  if (count > 1) std::raise(SIGKILL);
  bad<<<64, 256>>>(o);
  cudaDeviceSynchronize();
}
