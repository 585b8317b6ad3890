// Kernels that stream through dense arrays.
#include "common.cuh"

// out = a * x + y, an element a thread.
__global__ void saxpy(float* out, const float* x, const float* y, float a) {
  const unsigned i = thread_id();
  out[i] = a * x[i] + y[i];
}

// Adds a bias and clamps at zero, four floats at a time.
__global__ void bias_relu(float4* out, const float4* in, float bias, int n) {
  for (int i = thread_id(); i < n; i += thread_count()) {
    const float4 v = in[i];
    out[i] = {fmaxf(v.x + bias, 0), fmaxf(v.y + bias, 0), fmaxf(v.z + bias, 0), fmaxf(v.w + bias, 0)};
  }
}

// The mean of a square around each pixel.
template <int Radius>
__global__ void box_blur(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < Radius || y < Radius || x >= n - Radius || y >= n - Radius) return;
  float sum = 0;
  for (int dy = -Radius; dy <= Radius; ++dy)
    for (int dx = -Radius; dx <= Radius; ++dx) sum += in[(y + dy) * n + x + dx];
  out[y * n + x] = sum * (1.0f / ((2 * Radius + 1) * (2 * Radius + 1)));
}

// A step of the heat equation in a cube, with seven points.
__global__ void heat(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z, i = (z * n + y) * n + x;
  if (min(x, min(y, z)) < 1 || max(x, max(y, z)) >= n - 1) return;
  const float around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
  out[i] = 0.4f * in[i] + 0.1f * around;
}

// Reads rows and writes columns.
__global__ void transpose_naive(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

// Transposes through a shared tile, with blocks of 32 by 8.
template <int Padding>
__global__ void transpose_tiled(float* out, const float* in, int n) {
  __shared__ float tile[32][32 + Padding];
  const int x = blockIdx.x * 32, y = blockIdx.y * 32, lane = threadIdx.x;
  for (int row = threadIdx.y; row < 32; row += 8) tile[row][lane] = in[(y + row) * n + x + lane];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) out[(x + row) * n + y + lane] = tile[lane][row];
}

// Sums a block's elements by halving in shared memory.
__global__ void reduce_tree(float* out, const float* in) {
  __shared__ float sums[256];
  sums[threadIdx.x] = in[thread_id()];
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

// Sums with a grid-stride loop and shuffles.
__global__ void reduce_shuffle(float* out, const float* in, int n) {
  float sum = 0;
  for (int i = thread_id(); i < n; i += thread_count()) sum += in[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// Softmax in three passes, a row a warp.
__global__ void softmax(float* out, const float* in, int width) {
  const int begin = thread_id() / 32 * width + threadIdx.x % 32, end = (thread_id() / 32 + 1) * width;
  float top = -1e30f, sum = 0;
  for (int i = begin; i < end; i += 32) top = fmaxf(top, in[i]);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, step));
  for (int i = begin; i < end; i += 32) sum += __expf(in[i] - top);
  const float scale = 1 / warp_sum(sum);
  for (int i = begin; i < end; i += 32) out[i] = __expf(in[i] - top) * scale;
}

// Layer norm, a row a block.
__global__ void layer_norm(float* out, const float* in, const float* gain, int width) {
  const int row = blockIdx.x * width;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    sum += in[row + i];
    squares += in[row + i] * in[row + i];
  }
  const float mean = block_sum(sum) / width;
  const float scale = rsqrtf(block_sum(squares) / width - mean * mean + 1e-5f);
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[row + i] = (in[row + i] - mean) * scale * gain[i];
}

// Matrix times vector, a row a thread. The strides say how the matrix is stored.
__global__ void matvec_thread(float* y, const float* a, const float* x, int n, int row_step,
                              int column_step) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[thread_id() * row_step + k * column_step] * x[k];
  y[thread_id()] = sum;
}

// Matrix times vector, a row a warp.
__global__ void matvec_warp(float* y, const float* a, const float* x, int n) {
  const int row = thread_id() / 32;
  float sum = 0;
  for (int k = threadIdx.x % 32; k < n; k += 32) sum += a[row * n + k] * x[k];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

// A matrix product, an element a thread.
__global__ void product_naive(float* c, const float* a, const float* b, int n, int depth) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += a[y * depth + k] * b[k * n + x];
  c[y * n + x] = sum;
}

// A product through shared tiles, Each by Each elements a thread, with blocks of 16 by 16.
template <int Each, bool RowsFirst = false>
__global__ void product_tiled(float* c, const float* a, const float* b, int n, int depth) {
  constexpr int kTile = 16 * Each;
  __shared__ float as[kTile][16], bs[16][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int x = (RowsFirst ? blockIdx.y : blockIdx.x) * kTile + tx;
  const int y = (RowsFirst ? blockIdx.x : blockIdx.y) * kTile + ty;
  float sums[Each][Each] = {};
  for (int base = 0; base < depth; base += 16) {
    for (int i = 0; i < Each; ++i) {
      as[ty + 16 * i][tx] = a[(y + 16 * i) * depth + base + tx];
      bs[ty][tx + 16 * i] = b[(base + ty) * n + x + 16 * i];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < Each; ++i)
        for (int j = 0; j < Each; ++j) sums[i][j] += as[ty + 16 * i][k] * bs[k][tx + 16 * j];
    __syncthreads();
  }
  for (int i = 0; i < Each; ++i)
    for (int j = 0; j < Each; ++j) c[(y + 16 * i) * n + x + 16 * j] = sums[i][j];
}
