// Every family of Thrust's algorithms on the device.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/random.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <thrust/unique.h>

#include "checksum.cuh"

struct IsOdd {
  __host__ __device__ bool operator()(int a) const { return a % 2 != 0; }
};
struct Halve {
  __host__ __device__ int operator()(int a) const { return a / 2; }
};
struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

// Each algorithm finds a copy of `in` at `copy`.
#define CHECK_THAT(name, statement)                                   \
  check(name, out, 4 * kItems * sizeof(int), [&] {                    \
    cudaMemcpy(copy, in, n * sizeof(int), cudaMemcpyDeviceToDevice);  \
    statement;                                                        \
    return cudaGetLastError();                                        \
  })
#define CHECK(algorithm, ...) CHECK_THAT(#algorithm, thrust::algorithm(thrust::device, __VA_ARGS__))
// For those whose result is a number, or else a position that many items after `origin`.
#define CHECK_VALUE(origin, algorithm, ...) \
  CHECK_THAT(#algorithm, keep(thrust::algorithm(thrust::device, __VA_ARGS__) - origin))

int main() {
  const int n = kItems;
  const int* in = upload<int>(n, [](size_t i) { return scrambled(i) % 1000; });
  const int* runs = upload<int>(n, [](size_t i) { return i / 7; });
  const int* order = upload<int>(n, [](size_t i) { return i * 37 % kItems; });
  int* out = upload<int>(4 * n, [](size_t) { return 0; });
  int *second = out + 2 * n, *copy = out + 3 * n;
  const auto keep = [&](long value) { cudaMemcpy(out, &value, sizeof value, cudaMemcpyHostToDevice); };

  CHECK(adjacent_difference, in, in + n, out);
  CHECK(copy_if, in, in + n, out, IsOdd{});
  CHECK(exclusive_scan, in, in + n, out);
  CHECK(fill, out, out + n, 7);
  CHECK(gather, order, order + n, in, out);
  CHECK(inclusive_scan_by_key, runs, runs + n, in, out);
  CHECK(lower_bound, runs, runs + n, in, in + n, out);
  CHECK(merge, runs, runs + n, runs, runs + n, out);
  CHECK(reduce_by_key, runs, runs + n, in, out, second);
  CHECK(remove_if, copy, copy + n, IsOdd{});
  CHECK(replace_if, copy, copy + n, IsOdd{}, 0);
  CHECK(reverse, copy, copy + n);
  CHECK(scatter, in, in + n, order, out);
  CHECK(sequence, out, out + n);
  CHECK(set_difference, runs, runs + n, runs + n / 2, runs + n, out);
  CHECK(set_intersection, runs, runs + n, runs + n / 2, runs + n, out);
  CHECK(set_symmetric_difference, runs, runs + n, runs + n / 2, runs + n, out);
  CHECK(set_union, runs, runs + n, runs + n / 2, runs + n, out);
  CHECK(shuffle_copy, in, in + n, out, thrust::default_random_engine(1));
  CHECK(sort, copy, copy + n);
  CHECK(stable_partition, copy, copy + n, IsOdd{});
  CHECK(stable_sort, copy, copy + n, ByLastDigit{});
  CHECK(swap_ranges, copy, copy + n, out);
  CHECK(tabulate, out, out + n, Halve{});
  CHECK(transform, in, in + n, out, Halve{});
  CHECK(transform_inclusive_scan, in, in + n, out, Halve{}, thrust::plus<int>());
  CHECK(unique_copy, runs, runs + n, out);
  CHECK_THAT("mismatch", keep(thrust::mismatch(thrust::device, in, in + n, copy).first - in));
  CHECK_VALUE(0, any_of, in, in + n, IsOdd{});
  CHECK_VALUE(0, count_if, in, in + n, IsOdd{});
  CHECK_VALUE(0, equal, in, in + n, copy);
  CHECK_VALUE(0, inner_product, in, in + n, runs, 0L);
  CHECK_VALUE(0, is_sorted, runs, runs + n);
  CHECK_VALUE(0, reduce, in, in + n);
  CHECK_VALUE(0, transform_reduce, in, in + n, Halve{}, 0, thrust::plus<int>());
  CHECK_VALUE(in, find, in, in + n, 999);
  CHECK_VALUE(in, max_element, in, in + n);
}
