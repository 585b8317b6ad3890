// Accesses that ptxas narrows, merges or drops.
#include <cuda_fp16.h>

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void parts(const float4* a, float* y) {
  const int i = thread();
  const float4 p = a[i];
  const float4 q = a[i + 256];
  const float4 r = a[i + 512];
  const float4 s = a[i + 768];
  const float4 t = __ldg(a + i + 1024);
  const float4 u = __ldcs(a + i + 1280);
  y[i] = p.x + p.y + p.z + q.y + q.z + r.z + r.w + s.y + s.z + s.w + t.x + t.z + u.y;
}

__global__ void small_parts(const uchar4* bytes, const short4* shorts, const double2* doubles, float* y) {
  const int i = thread();
  const uchar4 p = bytes[i];
  const uchar4 q = __ldg(bytes + i + 256);
  const short4 r = shorts[i];
  const short4 s = __ldg(shorts + i + 256);
  const double2 t = __ldg(doubles + i);
  y[i] = p.x + p.y + p.z + q.y + r.x + r.y + s.w + t.y;
}

struct __align__(16) Record {
  int key;
  float weight;
  short low, high;
  char tag[4];
};

__global__ void records(const Record* in, Record* out) {
  Record record = in[thread()];
  record.weight += record.tag[1];
  out[thread()] = record;
  out[thread() + 256].key = 1;
  out[thread() + 256].weight = 2;
}

__device__ float table[4096];
__device__ __align__(16) float aligned_table[4096];

__global__ void module_arrays(float* y) {
  const int i = thread() * 4;
  float sum = table[i] + table[i + 1] + table[i + 2] + table[i + 3];
  sum += aligned_table[i] + aligned_table[i + 1] + aligned_table[i + 2] + aligned_table[i + 3];
  y[thread()] = sum;
}

__global__ void shared_runs(const float* a, float* y, int n) {
  __shared__ float tile[2048];
  __shared__ __half halves[2048];
  const int t = threadIdx.x;
  for (int k = 0; k < 4; ++k) tile[t * 4 + k] = a[t + k * 128];
  for (int k = 0; k < 8; ++k) tile[1024 + t * 8 + k] = k;
  for (int k = 0; k < 8; ++k) halves[t * 8 + k] = a[t + k * 128];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 2; ++k) sum += tile[t * 2 + k];
  for (int k = 0; k < 3; ++k) sum += tile[512 + t * 4 + k];
  for (int k = 0; k < 16; ++k) sum += tile[t % 32 * 32 + k];
  for (int k = 0; k < 4; ++k) sum += tile[t * n + k];
  for (int k = 0; k < 4; ++k) sum += tile[t * 6 + k];
  for (int k = 0; k < 8; ++k) sum += __half2float(halves[t * 16 + k]);
  for (int k = 0; k < n * 4; ++k) sum += tile[t % 32 * 16 + k];
  y[thread()] = sum;
}

// Only ptxas sees that these loads are one.
__device__ float opaque_load(const float* from) {
  float value;
  asm volatile("ld.global.f32 %0, [%1];" : "=f"(value) : "l"(from));
  return value;
}

__global__ void repeated_loads(const float* a, float* out) {
  const float* from = a + 2 * threadIdx.x;
  float product = opaque_load(from);
  product *= opaque_load(from);
  out[threadIdx.x] = product;
  product *= opaque_load(from);
  __syncthreads();
  out[threadIdx.x + 128] = product * opaque_load(from);
}
