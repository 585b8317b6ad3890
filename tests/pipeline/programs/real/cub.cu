// Every device-wide algorithm of CUB.
#include <cub/cub.cuh>
#include <cub/device/device_merge.cuh>

#include "checksum.cuh"

constexpr int kSegments = 64;
constexpr int kSegment = kItems / kSegments;

struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};
struct Plus {
  __device__ int operator()(int a, int b) const { return a + b; }
};
struct Below {
  int limit;
  __device__ bool operator()(int a) const { return a < limit; }
};
struct Square {
  __device__ int operator()(int a) const { return a % 100 * (a % 100); }
};
struct Fill {
  int* out;
  __device__ void operator()(int index) const { out[index] = 3 * index; }
};

#define CHECK(algorithm, ...)                                   \
  check(#algorithm, out, 4 * kItems * sizeof(int), [&] {        \
    size_t bytes = scratch_bytes;                               \
    return cub::algorithm(scratch, bytes, __VA_ARGS__);         \
  })

int main() {
  const int n = kItems;
  const int* in = upload<int>(n, [](size_t i) { return scrambled(i) % 1000; });
  const int* runs = upload<int>(n, [](size_t i) { return i / 7; });
  const char* flags = upload<char>(n, [](size_t i) { return scrambled(i) % 2; });
  const int* starts = upload<int>(kSegments + 1, [](size_t i) { return i * kSegment; });
  const int* ends = starts + 1;
  const int* sizes = upload<int>(kSegments, [](size_t i) { return 16 * i; });
  const size_t scratch_bytes = 16 << 20;
  void* scratch = upload<char>(scratch_bytes, [](size_t) { return 0; });
  int* out = upload<int>(4 * n, [](size_t) { return 0; });
  int *second = out + n, *third = out + 2 * n, *count = out + 3 * n;
  const int** sources = upload<const int*>(kSegments, [&](size_t i) { return in + i * kSegment; });
  int** targets = upload<int*>(kSegments, [&](size_t i) { return out + i * kSegment; });

  CHECK(DeviceAdjacentDifference::SubtractLeftCopy, in, out, n, Plus{});
  CHECK(DeviceCopy::Batched, sources, targets, sizes, kSegments);
  CHECK(DeviceFor::Bulk, n, Fill{out});
  CHECK(DeviceHistogram::HistogramEven, in, out, 101, 0, 1000, n);
  CHECK(DeviceHistogram::HistogramRange, runs, out, kSegments + 1, starts, n);
  CHECK(DeviceMemcpy::Batched, sources, targets, sizes, kSegments);
  CHECK(DeviceMerge::MergeKeys, runs, n, runs, n, out, Less{});
  CHECK(DeviceMergeSort::SortKeysCopy, in, out, n, Less{});
  CHECK(DevicePartition::Flagged, in, flags, out, count, n);
  CHECK(DevicePartition::If, in, out, second, third, count, n, Below{100}, Below{500});
  CHECK(DeviceRadixSort::SortPairs, in, out, runs, second, n);
  CHECK(DeviceReduce::Sum, in, out, n);
  CHECK(DeviceReduce::ArgMax, in, out, reinterpret_cast<int64_t*>(second), n);
  CHECK(DeviceReduce::ReduceByKey, runs, out, in, second, count, Plus{}, n);
  CHECK(DeviceRunLengthEncode::Encode, runs, out, second, count, n);
  CHECK(DeviceRunLengthEncode::NonTrivialRuns, runs, out, second, count, n);
  CHECK(DeviceScan::ExclusiveSum, in, out, n);
  CHECK(DeviceScan::InclusiveSumByKey, runs, in, out, n);
  CHECK(DeviceSegmentedRadixSort::SortKeys, in, out, n, kSegments, starts, ends);
  CHECK(DeviceSegmentedReduce::Sum, in, out, kSegments, starts, ends);
  CHECK(DeviceSegmentedSort::SortKeys, in, out, n, kSegments, starts, ends);
  CHECK(DeviceSelect::If, in, out, count, n, Below{300});
  CHECK(DeviceSelect::UniqueByKey, runs, in, out, second, count, n);
  CHECK(DeviceTransform::Transform, in, out, n, Square{});
}
