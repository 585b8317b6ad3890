// A coalesced kernel, and then one that a trace can't judge: untraced texture|accepted|child|none.
#include <string>

__global__ void plain(float* out) { out[blockIdx.x * 256 + threadIdx.x] = 1; }

__global__ void textured(float* out, cudaTextureObject_t in) {
  out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x * 32);
}

__global__ void accepted(float* out, cudaTextureObject_t in) {
  out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x * 32);  // coalcheck: accept the table is small
}

__global__ void parent(float* out) {
  out[threadIdx.x] = 2;
  if (threadIdx.x == 0) plain<<<4, 256>>>(out);
}

int main(int, char** arguments) {
  const std::string scenario = arguments[1];
  float* data = nullptr;
  cudaMalloc(&data, 1 << 20);
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), 1 << 20};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);

  for (int launch = 0; launch < 500; ++launch) plain<<<64, 256>>>(data);
  if (scenario == "texture") textured<<<1, 256>>>(data, texture);
  if (scenario == "accepted") accepted<<<1, 256>>>(data, texture);
  if (scenario == "child") parent<<<1, 256>>>(data);
  return cudaDeviceSynchronize();
}
