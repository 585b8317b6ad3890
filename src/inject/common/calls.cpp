#include "inject/common/calls.h"

#include <cupti.h>  // Only for the calls' numbers and arguments, which the Sanitizer API shares.

#include <array>
#include <unordered_map>

#include "inject/common/driver_api.h"

namespace coalcheck::inject {
namespace {

using Kind = Call::Kind;

template <class Launch>
Call launch_of(CUfunction function, const Launch& launch) {
  return {Kind::launch, function, shape_of(launch), launch.hStream};
}

Call kernel(const cuLaunchKernel_params& call) { return launch_of(call.f, call); }
Call cooperative(const cuLaunchCooperativeKernel_params& call) { return launch_of(call.f, call); }

Call extended(const cuLaunchKernelEx_params& call) {
  return call.config != nullptr ? launch_of(call.f, *call.config) : Call{};
}

Call single_block(const cuLaunch_params& call) { return {Kind::launch, call.f}; }

Call grid(const cuLaunchGrid_params& call) {
  return {Kind::launch,
          call.f,
          {{static_cast<uint32_t>(call.grid_width), static_cast<uint32_t>(call.grid_height), 1}}};
}

Call grid_in_stream(const cuLaunchGridAsync_params& call) {
  Call decoded = grid({call.f, call.grid_width, call.grid_height});
  decoded.stream = call.hStream;
  return decoded;
}

Call graph_launch(const cuGraphLaunch_params& call) {
  return {.kind = Kind::graph_launch, .stream = call.hStream, .executable = &call.hGraph};
}

// All of the calls that instantiate start with these two arguments.
Call instantiate(const cuGraphInstantiateWithFlags_params& call) {
  return {.kind = Kind::graph_build, .graph = call.hGraph, .executable = call.phGraphExec};
}

Call update(const cuGraphExecUpdate_v2_params& call) {
  return {.kind = Kind::graph_build, .graph = call.hGraph, .executable = &call.hGraphExec};
}

Call graph_destroy(const cuGraphExecDestroy_params& call) {
  return {.kind = Kind::graph_destroy, .executable = &call.hGraphExec};
}

template <class Arguments>
Call call_with(Call (*decode)(const Arguments&), const void* arguments) {
  return decode(*static_cast<const Arguments*>(arguments));
}

template <auto Decode>
Call with_arguments(const void* arguments) {
  return call_with(Decode, arguments);
}

template <Kind Only>
Call plain(const void* /*arguments*/) {
  return {Only};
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
      {"cuGraphInstantiate", with_arguments<instantiate>},
      {"cuGraphInstantiateWithFlags", with_arguments<instantiate>},
      {"cuGraphInstantiateWithParams", with_arguments<instantiate>},
      {"cuGraphExecUpdate", with_arguments<update>},
      {"cuGraphExecDestroy", with_arguments<graph_destroy>},
      {"cuStreamBeginCapture", plain<Kind::begin_capture>},
      {"cuStreamBeginCaptureToGraph", plain<Kind::begin_capture>},
      {"cuStreamEndCapture", plain<Kind::end_capture>},
      {"cuCtxSynchronize", plain<Kind::wait>},
      {"cuStreamSynchronize", plain<Kind::wait>},
      {"cuEventSynchronize", plain<Kind::wait>},
      {"cuMemcpyDtoH", plain<Kind::wait>},
      {"cuMemcpy", plain<Kind::wait>},
      {"cuModuleUnload", plain<Kind::teardown>},
      {"cuLibraryUnload", plain<Kind::teardown>},
      {"cuCtxDestroy", plain<Kind::teardown>},
      {"cuDevicePrimaryCtxRelease", plain<Kind::teardown>},
      {"cuDevicePrimaryCtxReset", plain<Kind::teardown>},
  };
  // Suffixes such as _v2 and _ptsz leave alone the arguments that are read here.
  const auto decoder = kDecoders.find(name.substr(0, name.find('_')));
  if (decoder == kDecoders.end()) return {};
  Call call = decoder->second(arguments);
  if (call.stream == nullptr && name.ends_with("_ptsz")) call.stream = CU_STREAM_PER_THREAD;
  return call;
}

std::span<const uint32_t> frequent_queries() {
  static constexpr auto kQueries = std::to_array<uint32_t>({
    CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice,
#if CUDA_VERSION >= 13000
        CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice_v2,
#endif
        CUPTI_DRIVER_TRACE_CBID_cuDeviceGetAttribute, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState,
        CUPTI_DRIVER_TRACE_CBID_cuKernelGetName,
  });
  return kQueries;
}

}  // namespace coalcheck::inject
