// The kernel of the PyTorch extension in extension.py. It needs none of PyTorch's headers.
#include <cstdint>

namespace {
template <class T>
__global__ void pick_rows(T* out, const T* table, const int64_t* rows, int width) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int column = 0; column < width; ++column) out[row * width + column] = table[rows[row] * width + column];
}
}  // namespace

void launch_pick_rows(float* out, const float* table, const int64_t* rows, int count, int width) {
  pick_rows<<<count / 128, 128>>>(out, table, rows, width);
}
