// Kernels whose atomics may have to be tried again.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

// 1 or -1, so that sums wander near zero, where even 16-bit floats still change.
__device__ inline float step_of(unsigned i) { return mix(i) & 1 ? 1.0f : -1.0f; }

// Adds to 16-bit floats by key.
template <class T>
__global__ void scatter_add_narrow(T* sums, unsigned bins) {
  const unsigned i = thread_id(), pair = i % (thread_count() / 2);
  // Each addend has an opposite in the grid's other half, so repeated launches don't drift.
  atomicAdd(&sums[mix(~pair) % bins], T(i == pair ? step_of(pair) : -step_of(pair)));
}

// Adds to pairs of halves by key.
__global__ void scatter_add_pairs(__half2* sums, unsigned bins) {
  const unsigned i = thread_id(), pair = i % (thread_count() / 2);
  const float step = i == pair ? step_of(pair) : -step_of(pair);
  atomicAdd(&sums[mix(~pair) % bins], __floats2half2_rn(step, -step));
}

// The gradient of an embedding in halves, where neighbouring lanes share a word.
__global__ void embedding_gradient(__half* table, const int* tokens, unsigned width) {
  const unsigned i = thread_id();
  atomicAdd(&table[tokens[i / width] * width + i % width], __half(step_of(i)));
}

// Multiplies by key. A product is stored less 1, so that zeroed memory is a valid start.
__global__ void scatter_multiply(float* products, const int* keys) {
  const float factor = 1 + step_of(thread_id()) * 1e-4f;
  int* word = reinterpret_cast<int*>(&products[keys[thread_id()]]);
  int seen = *word, expected;
  do {
    expected = seen;
    seen = atomicCAS(word, expected, __float_as_int((__int_as_float(expected) + 1) * factor - 1));
  } while (seen != expected);
}

// The maximum by key, which gives up once the stored value is as large.
__global__ void scatter_max(float* tops, const int* keys, const float* values) {
  const float value = values[thread_id()];
  int* word = reinterpret_cast<int*>(&tops[keys[thread_id()]]);
  int seen = *word;
  while (__int_as_float(seen) < value) {
    const int expected = seen;
    seen = atomicCAS(word, expected, __float_as_int(value));
    if (seen == expected) break;
  }
}

// Adds doubles by key, with a written-out loop.
__global__ void scatter_add_double(unsigned long long* sums, const int* keys) {
  const double value = 1 + uniform(thread_id());
  unsigned long long* word = &sums[keys[thread_id()]];
  unsigned long long seen = *word, expected;
  do {
    expected = seen;
    seen = atomicCAS(word, expected, __double_as_longlong(__longlong_as_double(expected) + value));
  } while (seen != expected);
}

// Inserts keys into an open-addressed table, whose size is a power of two.
__global__ void hash_insert(unsigned* slots, unsigned* values, unsigned size) {
  const unsigned key = thread_id() + 1;
  for (unsigned probe = 0; probe < 64; ++probe) {
    const unsigned slot = (mix(key) + probe) & (size - 1);
    const unsigned seen = atomicCAS(&slots[slot], 0, key);
    if (seen == 0 || seen == key) {
      values[slot] = thread_id();
      return;
    }
  }
}

// A weighted histogram in shared memory, which each block writes out for itself.
template <class T, int Bins>
__global__ void shared_histogram(T* out, const int* keys, int n) {
  __shared__ T bins[Bins];
  for (int i = threadIdx.x; i < Bins; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = thread_id(); i < n; i += thread_count()) atomicAdd(&bins[keys[i] % Bins], T(1 + i % 4));
  __syncthreads();
  for (int i = threadIdx.x; i < Bins; i += blockDim.x) out[blockIdx.x * Bins + i] = bins[i];
}
