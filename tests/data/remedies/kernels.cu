// Kernels before and after a remedy. Each mended one does what coalcheck's remedy says, and has its code as
// printed. pairs.json lists the launches, and tests/checks/remedies_test.cpp holds them to their promises.
#include <cuda_fp16.h>

__device__ __forceinline__ size_t thread() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

// Every block adds up the columns of one small table, so L1 is the limit.
__device__ void add_table(float* out, const float* in, int pitch, int header) {
  float sum = 0;
  for (int row = 0; row < 64; ++row) sum += in[header + row * pitch + threadIdx.x];
  out[thread()] = sum;
}
__global__ void table_sums(float* out, const float* in, int pitch, int header) { add_table(out, in, pitch, header); }
__global__ void table_sums_shifted(float* out, const float* in) {
  in += 7;
  add_table(out, in, 256, 1);
}
__global__ void table_sums_padded(float* out, const float* in) {
  const int pitch = 264;
  add_table(out, in, pitch, 0);
}

__global__ void brighten(float* out, const float* in, int pitch) {
  const size_t x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * pitch + x] = in[y * pitch + x] + 1;
}

__global__ void add_columns(float* out, const float* in, int pitch) {
  const size_t row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  out[row * pitch + column] += in[row * pitch + column];
}
__global__ void add_columns_mended(float* out, const float* in, int pitch) {
  const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
  out[row * pitch + column] += in[row * pitch + column];
}

__global__ void scale_volume(float* out, const float* in, int n) {
  const size_t row = blockIdx.x * blockDim.x + threadIdx.x, middle = blockIdx.y * blockDim.y + threadIdx.y;
  const size_t column = blockIdx.z * blockDim.z + threadIdx.z;
  out[(row * n + middle) * n + column] = in[(row * n + middle) * n + column] * 2;
}
__global__ void scale_volume_mended(float* out, const float* in, int n) {
  const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t row = blockIdx.z * blockDim.z + threadIdx.z;
  const size_t middle = blockIdx.y * blockDim.y + threadIdx.y;
  out[(row * n + middle) * n + column] = in[(row * n + middle) * n + column] * 2;
}

__global__ void transpose(float* out, const float* in, int n) {
  const size_t x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int k = 0; k < 32; k += 8) out[x * n + y + k] = in[(y + k) * n + x];
}
template <class Tile>
__device__ void transpose_through(Tile& tile, float* out, const float* in, size_t n) {
  const size_t left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[(top + y) * n + left + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + threadIdx.x] = tile[threadIdx.x][y];
}
__global__ void transpose_staged(float* out, const float* in, int n) {
  __shared__ float tile[32][33];
  transpose_through(tile, out, in, n);
}

constexpr int kTile = 32;
__global__ void transpose_square_tile(float* out, const float* in, int n) {
  __shared__ float tile[kTile][kTile];
  transpose_through(tile, out, in, n);
}
__global__ void transpose_padded_tile(float* out, const float* in, int n) {
  __shared__ float tile[kTile][kTile + 1];
  transpose_through(tile, out, in, n);
}
__global__ void transpose_swizzled_tile(float* out, const float* in, int n) {
  __shared__ float tile[kTile][kTile];
  const auto at = [&](unsigned row, unsigned column) -> float& { return tile[row][column ^ (row % 32)]; };
  const size_t left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) at(y, threadIdx.x) = in[(top + y) * n + left + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * n + top + threadIdx.x] = at(threadIdx.x, y);
}

struct Body {
  float mass, x, y, z, vx, vy, vz, charge;
};
__global__ void weigh(float* out, const Body* in) { out[thread()] = in[thread()].mass * 2; }
__global__ void every_fourth(float* out, const float* in) { out[thread()] = in[4 * thread()] * 2; }
__global__ void side_by_side(float* out, const float* in) { out[thread()] = in[thread()] * 2; }

__global__ void sum_rows(float* out, const float* in, int length) {
  float sum = 0;
  for (int j = 0; j < length; ++j) sum += in[thread() * length + j];
  out[thread()] = sum;
}
__global__ void sum_rows_by_warps(float* out, const float* in, int length) {
  const size_t row = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
  float sum = 0;
  for (int j = threadIdx.x % 32; j < length; j += 32) sum += in[row * length + j];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}
__global__ void sum_rows_transposed(float* out, const float* in, int length) {
  const size_t threads = size_t(gridDim.x) * blockDim.x;
  float sum = 0;
  for (int j = 0; j < length; ++j) sum += in[j * threads + thread()];
  out[thread()] = sum;
}

