// Kernels that need what only a recording brings. tests/pipeline/programs/recorded.cu launches them.
//
// follow.launch is a recording of version 1, which every later release must open. Never record it again.

struct Rows {
  const int* indices[2];
};

struct Settings {
  int step;
  const float* table;
};
__constant__ Settings settings;
__device__ int check;
__device__ int shifts[2] = {0, 32};

// It follows pointers in a buffer and in a variable, and traps unless memory is as the program filled it.
__global__ void follow(float* out, const Rows* rows) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int index = rows->indices[blockIdx.x % 2][i] * settings.step;
  const float value = settings.table[index];
  if (value != index || check != 42) __trap();
  out[i + shifts[blockIdx.x % 2]] = value;
}

namespace {
template <class T, int Step>
__global__ void spread(T* out, const T* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i * Step] = in[i];
}
}  // namespace

__global__ void strided(float* out, const float* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * stride];
}

// The rows of `left` and `right` alternate in one array.
__global__ void halves(float* out, const float* left, const float* right) {
  const int i = blockIdx.x * 2 * blockDim.x + threadIdx.x;
  out[blockIdx.x * blockDim.x + threadIdx.x] = left[i] + right[i];
}
