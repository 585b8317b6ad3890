// The kernels that the tests mutate. Each follows its launch line, and has no blank line inside.
// Every barrier is needed.

// transpose<<<dim3(4, 4), dim3(32, 8)>>>(out, in, 100)
__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[32][33];
  for (int j = threadIdx.y; j < 32; j += 8) {
    const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + j;
    if (x < n && y < n) tile[j][threadIdx.x] = in[y * n + x];
  }
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += 8) {
    const int x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + j;
    if (x < n && y < n) out[y * n + x] = tile[threadIdx.x][j];
  }
}

// sum<<<8, 256>>>(out, in, 5000)
__global__ void sum(float* out, const float* in, int n) {
  __shared__ float part[256];
  float own = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) own += in[i];
  part[threadIdx.x] = own;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}

// scan<<<4, 128>>>(out, in, 500)
__global__ void scan(float* out, const float* in, int n) {
  __shared__ float sums[128];
  const int t = threadIdx.x, i = blockIdx.x * 128 + t;
  sums[t] = i < n ? in[i] : 0;
  for (int step = 1; step < 128; step *= 2) {
    __syncthreads();
    const float left = step < t + 1 ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += left;
  }
  if (i < n) out[i] = sums[t];
}

// smooth<<<8, 128>>>(out, in, 1000)
__global__ void smooth(float* out, const float* in, int n) {
  __shared__ float window[132];
  const int t = threadIdx.x, first = blockIdx.x * 128;
  for (int k = t; k < 132; k += 128) window[k] = first + k < n + 4 ? in[first + k] : 0;
  __syncthreads();
  float total = 0;
  for (int k = 0; k < 5; ++k) total += window[t + k];
  if (first + t < n) out[first + t] = total;
}

// product<<<dim3(4, 4), dim3(16, 16)>>>(out, in, 64)
__global__ void product(float* out, const float* in, int n) {
  __shared__ float a[16][16], b[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float total = 0;
  for (int start = 0; start < n; start += 16) {
    a[y][x] = in[row * n + start + x];
    b[y][x] = in[(n + start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += a[y][k] * b[k][x];
    __syncthreads();
  }
  out[row * n + column] = total;
}

// histogram<<<4, 256>>>(out, in, 3000)
__global__ void histogram(float* out, const float* in, int n) {
  __shared__ int bins[64];
  if (threadIdx.x < 64) bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += 1024) atomicAdd(&bins[int(fabsf(in[i]) * 999) % 64], 1);
  __syncthreads();
  if (threadIdx.x < 64) out[blockIdx.x * 64 + threadIdx.x] = bins[threadIdx.x];
}

// sort<<<2, 128>>>(out, in, 128)
__global__ void sort(float* out, const float* in, int n) {
  __shared__ float keys[128];
  const int t = threadIdx.x;
  keys[t] = in[blockIdx.x * n + t];
  for (int size = 2; size < n + 1; size *= 2) {
    for (int gap = size / 2; gap > 0; gap /= 2) {
      __syncthreads();
      const float own = keys[t], other = keys[t ^ gap];
      __syncthreads();
      keys[t] = ((t & size) == 0) == ((t & gap) == 0) ? fminf(own, other) : fmaxf(own, other);
    }
  }
  out[blockIdx.x * n + t] = keys[t];
}

// shift<<<4, 512>>>(out, in, 512)
__global__ void shift(float* out, const float* in, int n) {
  float* row = out + blockIdx.x * (n + 32);
  const float next = row[threadIdx.x + 32] + in[threadIdx.x];
  __syncthreads();
  row[threadIdx.x] = next;
}

// leaky<<<8, 128>>>(out, in, 1000)
__global__ void leaky(float* out, const float* in, int n) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  if (i < n) out[i] = in[i] < 0 ? 0.1f * in[n + i] : in[i];
}