__global__ void add_one(float* out, const float* in) {
  for (int j = 0; j < 16; ++j) out[16 * thread() + j] = in[16 * thread() + j] + 1;
}
__global__ void add_one_interleaved(float* out, const float* in) {
  for (int j = 0; j < 16; ++j) {
    const size_t i = (size_t(blockIdx.x) * 16 + j) * blockDim.x + threadIdx.x;
    out[i] = in[i] + 1;
  }
}

__global__ void powers(float* out, const float* in) {
  const float x = in[thread()];
  for (int j = 0; j < 4; ++j) out[4 * thread() + j] = x * (j + 1);
}
__global__ void powers_as_vectors(float* out, const float* in) {
  const float x = in[thread()];
  const size_t i = 4 * thread();
  reinterpret_cast<float4*>(out)[i / 4] = {x, x * 2, x * 3, x * 4};
}

namespace loose {
struct Colour {
  float r, g, b, a;
};
struct Point {
  float x, y, z;
};
}  // namespace loose
namespace aligned {
struct alignas(16) Colour {
  float r, g, b, a;
};
struct alignas(16) Point {
  float x, y, z;
};
}  // namespace aligned
template <class Colour>
__global__ void shade(Colour* out, const float* in) {
  const float x = in[thread()];
  out[thread()] = Colour{x, x * 2, x * 3, 1};
}
template <class Point>
__global__ void place(Point* out, const float* in) {
  const float x = in[thread()];
  out[thread()] = Point{x, x * 2, x * 3};
}

struct State {
  int v[7];
};
__device__ void advance(State& state) {
  const State old = state;
  for (int j = 0; j < 7; ++j) state.v[j] = old.v[(j + 1) % 7] + j;
}
__global__ void step_states(State* out) { advance(out[thread()]); }
__global__ void step_states_staged(State* out) {
  __shared__ __align__(16) int words[1792];
  for (int word = threadIdx.x; word < 1792; word += blockDim.x)
    words[word] = reinterpret_cast<int*>(out)[size_t(blockIdx.x) * 1792 + word];
  __syncthreads();
  State* staged = reinterpret_cast<State*>(words);
  advance(staged[threadIdx.x]);
  __syncthreads();
  for (int word = threadIdx.x; word < 1792; word += blockDim.x)
    reinterpret_cast<int*>(out)[size_t(blockIdx.x) * 1792 + word] = words[word];
}

__global__ void mix_pixels(unsigned char* out) {
  unsigned char* pixel = out + 3 * thread();
  const unsigned char r = pixel[0], g = pixel[1], b = pixel[2];
  pixel[0] = g, pixel[1] = b, pixel[2] = r;
}
__global__ void mix_pixels_staged(unsigned char* out) {
  __shared__ __align__(16) int words[192];
  for (int word = threadIdx.x; word < 192; word += blockDim.x)
    words[word] = reinterpret_cast<int*>(out)[size_t(blockIdx.x) * 192 + word];
  __syncthreads();
  unsigned char* staged = reinterpret_cast<unsigned char*>(words);
  unsigned char* pixel = staged + 3 * threadIdx.x;
  const unsigned char r = pixel[0], g = pixel[1], b = pixel[2];
  pixel[0] = g, pixel[1] = b, pixel[2] = r;
  __syncthreads();
  for (int word = threadIdx.x; word < 192; word += blockDim.x)
    reinterpret_cast<int*>(out)[size_t(blockIdx.x) * 192 + word] = words[word];
}

__global__ void mix_pixels_as_words(unsigned char* out) {
  const size_t t = thread();
  unsigned words[3], mixed[3] = {};
  for (int j = 0; j < 3; ++j) words[j] = reinterpret_cast<unsigned*>(out)[3 * t + j];
#pragma unroll
  for (int to = 0; to < 12; ++to) {
    const int from = to / 3 * 3 + (to + 1) % 3;
    mixed[to / 4] |= (words[from / 4] >> from % 4 * 8 & 255) << to % 4 * 8;
  }
  for (int j = 0; j < 3; ++j) reinterpret_cast<unsigned*>(out)[3 * t + j] = mixed[j];
}

__global__ void update_chosen(float* out, const float* in, const int* index) {
  const int i = index[thread()];
  out[i] = in[i] * 2;
}

