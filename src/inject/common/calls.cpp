#include "inject/common/calls.h"

#include <cupti.h>  // Only for the calls' numbers and arguments, which the Sanitizer API shares.

#include <array>
#include <unordered_map>

namespace coalcheck::inject {
namespace {

using Kind = Call::Kind;
using Blocks = Call::Blocks;

template <class Arguments, class Launch>
Call launch_of(const Arguments& call, const Launch& launch, void** extra) {
  return {.kind = Kind::launch,
          .kernel = kernel_launch(call.f, launch, call.kernelParams, extra),
          .stream = launch.hStream};
}

Call kernel(const cuLaunchKernel_params& call) { return launch_of(call, call, call.extra); }
Call cooperative(const cuLaunchCooperativeKernel_params& call) { return launch_of(call, call, nullptr); }

Call extended(const cuLaunchKernelEx_params& call) {
  if (call.config == nullptr) return {};
  Call decoded = launch_of(call, *call.config, call.extra);
  const size_t count = call.config->attrs != nullptr ? call.config->numAttrs : 0;
  for (const CUlaunchAttribute& attribute : std::span(call.config->attrs, count)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    const auto& size = attribute.value.clusterDim;
    decoded.kernel.cluster = {size.x, size.y, size.z};
  }
  return decoded;
}

// The calls from before CUDA 4 don't give the block, which is then taken to be one thread.
Call single_block(const cuLaunch_params& call) { return {Kind::launch, {call.f}}; }

Call grid(const cuLaunchGrid_params& call) {
  return {Kind::launch,
          {call.f, {{static_cast<uint32_t>(call.grid_width), static_cast<uint32_t>(call.grid_height), 1}}}};
}

Call grid_in_stream(const cuLaunchGridAsync_params& call) {
  Call decoded = grid({call.f, call.grid_width, call.grid_height});
  decoded.stream = call.hStream;
  return decoded;
}

Call graph_launch(const cuGraphLaunch_params& call) {
  return {.kind = Kind::graph_launch, .stream = call.hStream, .executable = &call.hGraph};
}

Call instantiate(const cuGraphInstantiateWithFlags_params& call) {
  return {.kind = Kind::graph_instantiate,
          .graph = call.hGraph,
          .executable = call.phGraphExec,
          .for_device_launch = (call.flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0};
}

Call instantiate_with_parameters(const cuGraphInstantiateWithParams_params& call) {
  return instantiate(
      {call.phGraphExec, call.hGraph, call.instantiateParams != nullptr ? call.instantiateParams->flags : 0});
}

// The oldest of these calls starts with the same two arguments, and has no flags.
Call instantiate_plainly(const cuGraphInstantiateWithFlags_params& call) {
  return instantiate({call.phGraphExec, call.hGraph, 0});
}

Call update(const cuGraphExecUpdate_v2_params& call) {
  return {.kind = Kind::graph_update, .graph = call.hGraph, .executable = &call.hGraphExec};
}

Call enable_node(const cuGraphNodeSetEnabled_params& call) {
  return {.kind = Kind::graph_edit, .executable = &call.hGraphExec};
}

Call edit_kernel(const cuGraphExecKernelNodeSetParams_v2_params& call) {
  if (call.nodeParams == nullptr) return {};
  return {.kind = Kind::graph_edit, .kernel = node_launch(*call.nodeParams), .executable = &call.hGraphExec};
}

Call edit_child(const cuGraphExecChildGraphNodeSetParams_params& call) {
  return {.kind = Kind::graph_edit, .graph = call.childGraph, .executable = &call.hGraphExec};
}

Call edit_any(const cuGraphExecNodeSetParams_params& call) {
  if (call.nodeParams == nullptr) return {};
  const CUgraphNodeParams& node = *call.nodeParams;
  Call decoded{.kind = Kind::graph_edit, .executable = &call.hGraphExec};
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) decoded.kernel = node_launch(node.kernel);
  if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) decoded.graph = node.graph.graph;
  return decoded;
}

Call graph_destroy(const cuGraphExecDestroy_params& call) {
  return {.kind = Kind::graph_destroy, .executable = &call.hGraphExec};
}

Call copy_to_host(const cuMemcpyDtoHAsync_v2_params& call) {
  return {.stream = call.hStream, .blocks = Blocks::surely, .host_target = call.dstHost};
}

template <class Arguments>
Call call_with(Call (*decode)(const Arguments&), const void* arguments) {
  return decode(*static_cast<const Arguments*>(arguments));
}

template <auto Decode>
Call with_arguments(const void* arguments) {
  return call_with(Decode, arguments);
}

template <Kind Only, Blocks Blocking = Blocks::no>
Call plain(const void* /*arguments*/) {
  return {.kind = Only, .blocks = Blocking};
}

}  // namespace

