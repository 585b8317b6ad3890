// The driver's copies and fills.
#include <numeric>

#include "calls.cuh"

int host[1024];
int back[1024];

PART(in_a_line) {
  std::iota(host, host + 1024, 0);
  const CUcontext context = start();
  const CUdeviceptr device = address(zeros());
  const CUdeviceptr other = address(zeros());
  const CUstream stream = new_stream();
  TRY(cuMemcpyHtoD(device, host, 256));
  TRY(cuMemcpyHtoD(device, host, 257));
  TRY(cuMemcpyHtoD(address(back), host, 4));
  TRY(cuMemcpyHtoD(0, nullptr, 0));
  TRY(cuMemcpyHtoD(device, nullptr, 4));
  TRY(cuMemcpyDtoH(back, device + 4, 4));
  SEE(back[0]);
  TRY(cuMemcpyDtoH(back, address(host), 4));
  TRY(cuMemcpyDtoD(other, device + 8, 4));
  SEE(fetch(other));
  TRY(cuMemcpyDtoD(other, address(host), 4));
  TRY(cuMemcpy(other, address(host + 3), 4));
  SEE(fetch(other));
  TRY(cuMemcpy(address(back), address(host + 4), 4));
  SEE(back[0]);
  TRY(cuMemcpyPeer(other, context, device + 20, context, 4));
  SEE(fetch(other));
  TRY(cuMemcpyPeerAsync(other, context, device + 24, context, 4, stream));
  SEE(fetch(other));
  TRY(cuMemcpyAsync(other, device + 28, 4, stream));
  SEE(fetch(other));
  TRY(cuMemcpyHtoDAsync(other, host + 8, 4, stream));
  TRY(cuMemcpyDtoDAsync(device, other, 4, stream));
  TRY(cuMemcpyDtoHAsync(back, device, 4, stream));
  OK(cuStreamSynchronize(stream));
  SEE(back[0]);
  TRY(cuMemcpyDtoHAsync(back, device + 256, 4, stream));

  CUdeviceptr target = other;
  CUdeviceptr source = device + 36;
  size_t size = 4;
  size_t first = 0;
  CUmemcpyAttributes attributes{CU_MEMCPY_SRC_ACCESS_ORDER_ANY};
  TRY(cuMemcpyBatchAsync(&target, &source, &size, 1, &attributes, &first, 1, stream));
  SEE(fetch(other));
}

PART(rows_and_arrays) {
  std::iota(host, host + 1024, 0);
  const CUdeviceptr device = address(zeros(256));
  const CUstream stream = new_stream();
  CUDA_MEMCPY2D rows{};
  TRY(cuMemcpy2D(&rows));
  TRY(cuMemcpy2D(nullptr));
  rows.WidthInBytes = 8;
  rows.Height = 3;
  TRY(cuMemcpy2D(&rows));
  rows.srcMemoryType = CU_MEMORYTYPE_HOST;
  rows.srcHost = host;
  rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  rows.dstDevice = device;
  TRY(cuMemcpy2D(&rows));
  rows.srcPitch = 4;
  rows.dstPitch = 64;
  TRY(cuMemcpy2D(&rows));
  rows.srcPitch = 16;
  TRY(cuMemcpy2D(&rows));
  SEE(fetch(device + 132));
  rows.srcXInBytes = 4;
  TRY(cuMemcpy2DUnaligned(&rows));
  SEE(fetch(device + 132));
  rows.srcY = 1;
  TRY(cuMemcpy2DAsync(&rows, stream));
  SEE(fetch(device + 132));
  rows.srcXInBytes = 12;
  TRY(cuMemcpy2D(&rows));

  CUDA_MEMCPY3D planes{};
  planes.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
  planes.srcDevice = address(host);
  planes.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  planes.dstDevice = device;
  planes.srcPitch = planes.dstPitch = 16;
  planes.WidthInBytes = 8;
  planes.Height = planes.Depth = 2;
  TRY(cuMemcpy3D(&planes));
  planes.srcHeight = planes.dstHeight = 1;
  TRY(cuMemcpy3D(&planes));
  planes.srcHeight = planes.dstHeight = 4;
  TRY(cuMemcpy3D(&planes));
  SEE(fetch(device + 84));
  planes.srcZ = 1;
  TRY(cuMemcpy3DAsync(&planes, stream));
  SEE(fetch(device + 84));

  const CUDA_ARRAY_DESCRIPTOR description{16, 0, CU_AD_FORMAT_SIGNED_INT32, 1};
  CUarray array = nullptr;
  OK(cuArrayCreate(&array, &description));
  TRY(cuMemcpyHtoA(array, 0, host, 64));
  TRY(cuMemcpyHtoA(array, 4, host, 64));
  TRY(cuMemcpyHtoA(array, 2, host, 4));
  TRY(cuMemcpyAtoD(device, array, 12, 4));
  TRY(cuMemcpyDtoA(array, 0, device, 4));
  TRY(cuMemcpyAtoH(back, array, 0, 8));
  SEE(back[0] + 100 * back[1]);
  TRY(cuMemcpyAtoH(back, nullptr, 0, 8));
}

PART(fills) {
  const CUdeviceptr device = address(zeros());
  const CUstream stream = new_stream();
  TRY(cuMemsetD8(device + 1, 1, 1));
  TRY(cuMemsetD16(device + 2, 2, 1));
  SEE(fetch(device));
  TRY(cuMemsetD16(device + 1, 2, 1));
  TRY(cuMemsetD32(device + 2, 2, 1));
  TRY(cuMemsetD32(device, 3, 65));
  TRY(cuMemsetD32(device, 3, 64));
  TRY(cuMemsetD8Async(device + 1, 4, 1, stream));
  TRY(cuMemsetD16Async(device + 2, 5, 1, stream));
  TRY(cuMemsetD32Async(device + 4, 6, 1, stream));
  SEE(fetch(device) + fetch(device + 4));
  TRY(cuMemsetD2D8(device, 32, 7, 1, 2));
  TRY(cuMemsetD2D16(device + 2, 32, 8, 1, 2));
  TRY(cuMemsetD2D32(device + 4, 32, 9, 1, 2));
  SEE(fetch(device + 32) + fetch(device + 36));
  TRY(cuMemsetD2D32(device, 30, 9, 1, 2));
  TRY(cuMemsetD2D32(device, 32, 9, 9, 2));
  TRY(cuMemsetD2D8Async(device, 32, 10, 1, 2, stream));
  TRY(cuMemsetD2D16Async(device + 2, 32, 11, 1, 2, stream));
  TRY(cuMemsetD2D32Async(device + 4, 32, 12, 1, 2, stream));
  SEE(fetch(device + 32) + fetch(device + 36));
}
