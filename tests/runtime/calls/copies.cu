// The runtime's copies and fills.
#include <numeric>

#include "calls.cuh"

__device__ int table[8];
int host[1024];
int back[1024];

constexpr auto kIn = cudaMemcpyHostToDevice;
constexpr auto kOut = cudaMemcpyDeviceToHost;
constexpr auto kWithin = cudaMemcpyDeviceToDevice;

PART(in_a_line) {
  std::iota(host, host + 1024, 0);
  int* device = zeros();
  int* other = zeros();
  int* pinned = nullptr;
  const cudaStream_t stream = new_stream();
  OK(cudaMallocHost(&pinned, 256));
  TRY(cudaMemcpy(device, host, 256, kIn));
  TRY(cudaMemcpy(device, host, 257, kIn));
  TRY(cudaMemcpy(nullptr, nullptr, 0, kIn));
  TRY(cudaMemcpy(nullptr, host, 4, kIn));
  TRY(cudaMemcpy(device, nullptr, 4, kIn));
  TRY(cudaMemcpy(device, host, 4, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(device, host, 0, cudaMemcpyKind(9)));
  TRY(cudaMemcpy(pinned, host, 260, cudaMemcpyDefault));
  for (int kind = 0; kind <= cudaMemcpyDefault; ++kind) {
    SEE(kind);
    TRY(cudaMemcpy(back, host, 4, cudaMemcpyKind(kind)));
    TRY(cudaMemcpy(other, host, 4, cudaMemcpyKind(kind)));
    TRY(cudaMemcpy(back, device, 4, cudaMemcpyKind(kind)));
    TRY(cudaMemcpy(other, device, 4, cudaMemcpyKind(kind)));
    TRY(cudaMemcpy(other, pinned, 4, cudaMemcpyKind(kind)));
    TRY(cudaMemcpy(pinned, device, 4, cudaMemcpyKind(kind)));
  }
  TRY(cudaMemcpyAsync(other, device + 5, 4, kWithin, stream));
  SEE(fetch(other));
  TRY(cudaMemcpyAsync(other, device, 260, kWithin, stream));
  TRY(cudaMemcpyPeer(other, 0, device + 6, 0, 4));
  SEE(fetch(other));
  TRY(cudaMemcpyPeer(other, 1, device, 0, 4));
  TRY(cudaMemcpyPeerAsync(other, 0, device + 7, 0, 4, stream));
  SEE(fetch(other));
  TRY(cudaMemcpyPeerAsync(other, 0, device, 1, 4, stream));

  void* targets[] = {other, other + 1};
  const void* sources[] = {device + 8, host + 9};
  size_t sizes[] = {4, 4};
  size_t first = 0;
  cudaMemcpyAttributes attributes{};
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  SEE(fetch(other) + 100 * fetch(other + 1));
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, nullptr));
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 0, &attributes, &first, 1, stream));
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 0, stream));
  sizes[1] = 0;
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  sizes[1] = 1024;
  TRY(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
}

PART(symbols) {
  std::iota(host, host + 1024, 0);
  const cudaStream_t stream = new_stream();
  TRY(cudaMemcpyToSymbol(table, host, 32));
  TRY(cudaMemcpyToSymbol(table, host, 36));
  TRY(cudaMemcpyToSymbol(table, host, 4, 32));
  TRY(cudaMemcpyToSymbol(table, host, 4, 256));
  TRY(cudaMemcpyToSymbol(table, host, 0, 256));
  TRY(cudaMemcpyToSymbol(table, host, 4, 0, kOut));
  TRY(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyHostToHost));
  TRY(cudaMemcpyToSymbol(host, host, 4));
  TRY(cudaMemcpyToSymbolAsync(table, host + 50, 4, 8, kIn, stream));
  TRY(cudaMemcpyFromSymbolAsync(back, table, 8, 4, kOut, stream));
  OK(cudaStreamSynchronize(stream));
  SEE(back[0] + 100 * back[1]);
  TRY(cudaMemcpyFromSymbol(back, table, 4, 28));
  SEE(back[0]);
  TRY(cudaMemcpyFromSymbol(back, table, 8, 28));
  TRY(cudaMemcpyFromSymbol(back, table, 4, 0, kIn));
  TRY(cudaMemcpyFromSymbol(zeros(), table, 4, 0, kWithin));
}

PART(rows_and_planes) {
  std::iota(host, host + 1024, 0);
  int* device = zeros(256);
  const cudaStream_t stream = new_stream();
  TRY(cudaMemcpy2D(device, 64, host, 16, 8, 4, kIn));
  SEE(fetch(device + 49));
  TRY(cudaMemcpy2D(device, 4, host, 16, 8, 4, kIn));
  TRY(cudaMemcpy2D(device, 64, host, 4, 8, 4, kIn));
  TRY(cudaMemcpy2D(device, 4, host, 4, 8, 1, kIn));
  TRY(cudaMemcpy2D(device, 0, host, 0, 8, 1, kIn));
  TRY(cudaMemcpy2D(device, 0, host, 0, 8, 2, kIn));
  TRY(cudaMemcpy2D(device, 4, host, 4, 8, 0, kIn));
  TRY(cudaMemcpy2D(device, 64, host, 16, 8, 17, kIn));
  TRY(cudaMemcpy2D(device, 1016, host, 16, 8, 2, kIn));
  TRY(cudaMemcpy2DAsync(back, 8, device, 64, 8, 4, kOut, stream));
  OK(cudaStreamSynchronize(stream));
  SEE(back[7]);
  TRY(cudaMemcpy2DAsync(back, 4, device, 64, 8, 4, kOut, stream));

  cudaMemcpy3DParms copy{};
  TRY(cudaMemcpy3D(&copy));
  TRY(cudaMemcpy3D(nullptr));
  copy.srcPtr = {host, 32, 32, 4};
  copy.dstPtr = {device, 64, 64, 4};
  copy.srcPos = {4, 1, 1};
  copy.extent = {8, 2, 2};
  copy.kind = kIn;
  TRY(cudaMemcpy3D(&copy));
  SEE(fetch(device + 64 + 17));
  copy.dstPos = {0, 0, 2};
  TRY(cudaMemcpy3DAsync(&copy, stream));
  SEE(fetch(device + 128));
  copy.dstPos = {0, 0, 3};
  TRY(cudaMemcpy3D(&copy));
  copy.dstPos = {0, 3, 0};
  TRY(cudaMemcpy3D(&copy));
  copy.dstPos = {60, 0, 0};
  TRY(cudaMemcpy3D(&copy));
  copy.dstPos = {};
  copy.extent = {36, 2, 2};
  TRY(cudaMemcpy3D(&copy));
  copy.extent = {8, 5, 2};
  TRY(cudaMemcpy3D(&copy));
}

