// Kernels that are launched at many sizes, and accesses that no remedy cures.
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void columns(float* out, const float* in, int rows) {
  float sum = 0;
  for (size_t row = 0; row < rows; ++row) sum += in[row * gridDim.x * blockDim.x + I];
  out[I] = sum;
}

__global__ void weights(float* out, const float* table) {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += table[(threadIdx.x * 37 + k * 301) % 12000];
  out[I] = sum;
}

__global__ void bytes(char* out, const char* in) { out[I] = in[I]; }

__global__ void one_block(float* y, const float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] += x[i];
}

__global__ void set_up(float* table, int n) {
  for (int i = 0; i < n; ++i) table[i] = sinf(i * 0.01f);
}

__global__ void series(float* sums, int n) {
  float sum = 0;
  for (int i = I; i < n; i += gridDim.x * blockDim.x) sum += 4 / (1 + float(i) * i);
  sums[I] = sum;
}

__global__ void flat_rows(float* out, const int* row) {
  __shared__ float tile[64 * 64];
  for (int j = threadIdx.x; j < 64 * 64; j += blockDim.x) tile[j] = j;
  __syncthreads();
  const int start = (row[I] & 63) * 64;
  float sum = 0;
#pragma unroll 1
  for (int j = 0; j < 64; ++j) sum += tile[start + j];
  out[I] = sum;
}

__global__ void random_words(float* out, int look_ups, int roots) {
  __shared__ float table[4096];
  for (int j = threadIdx.x; j < 4096; j += blockDim.x) table[j] = j;
  __syncthreads();
  unsigned state = I * 2654435761u;
  float sum = 0;
  for (int j = 0; j < look_ups; ++j) {
    state = (state ^ state >> 15) * 2246822519u;
    sum += table[state >> 20] + table[state >> 8 & 4095];
  }
  for (int j = 0; j < roots; ++j) sum += rsqrtf(sum + j);
  out[I] = sum;
}

// The indices are sorted already, and leave most of each sector unused.
__global__ void sparse(float* out, const float* in) { out[I] = in[I * 16 + (I * 2654435761u >> 28)]; }

__constant__ float constants[4096];
__global__ void constant_of_block(float* out, const int* index) { out[I] = constants[index[blockIdx.x] & 4095]; }
