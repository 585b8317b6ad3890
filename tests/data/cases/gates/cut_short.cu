// With an argument, the program ends with that status before its second kernel.
#include <cstdlib>
__global__ void good(float* o) { o[blockIdx.x * 256 + threadIdx.x] = 1; }
__global__ void bad(float* o) { o[(blockIdx.x * 256 + threadIdx.x) * 32] = 1; }
int main(int argc, char** argv) {
  float* o;
  cudaMalloc(&o, 1 << 21);
  good<<<64, 256>>>(o);
  if (argc > 1) return std::atoi(argv[1]);
  bad<<<64, 256>>>(o);
}
