// With PACKED, the input has another name, and wastes half of each sector in place of seven eighths.
#ifdef PACKED
__global__ void first(float* out, const float* pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = pairs[2 * i];
}
#else
__global__ void first(float* out, const float* records) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = records[8 * i];
}
#endif
