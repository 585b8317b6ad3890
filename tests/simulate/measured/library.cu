// CUB's block and warp algorithms, and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <thrust/execution_policy.h>
#include <thrust/scan.h>

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

namespace cg = cooperative_groups;

template <class T, int kItems, cub::BlockLoadAlgorithm kLoad, cub::BlockStoreAlgorithm kStore>
__global__ void scan(T* in, T* out, int valid) {
  T items[kItems];
  if (valid == 128 * kItems) {
    cub::BlockLoad<T, 128, kItems, kLoad>().Load(in + blockIdx.x * valid, items);
  } else {
    cub::BlockLoad<T, 128, kItems, kLoad>().Load(in + blockIdx.x * valid, items, valid, 0);
  }
  cub::BlockScan<T, 128>().ExclusiveSum(items, items);
  cub::BlockStore<T, 128, kItems, kStore>().Store(out + blockIdx.x * 128 * kItems, items);
}

__global__ void radix_sort(const int* keys, int* out) {
  int items[4];
  cub::LoadDirectStriped<128>(threadIdx.x, keys + blockIdx.x * 512, items);
  cub::BlockRadixSort<int, 128, 4>().SortBlockedToStriped(items);
  cub::StoreDirectStriped<128>(threadIdx.x, out + blockIdx.x * 512, items);
}

__global__ void merge_sort(const int* keys, int* out) {
  int items[4];
  cub::LoadDirectBlocked(threadIdx.x, keys + blockIdx.x * 512, items);
  cub::BlockMergeSort<int, 128, 4>().Sort(items, [](int a, int b) { return a < b; });
  cub::StoreDirectBlocked(threadIdx.x, out + blockIdx.x * 512, items);
}

__global__ void histogram(const int* keys, int* out) {
  __shared__ int bins[256];
  unsigned char items[4];
  for (int k = 0; k < 4; ++k) items[k] = keys[k * 128 + threadIdx.x];
  cub::BlockHistogram<unsigned char, 128, 4, 256>().Histogram(items, bins);
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void reduce(const float* in, float* out, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 256) sum += in[blockIdx.x * n + i];
  sum = cub::BlockReduce<float, 256>().Sum(sum);
  sum += cub::BlockReduce<float, 256, cub::BLOCK_REDUCE_RAKING>().Sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void groups(const int* keys, int* out) {
  const int i = cg::this_grid().thread_rank(), key = keys[i];
  const auto eight = cg::tiled_partition<8>(cg::this_thread_block());
  out[i / 8 * 16 + cg::exclusive_scan(eight, key % 3)] = key;
  if (key % 2 == 0) {
    const auto active = cg::coalesced_threads();
    out[1024 + i / 32 * 32 + active.thread_rank()] = cg::reduce(active, key, cg::plus<int>());
  }
  const auto same = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), key % 8);
  if (same.thread_rank() == 0) atomicAdd(out + 2048 + key % 8, same.size());
}

__global__ void running_sums(const int* keys, int* out) {
  const int* row = keys + threadIdx.x * 50;
  const int length = keys[threadIdx.x] % 50;
  thrust::inclusive_scan(thrust::seq, row, row + length, out + threadIdx.x * 50);
}
