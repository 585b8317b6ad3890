// Virtual calls on objects in the device's heap, which load through generic pointers. It prints PASS.
#include <cstdio>
struct Shape { __device__ virtual float area() const = 0; };
struct Square : Shape { float side; __device__ Square(float s) : side(s) {} __device__ float area() const override { return side * side; } };
struct Group : Shape {
  Shape** parts;
  int count;
  __device__ Group(Shape** p, int n) : parts(p), count(n) {}
  __device__ float area() const override { float sum = 0; for (int i = 0; i < count; ++i) sum += parts[i]->area(); return sum; }
};
__global__ void build(Shape** list) { for (int i = 0; i < 8; ++i) list[i] = new Square(2); list[8] = new Group(list, 8); }
__global__ void total(float* out, Shape** list) { out[blockIdx.x * 64 + threadIdx.x] = list[8]->area(); }
int main() {
  Shape** list;
  float *out, got = 0;
  cudaMalloc(&list, 9 * sizeof(Shape*)), cudaMalloc(&out, 4 * 64 * 64);
  build<<<1, 1>>>(list);
  for (int round = 0; round < 10; ++round) total<<<64, 64>>>(out, list), cudaDeviceSynchronize();
  const cudaError_t error = cudaMemcpy(&got, out, 4, cudaMemcpyDeviceToHost);
  printf("%s\n", error ? cudaGetErrorName(error) : got == 32 ? "PASS" : "WRONG");
}
