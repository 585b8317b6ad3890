// Kernels whose addresses are scattered.
#include "common.cuh"

// Looks each index up in a table.
template <class T>
__global__ void gather(T* out, const T* table, const int* index) {
  out[thread_id()] = table[index[thread_id()]];
}

// Looks up indices that are spread evenly in their logarithm, like words by frequency.
__global__ void gather_skewed(float* out, const float* table, int bits) {
  const unsigned draw = mix(thread_id());
  const unsigned rank = (draw >> (32 - bits)) >> (mix(draw) % bits);
  out[thread_id()] = table[mix(rank) >> (32 - bits)];
}

// Sums a bag of table rows for each output row.
__global__ void embedding_bag(float* out, const float* table, const int* index, unsigned width, int bag) {
  const unsigned row = thread_id() / width, column = thread_id() % width;
  float sum = 0;
  for (int k = 0; k < bag; ++k) sum += table[index[row * bag + k] * width + column];
  out[thread_id()] = sum;
}

// A sparse product in ELL form. A banded matrix's columns count from the row.
template <bool Banded>
__global__ void ell_product(float* y, const float* values, const int* columns, const float* x, int degree) {
  const unsigned row = thread_id();
  float sum = 0;
  for (int k = 0; k < degree; ++k) {
    const unsigned i = k * thread_count() + row;
    sum += values[i] * x[columns[i] + (Banded ? row : 0)];
  }
  y[row] = sum;
}

// Finds each key's place in a sorted array.
__global__ void binary_search(int* out, const int* sorted, const int* keys, int n) {
  const int key = keys[thread_id()];
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  out[thread_id()] = low;
}

// A random walk in which each load gives the next address. The size is a power of two.
__global__ void chase(unsigned* out, const unsigned* links, unsigned size, int steps) {
  unsigned at = thread_id();
  for (int i = 0; i < steps; ++i) at = mix(at + links[mix(at) & (size - 1)] + i);
  out[thread_id()] = at;
}

// Takes each sample of 16 features down every tree of a forest.
__global__ void forest(float* out, const float* samples, const int* features, const float* limits, int trees,
                       int depth) {
  float sum = 0;
  for (int tree = 0; tree < trees; ++tree) {
    const int base = tree << (depth + 1);
    int node = 1;
    for (int level = 0; level < depth; ++level)
      node = 2 * node + (samples[thread_id() * 16 + features[base + node]] > limits[base + node]);
    sum += limits[base + node];
  }
  out[thread_id()] = sum;
}

// Writes each value where its index says.
template <class T>
__global__ void scatter(T* table, const T* in, const int* index) {
  table[index[thread_id()]] = in[thread_id()];
}
