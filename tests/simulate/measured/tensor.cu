// Tensor-core loads and stores, and asynchronous copies.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/barrier>

using namespace nvcuda::wmma;

template <int kM, int kN, int kK, class In, class Out, class LayoutA, class LayoutB, class Precision = In>
__global__ void tile(const In* a, const In* b, Out* c, int pitch, layout_t layout) {
  __shared__ __align__(128) In inputs[3072];
  __shared__ __align__(128) Out outputs[2048];
  fragment<matrix_a, kM, kN, kK, Precision, LayoutA> left;
  fragment<matrix_b, kM, kN, kK, Precision, LayoutB> right;
  fragment<accumulator, kM, kN, kK, Out> sum;
  inputs[threadIdx.x] = a[threadIdx.x];
  load_matrix_sync(left, a, pitch);
  load_matrix_sync(right, b, pitch);
  load_matrix_sync(sum, c, pitch, layout);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(outputs, sum, pitch, layout);
  __syncthreads();
  load_matrix_sync(left, inputs, pitch);
  load_matrix_sync(right, inputs + 2048, pitch);
  load_matrix_sync(sum, outputs, pitch, layout);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, pitch, layout);
}

__global__ void zero_fill(const float4* a, float4* c, int n) {
  __shared__ float4 staged[3][128];
  const int t = threadIdx.x;
  const auto at = [&](int row) { return static_cast<unsigned>(__cvta_generic_to_shared(&staged[row][t])); };
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(at(0)), "l"(a + t), "r"(t < n ? 16 : 0));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(at(1)), "l"(a + t), "r"(t % 3 * 8));
  __pipeline_memcpy_async(&staged[2][t], a + 2 * t, 8, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  c[t] = {staged[0][t].x, staged[1][t].y, staged[2][t].x, 0};
}

__global__ void group_copy(const float* a, float* c, int n) {
  __shared__ float staged[1024];
  const auto block = cooperative_groups::this_thread_block();
  cooperative_groups::memcpy_async(block, staged, a, n * sizeof(float));
  cooperative_groups::wait(block);
  c[threadIdx.x] = staged[threadIdx.x];
}

template <bool kAligned>
__global__ void barrier_copy(const float* a, float* c, int n) {
  __shared__ __align__(16) float staged[1024];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  block.sync();
  if (kAligned) {
    cuda::memcpy_async(block, staged, a, cuda::aligned_size_t<16>(n * sizeof(float)), barrier);
  } else {
    cuda::memcpy_async(block, staged, a, n * sizeof(float), barrier);
  }
  barrier.arrive_and_wait();
  c[threadIdx.x] = staged[threadIdx.x];
}

// A tile's rows are `across` vectors wide in global memory, and `pitch` apart in shared memory.
__global__ void padded_copy(const float4* a, float4* c, int across, int pitch, int swizzle, int n) {
  __shared__ __align__(128) float4 staged[2][256];
  const int t = threadIdx.x, row = t / across, at = row * pitch + (t % across ^ (row & swizzle));
  const auto to = [&](int tile) {
    return static_cast<unsigned>(__cvta_generic_to_shared(&staged[tile][at]));
  };
  const float4* from = a + row * 64 + t % across;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to(0)), "l"(from), "r"(t < n ? 16 : 0));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to(1)), "l"(from));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to(1)), "l"(a + row));
  asm volatile("cp.async.wait_all;" ::: "memory");
  c[t] = {staged[0][t].x, staged[1][t].y, 0, 0};
}

__device__ unsigned load_tile(const float4* row) {
  unsigned word;
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(address));
  return word;
}

// The last round of a pipeline fetches tiles that nothing multiplies.
__global__ void unused_tiles(const half* a, unsigned* c) {
  extern __shared__ float4 rows[];
  fragment<matrix_a, 16, 16, 16, half, row_major> unused;
  load_matrix_sync(unused, a, 64);
  load_tile(rows + 8 * threadIdx.x);
  c[threadIdx.x] = load_tile(rows + 2 * threadIdx.x);
}
