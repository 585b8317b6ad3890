// Kernels whose stores fill sectors in pieces, or not at all.
#include <cuda_fp16.h>

#include "common.cuh"

template <class T, int Fields>
struct Record {
  T fields[Fields];
};

// Packs the first Written of some planar arrays into records, a field at a time.
template <class T, int Fields, int Written = Fields>
__global__ void pack_records(Record<T, Fields>* out, const T* planes) {
#pragma unroll
  for (int k = 0; k < Written; ++k) out[thread_id()].fields[k] = planes[k * thread_count() + thread_id()];
}

// Moves particles whose records hold a position, a velocity and two other fields.
__global__ void move_particles(Record<float, 8>* particles, float dt) {
  float* fields = particles[thread_id()].fields;
  for (int k = 0; k < 3; ++k) fields[k] += dt * fields[3 + k];
}

// Each thread fills a run of its own with noise.
template <class T>
__global__ void fill_runs(T* out, int run) {
  for (int k = 0; k < run; ++k) out[thread_id() * run + k] = T(mix(thread_id() + k) % 256);
}

// Quantizes floats to bytes, one a thread.
__global__ void quantize(signed char* out, const float* in, float scale) {
  out[thread_id()] = max(-127, min(127, __float2int_rn(in[thread_id()] * scale)));
}

// Turns grey into three bytes a pixel.
__global__ void colour_map(uchar3* out, const float* in) {
  const float v = __saturatef(in[thread_id()]);
  out[thread_id()] = make_uchar3(255 * v, 1020 * v * (1 - v), 255 * (1 - v));
}

// Interleaves planes, with a row of the grid for each, so that distant blocks share sectors.
template <class T>
__global__ void interleave(T* out, const T* planes) {
  out[thread_id() * gridDim.y + blockIdx.y] = planes[blockIdx.y * thread_count() + thread_id()];
}

// Writes one column of a matrix.
__global__ void set_column(float* matrix, const float* column, int width) {
  matrix[thread_id() * width] = column[thread_id()];
}