__global__ void total(float* out, const float* in) { atomicAdd(out + blockIdx.x / 64, in[thread()]); }
__global__ void total_by_warps(float* out, const float* in) {
  float* address = out + blockIdx.x / 64;
  float value = in[thread()];
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % 32 == 0) atomicAdd(address, value);
}

#define DIGITS {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4, 3, 3, 8, 3, 2, 7, 9, 5}
__constant__ float constant_digits[32] = DIGITS;
__device__ float global_digits[32] = DIGITS;
template <bool InConstant>
__global__ void add_digits(float* out, int rounds) {
  float sum = 0;
  for (int k = 0; k < rounds; ++k) {
    const unsigned i = (threadIdx.x + k * blockIdx.x + k) % 32;
    sum += InConstant ? constant_digits[i] : global_digits[i];
  }
  out[thread()] = sum;
}

__device__ __forceinline__ void rotate_planes(float* out, const float* in, unsigned turn) {
  const size_t threads = size_t(gridDim.x) * blockDim.x;
  float mine[32];
#pragma unroll
  for (int k = 0; k < 32; ++k) mine[k] = in[k * threads + thread()];
#pragma unroll
  for (int k = 0; k < 32; ++k) out[k * threads + thread()] = mine[(k + turn) % 32];
}
__global__ void rotate(float* out, const float* in, unsigned turn) { rotate_planes(out, in, turn); }
template <unsigned Turn>
__global__ void rotate_by(float* out, const float* in) {
  rotate_planes(out, in, Turn);
}

__global__ void double_all(float* out, const float* in, size_t n) {
  for (size_t i = thread(); i < n; i += size_t(gridDim.x) * blockDim.x) out[i] = in[i] * 2;
}

__global__ void deposit(__half* out, const float* in) { atomicAdd(&out[thread() / 16], in[thread()] > 0); }
__global__ void deposit_pairs(__half* out, const float* in) {
  const size_t index = thread() / 16;
  const __half value = in[thread()] > 0;
  atomicAdd(reinterpret_cast<__half2*>(out) + index / 2, index % 2 ? __half2({}, value) : __half2(value, {}));
}

template <int Copies>
__global__ void bin_sums(float* out, const float* in) {
  __shared__ float sums[8 * Copies];
  if (threadIdx.x < 8 * Copies) sums[threadIdx.x] = 0;
  __syncthreads();
  const float value = in[thread()];
#pragma unroll 1
  for (int round = 0; round < 8; ++round) {
    const unsigned index = (threadIdx.x / 8 + round) % 8;
    if (Copies == 1) atomicAdd(&sums[index], value);
    if (Copies == 32) atomicAdd(&sums[index * 32 + threadIdx.x % 32], value);
  }
  __syncthreads();
  if (threadIdx.x >= 8) return;
  float total = 0;
  for (int copy = 0; copy < Copies; ++copy) total += sums[threadIdx.x * Copies + (copy + threadIdx.x) % Copies];
  out[blockIdx.x * 8 + threadIdx.x] = total;
}

// Every row of the grid sums the same columns.
__device__ __forceinline__ void sum_columns(float* out, const float* in, unsigned block_x, unsigned block_y) {
  const size_t width = size_t(gridDim.x) * blockDim.x, column = block_x * blockDim.x + threadIdx.x;
  float sum = block_y;
#pragma unroll
  for (int row = 0; row < 32; ++row) sum += in[row * width + column];
  out[block_y * width + column] = sum;
}
__global__ void column_sums(float* out, const float* in) { sum_columns(out, in, blockIdx.x, blockIdx.y); }
__global__ void column_sums_grouped(float* out, const float* in) {
  const unsigned first = blockIdx.y / 2 * 2, rows = min(gridDim.y - first, 2u);
  const unsigned order = (blockIdx.y - first) * gridDim.x + blockIdx.x;
  const unsigned block_x = order / rows, block_y = first + order % rows;
  sum_columns(out, in, block_x, block_y);
}

struct Weights {
  float of[32];
};
__device__ __noinline__ float weighed(const Weights& weights, float value) {
  return value * weights.of[blockIdx.x % 32];
}
__global__ void weigh_copied(float* out, const float* in, Weights weights) {
  out[thread()] = weighed(weights, in[thread()]);
}
__global__ void weigh_in_place(float* out, const float* in, const __grid_constant__ Weights weights) {
  out[thread()] = weighed(weights, in[thread()]);
}