Call decode_call(std::string_view name, const void* arguments) {
  // Never destroyed: programs call CUDA from their own destructors.
  static const auto& kDecoders = *new std::unordered_map<std::string_view, Call (*)(const void*)>{
      {"cuLaunchKernel", with_arguments<kernel>},
      {"cuLaunchKernelEx", with_arguments<extended>},
      {"cuLaunchCooperativeKernel", with_arguments<cooperative>},
      {"cuLaunch", with_arguments<single_block>},
      {"cuLaunchGrid", with_arguments<grid>},
      {"cuLaunchGridAsync", with_arguments<grid_in_stream>},
      {"cuGraphLaunch", with_arguments<graph_launch>},
      {"cuGraphInstantiate", with_arguments<instantiate_plainly>},
      {"cuGraphInstantiateWithFlags", with_arguments<instantiate>},
      {"cuGraphInstantiateWithParams", with_arguments<instantiate_with_parameters>},
      {"cuGraphExecUpdate", with_arguments<update>},
      {"cuGraphExecKernelNodeSetParams", with_arguments<edit_kernel>},
      {"cuGraphExecChildGraphNodeSetParams", with_arguments<edit_child>},
      {"cuGraphExecNodeSetParams", with_arguments<edit_any>},
      {"cuGraphNodeSetEnabled", with_arguments<enable_node>},
      {"cuGraphExecDestroy", with_arguments<graph_destroy>},
      {"cuStreamBeginCapture", plain<Kind::begin_capture>},
      {"cuStreamBeginCaptureToGraph", plain<Kind::begin_capture>},
      {"cuStreamEndCapture", plain<Kind::end_capture>},
      {"cuCtxSynchronize", plain<Kind::wait>},
      {"cuStreamSynchronize", plain<Kind::wait>},
      {"cuEventSynchronize", plain<Kind::wait>},
      {"cuMemcpyDtoH", plain<Kind::wait, Blocks::surely>},
      {"cuMemcpy", plain<Kind::wait, Blocks::perhaps>},
      {"cuMemcpyDtoHAsync", with_arguments<copy_to_host>},
      {"cuMemFree", plain<Kind::other, Blocks::surely>},
      {"cuMemFreeHost", plain<Kind::other, Blocks::surely>},
      {"cuMemcpyHtoD", plain<Kind::other, Blocks::perhaps>},
      {"cuMemcpy2D", plain<Kind::other, Blocks::perhaps>},
      {"cuMemcpy2DUnaligned", plain<Kind::other, Blocks::perhaps>},
      {"cuMemcpy3D", plain<Kind::other, Blocks::perhaps>},
      {"cuModuleLoad", plain<Kind::other, Blocks::perhaps>},
      {"cuModuleLoadData", plain<Kind::other, Blocks::perhaps>},
      {"cuModuleLoadDataEx", plain<Kind::other, Blocks::perhaps>},
      {"cuModuleGetFunction", plain<Kind::other, Blocks::perhaps>},
      {"cuLibraryGetModule", plain<Kind::other, Blocks::perhaps>},
      {"cuLibraryGetGlobal", plain<Kind::other, Blocks::perhaps>},
      {"cuKernelGetFunction", plain<Kind::other, Blocks::perhaps>},
      {"cuKernelGetAttribute", plain<Kind::other, Blocks::perhaps>},
      {"cuKernelSetAttribute", plain<Kind::other, Blocks::perhaps>},
      {"cuModuleUnload", plain<Kind::unload, Blocks::perhaps>},
      {"cuLibraryUnload", plain<Kind::unload, Blocks::perhaps>},
      {"cuCtxDestroy", plain<Kind::end_context, Blocks::perhaps>},
      {"cuDevicePrimaryCtxRelease", plain<Kind::end_context>},
      {"cuDevicePrimaryCtxReset", plain<Kind::end_context, Blocks::perhaps>},
  };
  // Suffixes such as _v2 and _ptsz leave alone the arguments that are read here.
  const auto decoder = kDecoders.find(name.substr(0, name.find('_')));
  if (decoder == kDecoders.end()) return {};
  Call call = decoder->second(arguments);
  if (call.stream == nullptr && (name.ends_with("_ptsz") || name.ends_with("_ptds"))) {
    call.stream = CU_STREAM_PER_THREAD;
  }
  return call;
}

std::span<const uint32_t> frequent_queries() {
  // clang-format off
  static constexpr auto kQueries = std::to_array<uint32_t>({
      CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent,
      CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice,
      CUPTI_DRIVER_TRACE_CBID_cuDeviceGetAttribute,
      CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
      CUPTI_DRIVER_TRACE_CBID_cuEventQuery,
      CUPTI_DRIVER_TRACE_CBID_cuEventRecord,
      CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags,
      CUPTI_DRIVER_TRACE_CBID_cuKernelGetName,
      CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoDAsync_v2,
      CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async,
      CUPTI_DRIVER_TRACE_CBID_cuPointerGetAttribute,
      CUPTI_DRIVER_TRACE_CBID_cuStreamGetCaptureInfo_v3,
      CUPTI_DRIVER_TRACE_CBID_cuStreamIsCapturing,
      CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent,
      CUPTI_DRIVER_TRACE_CBID_cuTensorMapEncodeTiled,
      CUPTI_DRIVER_TRACE_CBID_cuThreadExchangeStreamCaptureMode,
#if CUDA_VERSION >= 13000
      CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice_v2,
#endif
  });
  // clang-format on
  return kQueries;
}

}  // namespace coalcheck::inject
