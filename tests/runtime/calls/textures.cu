// Arrays, textures, surfaces and tensor maps. ../programs has what kernels read through them.
#include "calls.cuh"

__global__ void sample(int* out, cudaTextureObject_t texture) { *out = tex1Dfetch<int>(texture, 1); }

PART(arrays) {
  const cudaChannelFormatDesc ints = cudaCreateChannelDesc(32, 32, 0, 0, cudaChannelFormatKindSigned);
  cudaChannelFormatDesc format{};
  cudaArray_t array = nullptr;
  cudaExtent extent{};
  unsigned flags = 0;
  for (const cudaChannelFormatDesc& wrong : {cudaChannelFormatDesc{8, 8, 8, 0, cudaChannelFormatKindSigned},
                                             {8, 16, 0, 0, cudaChannelFormatKindSigned},
                                             {8, 0, 0, 0, cudaChannelFormatKindFloat},
                                             {64, 0, 0, 0, cudaChannelFormatKindFloat},
                                             {8, 0, 0, 0, cudaChannelFormatKindNone}}) {
    TRY(cudaMallocArray(&array, &wrong, 4));
  }
  TRY(cudaMallocArray(&array, nullptr, 4));
  TRY(cudaMallocArray(&array, &ints, 0));
  TRY(cudaMallocArray(&array, &ints, 131073));
  TRY(cudaMallocArray(&array, &ints, 4, 65537));
  TRY(cudaMallocArray(&array, &ints, 4, 4, cudaArrayLayered));
  TRY(cudaMallocArray(&array, &ints, 4, 4, 1 << 12));
  TRY(cudaMalloc3DArray(&array, &ints, {4, 0, 4}));
  TRY(cudaMalloc3DArray(&array, &ints, {16385, 1, 1}));
  TRY(cudaMalloc3DArray(&array, &ints, {4, 4, 2049}, cudaArrayLayered));
  TRY(cudaMalloc3DArray(&array, &ints, {4, 4, 5}, cudaArrayCubemap));
  TRY(cudaMalloc3DArray(&array, &ints, {4, 0, 3}, cudaArrayLayered));
  TRY(cudaArrayGetInfo(&format, &extent, &flags, array));
  SEE(format.y);
  SEE(extent.height);
  SEE(extent.depth);
  SEE(flags);
  TRY(cudaGetChannelDesc(&format, array));
  TRY(cudaGetChannelDesc(nullptr, array));
  TRY(cudaGetChannelDesc(&format, nullptr));
  TRY(cudaFreeArray(array));
  TRY(cudaFreeArray(nullptr));

  CUarray own = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR description{4, 4, 4, CU_AD_FORMAT_HALF, 3};
  TRY(cuArray3DCreate(&own, &description));
  description.NumChannels = 4;
  TRY(cuArray3DCreate(&own, &description));
  description = {};
  TRY(cuArray3DGetDescriptor(&description, own));
  SEE(description.Format);
  TRY(cuArrayDestroy(own));
  TRY(cuArrayDestroy(nullptr));
}

PART(objects) {
  int* values = zeros(1024);
  const cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
  cudaTextureObject_t texture = 0;
  cudaSurfaceObject_t surface = 0;
  cudaTextureDesc sampling{};
  cudaResourceDesc resource{cudaResourceTypeLinear};
  OK(launch(nullptr, add, values + 1, 8));
  resource.res.linear = {nullptr, ints, 64};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  for (const int offset : {1, 4, 8, 32, 64, 128}) {
    resource.res.linear = {values + offset, ints, 64};
    TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  }
  resource.res.linear = {values, ints, 0};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  resource.res.linear = {values, ints, 64};
  TRY(cudaCreateSurfaceObject(&surface, &resource));
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(launch(nullptr, sample, values, texture));
  SEE(fetch(values));
  TRY(cudaDestroyTextureObject(texture));
  TRY(cudaDestroyTextureObject(0));
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {values, ints, 8, 4, 48};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  resource.res.pitch2D = {values, ints, 32, 4, 64};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  for (const int offset : {0, 1, 4, 8, 32, 64, 128}) {
    resource.res.pitch2D = {values + offset, ints, 8, 4, 64};
    TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  }
  resource = {cudaResourceTypeArray};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaMallocArray(&resource.res.array.array, &ints, 8, 8, cudaArraySurfaceLoadStore));
  sampling.filterMode = cudaFilterModeLinear;
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  sampling = {.readMode = cudaReadModeNormalizedFloat};
  TRY(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  TRY(cudaCreateSurfaceObject(&surface, &resource));
  TRY(cudaDestroySurfaceObject(surface));
  TRY(cudaDestroySurfaceObject(0));

  CUDA_RESOURCE_DESC own{CU_RESOURCE_TYPE_ARRAY};
  CUDA_TEXTURE_DESC how{};
  own.res.array.hArray = reinterpret_cast<CUarray>(resource.res.array.array);
  TRY(cuTexObjectCreate(&texture, nullptr, &how, nullptr));
  TRY(cuTexObjectCreate(&texture, &own, &how, nullptr));
  TRY(cuTexObjectDestroy(texture));
  TRY(cuSurfObjectCreate(&surface, &own));
  TRY(cuSurfObjectDestroy(surface));
}

PART(tensor_maps) {
  int* values = zeros(1024);
  CUtensorMap map{};
  const auto encode = [&](void* start, unsigned rank, cuuint64_t pitch_bytes, cuuint32_t box_width) {
    const cuuint64_t sizes[] = {32, 32};
    const cuuint32_t box[] = {box_width, 8};
    const cuuint32_t steps[] = {1, 1};
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, rank, start, sizes, &pitch_bytes, box,
                                  steps, {}, {}, {}, {});
  };
  TRY(encode(values, 2, 128, 8));
  TRY(encode(values + 1, 2, 128, 8));
  TRY(encode(values, 0, 128, 8));
  TRY(encode(values, 2, 132, 8));
  TRY(encode(values, 2, 128, 3));
  TRY(encode(values, 2, 128, 260));
}
