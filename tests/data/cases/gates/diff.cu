// With DUMP, the same call also writes sixteen copies of its input.
__global__ void k(float* o, const float* in, float* tmp, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  o[i] = in[i] * 2;
#ifdef DUMP
  for (int j = 0; j < 16; ++j) tmp[(size_t)j * n + i] = in[i];
#endif
}
int main() {
  float* p;
  cudaMalloc(&p, 18 << 22);
  k<<<4096, 256>>>(p, p + (1 << 20), p + (2 << 20), 1 << 20);
}