PART(fills) {
  int* device = zeros(256);
  int* pinned = nullptr;
  const cudaStream_t stream = new_stream();
  OK(cudaMallocHost(&pinned, 4));
  TRY(cudaMemset(device, 0x101, 3));
  SEE(fetch(device));
  TRY(cudaMemset(device, 0, 1025));
  TRY(cudaMemset(nullptr, 0, 0));
  TRY(cudaMemset(nullptr, 0, 4));
  TRY(cudaMemset(host, 0, 4));
  TRY(cudaMemset(pinned, 1, 4));
  SEE(*pinned);
  TRY(cudaMemsetAsync(device, 2, 1, stream));
  SEE(fetch(device));
  TRY(cudaMemset2D(device, 64, 3, 5, 2));
  SEE(fetch(device + 17));
  TRY(cudaMemset2D(device, 4, 3, 5, 2));
  TRY(cudaMemset2D(device, 4, 3, 5, 1));
  TRY(cudaMemset2D(device, 0, 3, 5, 2));
  TRY(cudaMemset2D(device, 64, 3, 5, 17));
  TRY(cudaMemset2DAsync(device, 64, 4, 5, 2, stream));
  SEE(fetch(device + 17));
  TRY(cudaMemset3D({device, 64, 64, 4}, 5, {5, 2, 2}));
  SEE(fetch(device + 64 + 17));
  TRY(cudaMemset3D({device, 4, 4, 4}, 5, {5, 2, 2}));
  TRY(cudaMemset3D({device, 64, 64, 4}, 5, {5, 5, 2}));
  TRY(cudaMemset3D({device, 64, 64, 4}, 5, {5, 2, 5}));
  TRY(cudaMemset3DAsync({device, 64, 64, 4}, 6, {5, 2, 2}, stream));
  SEE(fetch(device + 64 + 17));
}

PART(arrays) {
  std::iota(host, host + 1024, 0);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  const cudaStream_t stream = new_stream();
  cudaArray_t array = nullptr;
  cudaArray_t other = nullptr;
  OK(cudaMallocArray(&array, &format, 8, 4));
  OK(cudaMallocArray(&other, &format, 8, 4));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 4, kIn));
  TRY(cudaMemcpy2DToArray(array, 4, 0, host, 32, 32, 4, kIn));
  TRY(cudaMemcpy2DToArray(array, 0, 1, host, 32, 32, 4, kIn));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 16, 32, 4, kIn));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 4, kOut));
  TRY(cudaMemcpy2DToArray(array, 0, 0, host, 32, 3, 4, kIn));
  TRY(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 4, kIn));
  TRY(cudaMemcpy2DToArrayAsync(other, 0, 0, host + 100, 32, 32, 4, kIn, stream));
  TRY(cudaMemcpy2DArrayToArray(other, 4, 1, array, 8, 2, 8, 2));
  TRY(cudaMemcpy2DArrayToArray(other, 4, 1, array, 8, 2, 8, 2, kIn));
  TRY(cudaMemcpy2DFromArray(back, 8, other, 0, 1, 8, 1, kOut));
  SEE(back[0] + 1000 * back[1]);
  TRY(cudaMemcpy2DFromArray(back, 8, other, 0, 1, 8, 1, kIn));
  TRY(cudaMemcpy2DFromArrayAsync(back, 8, other, 4, 2, 8, 1, kOut, stream));
  OK(cudaStreamSynchronize(stream));
  SEE(back[0]);
  TRY(cudaMemcpyToArray(array, 24, 0, host + 200, 16, kIn));
  TRY(cudaMemcpyToArray(array, 24, 3, host, 16, kIn));
  TRY(cudaMemcpyToArrayAsync(array, 0, 3, host + 300, 4, kIn, stream));
  TRY(cudaMemcpyArrayToArray(other, 0, 0, array, 28, 0, 8));
  TRY(cudaMemcpyFromArray(back, other, 0, 0, 8, kOut));
  SEE(back[0] + 1000 * back[1]);
  TRY(cudaMemcpyFromArray(back, other, 0, 4, 8, kOut));
  TRY(cudaMemcpyFromArrayAsync(back, array, 0, 3, 4, kOut, stream));
  OK(cudaStreamSynchronize(stream));
  SEE(back[0]);

  cudaMemcpy3DParms copy{array, {1, 2, 0}, {}, nullptr, {}, {back, 8, 2, 1}, {2, 1, 1}, kOut};
  TRY(cudaMemcpy3D(&copy));
  SEE(back[1]);
  copy.srcPos.x = 7;
  TRY(cudaMemcpy3D(&copy));
  copy.srcPos.x = 0;
  copy.srcPtr = copy.dstPtr;
  TRY(cudaMemcpy3D(&copy));
}
