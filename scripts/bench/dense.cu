// A naive matrix product and a 25×25 blur of n×n floats.
constexpr int kTaps = 25;

__global__ void matmul(float* c, const float* a, const float* b, int n) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// The image `a` has a border, and `b` holds the weights.
__global__ void blur(float* c, const float* a, const float* b, int n) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int y = 0; y < kTaps; ++y) {
    for (int x = 0; x < kTaps; ++x) sum += a[(row + y) * (n + kTaps) + column + x] * b[y * kTaps + x];
  }
  c[row * n + column] = sum;
}
