// Launches the first kernel of each timed pair several times, on buffers of just the size that it uses.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "kernels.cu"  // Of tests/data/timed-pairs.

namespace {

constexpr int kLaunches = 10;
constexpr size_t kMi = 1 << 20;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(70);
}

std::vector<void*> buffers;

template <class T = float>
T* zeros(size_t count) {
  check(cudaMalloc(&buffers.emplace_back(), count * sizeof(T)));
  check(cudaMemset(buffers.back(), 0, count * sizeof(T)));
  return static_cast<T*>(buffers.back());
}

int* random_indices(size_t count, unsigned limit) {
  std::vector<int> indices(count);
  std::mt19937 random(1);
  for (int& index : indices) index = random() % limit;
  int* buffer = zeros<int>(count);
  check(cudaMemcpy(buffer, indices.data(), count * sizeof(int), cudaMemcpyDefault));
  return buffer;
}

template <class... Parameters, class... Arguments>
void repeat(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  for (int launch = 0; launch < kLaunches; ++launch) kernel<<<grid, block>>>(arguments...);
  check(cudaDeviceSynchronize());
  for (void* buffer : buffers) check(cudaFree(buffer));
  buffers.clear();
}

}  // namespace

int main() {
  repeat(all_fields, 65536, 256, zeros(16 * kMi), zeros<Four>(16 * kMi));
  repeat(one_field, 65536, 256, zeros(16 * kMi), zeros<Eight>(16 * kMi));
  repeat(scale, 262144, 256, zeros(64 * kMi + 1) + 1, zeros(64 * kMi + 1) + 1);
  repeat(copy_bytes, 524288, 256, zeros<char>(128 * kMi), zeros<char>(128 * kMi));
  repeat(transpose_naive, {256, 256}, {32, 8}, zeros(64 * kMi), zeros(64 * kMi), 8192);
  repeat(transpose_tiled<32>, {256, 256}, {32, 8}, zeros(64 * kMi), zeros(64 * kMi), 8192);
  repeat(row_sums, 1024, 256, zeros(kMi / 4), zeros(64 * kMi), 256);
  repeat(product<true>, {32, 128}, {32, 8}, zeros(kMi), zeros(kMi), zeros(kMi), 1024);
  repeat(long_sum<8>, 16384, 256, zeros(4 * kMi), zeros(32 * kMi), 1000);
  repeat(look_up, 65536, 256, zeros(16 * kMi), zeros(64 * kMi), random_indices(16 * kMi, 64 * kMi));
  repeat(look_up, 131072, 256, zeros(32 * kMi), zeros(256), random_indices(32 * kMi, 256));
  repeat(blur, {256, 1024}, {32, 8}, zeros(8194 * 8209), zeros(8194 * 8209), 8209);
  repeat(fill<2>, 262144, 256, zeros(128 * kMi));
  repeat(grey, 262144, 256, zeros<unsigned char>(64 * kMi), zeros<unsigned char>(192 * kMi));
  repeat(chunks, 8192, 256, zeros(32 * kMi), zeros(32 * kMi), 16);
  repeat(add_2d, {2048, 64}, {4, 64}, zeros(32 * kMi), zeros(32 * kMi), 8192);
  repeat(tally, 16384, 256, zeros<int>(256), zeros<int>(4 * kMi));
  repeat(small_table<true>, 4096, 256, zeros(kMi), zeros(256), 64);
  repeat(site_totals<false>, 16384, 256, zeros<double>(256), zeros<double>(4 * kMi));
  repeat(reorder<false>, 2048, 256, zeros<int>(32 * kMi), zeros<int>(32 * kMi), kMi / 2, 3);
  repeat(short_rows<32>, 524288, 256, zeros(4 * kMi), zeros(12 * kMi), 3);
  repeat(scale, 2097152, 1, zeros(2 * kMi), zeros(2 * kMi));
  repeat(polynomial<16>, 32768, 256, zeros(8 * kMi), zeros(128 * kMi), zeros(32), 32);
  repeat(lengths<4>, 131072, 256, zeros(32 * kMi), zeros<Point<4>>(32 * kMi));
  repeat(product<false>, {64, 256}, {32, 8}, zeros(4 * kMi), zeros(4 * kMi), zeros(4 * kMi), 2048);
}
