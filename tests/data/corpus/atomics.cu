// Kernels whose time goes to atomics in global memory.
#include "common.cuh"

// Counts keys straight into global memory.
template <class T>
__global__ void histogram(T* bins, const int* keys) {
  atomicAdd(&bins[keys[thread_id()]], T(1));
}

// A total with one atomic for each Group of threads: 1, 32 or the block.
template <int Group>
__global__ void total(float* sum, const float* in) {
  float value = in[thread_id()];
  if (Group == 32) value = warp_sum(value);
  if (Group > 32) value = block_sum(value);
  if (threadIdx.x % Group == 0) atomicAdd(sum, value);
}

// Sums values by sorted keys, which come in runs of one length.
__global__ void sum_runs(float* sums, const float* values, unsigned run) {
  atomicAdd(&sums[thread_id() / run], values[thread_id()]);
}

// Adds each row to a row of a table, like the gradient of an embedding.
__global__ void scatter_add_rows(float* table, const float* rows, const int* targets, unsigned width) {
  const unsigned i = thread_id();
  atomicAdd(&table[targets[i / width] * width + i % width], rows[i]);
}

// Each pixel adds five gradients to each splat of its block's tile.
template <bool SumFirst>
__global__ void splat_gradients(float* gradients, const float* errors, const int* splats, int count) {
  const float error = errors[thread_id()];
  for (int s = 0; s < count; ++s) {
    const int splat = splats[blockIdx.x * count + s];
    const float dx = threadIdx.x % 16 - 16 * uniform(splat), dy = threadIdx.x / 16 - 16 * uniform(~splat);
    const float weight = error * __expf(-0.02f * (dx * dx + dy * dy));
    const float terms[5] = {weight, weight * dx, weight * dy, weight * dx * dx, weight * dy * dy};
#pragma unroll
    for (int k = 0; k < 5; ++k) {
      const float term = SumFirst ? warp_sum(terms[k]) : terms[k];
      if (!SumFirst || threadIdx.x % 32 == 0) atomicAdd(&gradients[splat * 5 + k], term);
    }
  }
}

// Spreads each particle's charge over the four nearest cells.
__global__ void deposit(float* grid, const float* xs, const float* ys, int n) {
  const float x = xs[thread_id()] * (n - 2), y = ys[thread_id()] * (n - 2);
  const float fx = x - int(x), fy = y - int(y);
  float* cell = &grid[int(y) * n + int(x)];
  atomicAdd(cell, (1 - fx) * (1 - fy));
  atomicAdd(cell + 1, fx * (1 - fy));
  atomicAdd(cell + n, (1 - fx) * fy);
  atomicAdd(cell + n + 1, fx * fy);
}

// Appends the values below a limit to a ring, whose size is a power of two.
__global__ void compact(float* ring, unsigned* count, const float* in, float limit, unsigned size) {
  const float value = in[thread_id()];
  if (value < limit) ring[atomicAdd(count, 1) & (size - 1)] = value;
}

// Appends each item to the ring of its key's bucket.
__global__ void fill_buckets(int* rings, unsigned* counts, const int* keys, unsigned size) {
  const int key = keys[thread_id()];
  rings[key * size + (atomicAdd(&counts[key], 1) & (size - 1))] = thread_id();
}

// Keeps the nearest point at each pixel.
__global__ void depth_test(unsigned* nearest, const int* pixels) {
  atomicMax(&nearest[pixels[thread_id()]], mix(thread_id()));
}
