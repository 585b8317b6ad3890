// Runs the steps that its arguments name, in order: NAME BLOCKS AMOUNT, again and again.
// With an amount of 1 each step is healthy, and with a larger one it is damaged.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ float table[1024];

__global__ void copy(float* out, const float* in, int stride, int steps) {
  float value = in[I * stride];
  for (int step = 0; step < steps; ++step) value = __sinf(value);
  out[I] = value;
}

__global__ void gather(float* out, const float* in, const int* index) { out[I] = in[index[I]]; }

__global__ void add(float* out, const float* in, int count) {
  for (int i = I; i < count; i += gridDim.x * blockDim.x) out[i] += in[i];
}

__global__ void rows(float* out, const float* in, int columns) {
  float sum = 0;
  for (int column = 0; column < columns; ++column) sum += in[I * columns + column];
  out[I] = sum;
}

__global__ void tile(float* out, const int* index) {
  __shared__ float words[32][32];
  for (int j = threadIdx.x; j < 1024; j += blockDim.x) words[j / 32][j % 32] = j;
  __syncthreads();
  const int row = index[I] % 32;
  float sum = 0;
#pragma unroll 1
  for (int j = 0; j < 64; ++j) sum += words[row][j % 32];
  out[I] = sum;
}

__global__ void constants(float* out, const int* index) {
  const int first = index[I];
  float sum = 0;
  for (int j = 0; j < 32; ++j) sum += table[(first + 32 * j) % 1024];
  out[I] = sum;
}

__global__ void textured(float* out, cudaTextureObject_t in) { out[I] = tex1Dfetch<float>(in, I); }

__global__ void parent(float* out, const float* in, int blocks, int stride) {
  out[I] = 0;
  if (I == 0) copy<<<blocks, 256>>>(out, in, stride, 0);
}

int main(int count, char** arguments) {
  constexpr int kFloats = 1 << 22;
  float *out, *in;
  int* index;
  cudaMalloc(&out, 4 * kFloats);
  cudaMalloc(&in, 4 * kFloats);
  cudaMallocManaged(&index, 4 * kFloats);
  for (int at = 1; at + 2 < count; at += 3) {
    const std::string step = arguments[at];
    const int blocks = std::atoi(arguments[at + 1]);
    const int amount = std::atoi(arguments[at + 2]);
    const bool damaged = amount > 1;
    for (int i = 0; i < 256 * blocks; ++i) index[i] = step == "gather" ? i * amount : damaged ? std::rand() : 0;

    if (step == "copy") copy<<<blocks, 256>>>(out, in, amount, 0);
    if (step == "twin") {  // Arithmetic hides the stride in the first launch, but not in the second.
      copy<<<blocks, 256>>>(out, in, amount, 1000);
      copy<<<blocks, 256>>>(out, in, amount, 0);
    }
    if (step == "gather") gather<<<blocks, 256>>>(out, in, index);
    if (step == "add") add<<<damaged ? 1 : 1024, damaged ? 4 * amount : 256>>>(out, in, 1 << 18);
    if (step == "rows") rows<<<blocks, 256>>>(out, in, damaged ? 8 * amount + 1 : 1);
    if (step == "tile") tile<<<blocks, 256>>>(out, index);
    if (step == "constants") constants<<<blocks, 256>>>(out, index);
    if (step == "child") parent<<<1, 256>>>(out, in, blocks, amount);
    if (step == "texture" && damaged) {
      cudaResourceDesc resource{cudaResourceTypeLinear};
      resource.res.linear = {in, cudaCreateChannelDesc<float>(), 4 * kFloats};
      const cudaTextureDesc sampling{};
      cudaTextureObject_t texture = 0;
      cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
      textured<<<blocks, 256>>>(out, texture);
    }
    if (step == "kill" && damaged) std::raise(amount % 2 == 0 ? SIGKILL : SIGTERM);
    if (step == "leave" && damaged) _exit(0);
    cudaDeviceSynchronize();
  }
}
