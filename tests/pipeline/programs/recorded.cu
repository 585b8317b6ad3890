// Launches the kernels of tests/data/recording-v1. With -DWITH_CUBLAS, cuBLAS computes one of their inputs.
#include <cstdio>
#include <numeric>
#include <vector>

#include "../../data/recording-v1/kernels.cu"
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

constexpr int kBlocks = 8;
constexpr int kThreads = 64;
constexpr int kCount = kBlocks * kThreads;

template <class T>
T* upload(const std::vector<T>& values, bool managed = false) {
  T* buffer = nullptr;
  managed ? cudaMallocManaged(&buffer, values.size() * sizeof(T)) : cudaMalloc(&buffer, values.size() * sizeof(T));
  cudaMemcpy(buffer, values.data(), values.size() * sizeof(T), cudaMemcpyDefault);
  return buffer;
}

template <class T>
std::vector<T> counting(int count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

int main() {
  float* table = upload(counting<float>(4 * kCount));
#ifdef WITH_CUBLAS
  cublasHandle_t cublas = nullptr;
  const float one = 1;
  cublasCreate(&cublas);
  cudaMemset(table, 0, 4 * kCount * sizeof(float));
  cublasSaxpy(cublas, 4 * kCount, &one, upload(counting<float>(4 * kCount)), 1, table, 1);
#endif
  const Settings chosen{4, table};
  const int answer = 42;
  cudaMemcpyToSymbol(settings, &chosen, sizeof chosen);
  cudaMemcpyToSymbol(check, &answer, sizeof answer);
  const Rows rows{{upload(counting<int>(kCount)), upload(counting<int>(kCount), true)}};
  follow<<<kBlocks, kThreads>>>(upload(std::vector<float>(kCount + 32)), upload(std::vector{rows}));

  // As a caching allocator would, this puts several arrays in one allocation.
  float* pool = upload(counting<float>(16 * kCount));
  spread<float, 2><<<kBlocks, kThreads>>>(pool + 4 * kCount, pool + kCount);
  for (const int stride : {1, 8}) strided<<<kBlocks, kThreads>>>(pool, pool + kCount, stride);
  halves<<<kBlocks, kThreads>>>(pool + 8 * kCount, pool, pool + kThreads);

  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%s\n", cudaGetErrorString(status));
  return status;
}
