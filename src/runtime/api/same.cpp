// The runtime's functions that do just what one of the driver's does, with the same arguments.
#include <tuple>

#include "runtime/api/forward.h"

namespace {

template <class Function>
struct Signature;
template <class... Parameters>
struct Signature<cudaError_t(Parameters...)> {
  template <size_t N>
  using Parameter = std::tuple_element_t<N, std::tuple<Parameters...>>;
};

}  // namespace

// clang-format off
#define PARAMETER(name, n) Signature<decltype(name)>::Parameter<n> argument##n
#define PARAMETERS_0(name)
#define PARAMETERS_1(name) PARAMETER(name, 0)
#define PARAMETERS_2(name) PARAMETERS_1(name), PARAMETER(name, 1)
#define PARAMETERS_3(name) PARAMETERS_2(name), PARAMETER(name, 2)
#define PARAMETERS_4(name) PARAMETERS_3(name), PARAMETER(name, 3)
#define PARAMETERS_5(name) PARAMETERS_4(name), PARAMETER(name, 4)
#define PARAMETERS_6(name) PARAMETERS_5(name), PARAMETER(name, 5)
#define PARAMETERS_7(name) PARAMETERS_6(name), PARAMETER(name, 6)
#define PARAMETERS_8(name) PARAMETERS_7(name), PARAMETER(name, 7)
#define ARGUMENTS_0
#define ARGUMENTS_1 ARGUMENTS_0, argument0
#define ARGUMENTS_2 ARGUMENTS_1, argument1
#define ARGUMENTS_3 ARGUMENTS_2, argument2
#define ARGUMENTS_4 ARGUMENTS_3, argument3
#define ARGUMENTS_5 ARGUMENTS_4, argument4
#define ARGUMENTS_6 ARGUMENTS_5, argument5
#define ARGUMENTS_7 ARGUMENTS_6, argument6
#define ARGUMENTS_8 ARGUMENTS_7, argument7
#define FORWARD(wrap, count, name, drivers) \
  cudaError_t name(PARAMETERS_##count(name)) { \
    return coalcheck::runtime::forward<coalcheck::runtime::wrap>(drivers ARGUMENTS_##count); \
  }
#define SAME(...) FORWARD(with_context, __VA_ARGS__)
#define SAME_WITHOUT_CONTEXT(...) FORWARD(without_context, __VA_ARGS__)

SAME_WITHOUT_CONTEXT(1, cudaGetDeviceCount, cuDeviceGetCount)
SAME_WITHOUT_CONTEXT(1, cudaDriverGetVersion, cuDriverGetVersion)
SAME_WITHOUT_CONTEXT(1, cudaRuntimeGetVersion, cuDriverGetVersion)
SAME_WITHOUT_CONTEXT(3, cudaDeviceGetAttribute, cuDeviceGetAttribute)
SAME_WITHOUT_CONTEXT(3, cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId)
SAME_WITHOUT_CONTEXT(2, cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId)
SAME_WITHOUT_CONTEXT(3, cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer)
SAME(0, cudaDeviceSynchronize, cuCtxSynchronize)
SAME(2, cudaDeviceGetLimit, cuCtxGetLimit)
SAME(2, cudaDeviceSetLimit, cuCtxSetLimit)
SAME(1, cudaDeviceGetCacheConfig, cuCtxGetCacheConfig)
SAME(1, cudaDeviceSetCacheConfig, cuCtxSetCacheConfig)
SAME(1, cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig)
SAME(1, cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig)
SAME(2, cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange)
SAME(0, cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache)

SAME(2, cudaMallocHost, cuMemAllocHost)
SAME(3, cudaHostAlloc, cuMemHostAlloc)
SAME(1, cudaFree, cuMemFree)
SAME(1, cudaFreeHost, cuMemFreeHost)
SAME(3, cudaHostRegister, cuMemHostRegister)
SAME(1, cudaHostUnregister, cuMemHostUnregister)
SAME(3, cudaHostGetDevicePointer, cuMemHostGetDevicePointer)
SAME(2, cudaHostGetFlags, cuMemHostGetFlags)
SAME(2, cudaMemGetInfo, cuMemGetInfo)
SAME(4, cudaStreamAttachMemAsync, cuStreamAttachMemAsync)
SAME(3, cudaMallocAsync, cuMemAllocAsync)
SAME(4, cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync)
SAME(2, cudaFreeAsync, cuMemFreeAsync)
SAME(2, cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool)
SAME(2, cudaDeviceGetMemPool, cuDeviceGetMemPool)
SAME(2, cudaDeviceSetMemPool, cuDeviceSetMemPool)
SAME(2, cudaMemPoolCreate, cuMemPoolCreate)
SAME(1, cudaMemPoolDestroy, cuMemPoolDestroy)
SAME(2, cudaMemPoolTrimTo, cuMemPoolTrimTo)
SAME(3, cudaMemPoolSetAccess, cuMemPoolSetAccess)
SAME(3, cudaMemPoolGetAttribute, cuMemPoolGetAttribute)
SAME(3, cudaMemPoolSetAttribute, cuMemPoolSetAttribute)
SAME(3, cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute)
SAME(3, cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute)
SAME(1, cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim)
SAME(1, cudaDestroyTextureObject, cuTexObjectDestroy)
SAME(1, cudaDestroySurfaceObject, cuSurfObjectDestroy)

SAME(2, cudaStreamCreateWithFlags, cuStreamCreate)
SAME(3, cudaStreamCreateWithPriority, cuStreamCreateWithPriority)
SAME(1, cudaStreamDestroy, cuStreamDestroy)
SAME(2, cudaStreamGetFlags, cuStreamGetFlags)
SAME(2, cudaStreamGetPriority, cuStreamGetPriority)
SAME(2, cudaStreamGetId, cuStreamGetId)
SAME(3, cudaStreamGetAttribute, cuStreamGetAttribute)
SAME(3, cudaStreamSetAttribute, cuStreamSetAttribute)
SAME(1, cudaStreamSynchronize, cuStreamSynchronize)
SAME(1, cudaStreamQuery, cuStreamQuery)
SAME(3, cudaStreamWaitEvent, cuStreamWaitEvent)
SAME(4, cudaStreamAddCallback, cuStreamAddCallback)
SAME(3, cudaLaunchHostFunc, cuLaunchHostFunc)
SAME(2, cudaStreamBeginCapture, cuStreamBeginCapture)
SAME(6, cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph)
SAME(2, cudaStreamEndCapture, cuStreamEndCapture)
SAME(2, cudaStreamIsCapturing, cuStreamIsCapturing)
SAME(1, cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode)
SAME(2, cudaEventCreateWithFlags, cuEventCreate)
SAME(1, cudaEventDestroy, cuEventDestroy)
SAME(2, cudaEventRecord, cuEventRecord)
SAME(3, cudaEventRecordWithFlags, cuEventRecordWithFlags)
SAME(1, cudaEventSynchronize, cuEventSynchronize)
SAME(1, cudaEventQuery, cuEventQuery)
SAME(3, cudaEventElapsedTime, cuEventElapsedTime)

SAME(2, cudaGraphCreate, cuGraphCreate)
SAME(1, cudaGraphDestroy, cuGraphDestroy)
SAME(2, cudaGraphClone, cuGraphClone)
SAME(3, cudaGraphNodeFindInClone, cuGraphNodeFindInClone)
SAME(3, cudaGraphGetNodes, cuGraphGetNodes)
SAME(3, cudaGraphGetRootNodes, cuGraphGetRootNodes)
SAME(1, cudaGraphDestroyNode, cuGraphDestroyNode)
SAME(2, cudaGraphNodeGetType, cuGraphNodeGetType)
SAME(3, cudaGraphInstantiate, cuGraphInstantiateWithFlags)
SAME(3, cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
SAME(3, cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams)
SAME(2, cudaGraphExecGetFlags, cuGraphExecGetFlags)
SAME(3, cudaGraphExecUpdate, cuGraphExecUpdate)
SAME(1, cudaGraphExecDestroy, cuGraphExecDestroy)
SAME(2, cudaGraphUpload, cuGraphUpload)
SAME(2, cudaGraphLaunch, cuGraphLaunch)
SAME(3, cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled)
SAME(3, cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled)
SAME(3, cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute)
SAME(3, cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute)
SAME(2, cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams)
SAME(2, cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams)
SAME(5, cudaGraphAddHostNode, cuGraphAddHostNode)
SAME(2, cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams)
SAME(2, cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams)
SAME(3, cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams)
SAME(5, cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode)
SAME(2, cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent)
SAME(2, cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent)
SAME(3, cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent)
SAME(5, cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode)
SAME(2, cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent)
SAME(2, cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent)
SAME(3, cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent)
SAME(5, cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode)
SAME(2, cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph)
SAME(3, cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams)
SAME(4, cudaGraphAddEmptyNode, cuGraphAddEmptyNode)
SAME(5, cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode)
SAME(2, cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams)
SAME(5, cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode)
SAME(2, cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams)
SAME(5, cudaUserObjectCreate, cuUserObjectCreate)
SAME(2, cudaUserObjectRetain, cuUserObjectRetain)
SAME(2, cudaUserObjectRelease, cuUserObjectRelease)
SAME(4, cudaGraphRetainUserObject, cuGraphRetainUserObject)
SAME(3, cudaGraphReleaseUserObject, cuGraphReleaseUserObject)

// CUDA 13 gave these more arguments, in both APIs.
#if CUDART_VERSION >= 13000
SAME(4, cudaMemAdvise, cuMemAdvise)
SAME(5, cudaMemPrefetchAsync, cuMemPrefetchAsync)
SAME(7, cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo)
SAME(5, cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies)
SAME(5, cudaGraphGetEdges, cuGraphGetEdges)
SAME(4, cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies)
SAME(4, cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes)
SAME(5, cudaGraphAddDependencies, cuGraphAddDependencies)
SAME(5, cudaGraphRemoveDependencies, cuGraphRemoveDependencies)
SAME(8, cudaMemcpyBatchAsync, cuMemcpyBatchAsync)
#else
SAME(4, cudaMemAdvise, cuMemAdvise)
SAME(4, cudaMemPrefetchAsync, cuMemPrefetchAsync)
SAME(6, cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo)
SAME(4, cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies)
SAME(4, cudaGraphGetEdges, cuGraphGetEdges)
SAME(3, cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies)
SAME(3, cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes)
SAME(4, cudaGraphAddDependencies, cuGraphAddDependencies)
SAME(4, cudaGraphRemoveDependencies, cuGraphRemoveDependencies)
#endif

#if CUDART_VERSION >= 12080
SAME(2, cudaStreamGetDevice, cuStreamGetDevice)
SAME(8, cudaLibraryLoadData, cuLibraryLoadData)
SAME(8, cudaLibraryLoadFromFile, cuLibraryLoadFromFile)
SAME(1, cudaLibraryUnload, cuLibraryUnload)
SAME(3, cudaLibraryGetKernel, cuLibraryGetKernel)
SAME(2, cudaLibraryGetKernelCount, cuLibraryGetKernelCount)
SAME(3, cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels)
SAME(4, cudaLibraryGetGlobal, cuLibraryGetGlobal)
SAME(4, cudaLibraryGetManaged, cuLibraryGetManaged)
#endif
// clang-format on
