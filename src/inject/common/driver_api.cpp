#include "inject/common/driver_api.h"

namespace coalcheck::inject {
namespace {

using gpu::check;

// False if the driver refuses to list some nodes.
bool add_kernels(CUgraph graph, std::vector<KernelLaunch>& launches) {
  size_t count = 0;
  if (cuda().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS) return false;
  std::vector<CUgraphNode> nodes(count);
  if (count > 0 && cuda().cuGraphGetNodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return false;
  bool complete = true;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    if (cuda().cuGraphNodeGetType(node, &type) != CUDA_SUCCESS || type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
      complete = false;
    } else if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      CUDA_KERNEL_NODE_PARAMS parameters{};
      const bool known = cuda().cuGraphKernelNodeGetParams(node, &parameters) == CUDA_SUCCESS;
      if (known) launches.push_back(node_launch(parameters));
      complete &= known;
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      complete &=
          cuda().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS && add_kernels(child, launches);
    }
  }
  return complete;
}

// Instrumenting a kernel doesn't change what the driver answers here.
Resources resources_of(CUfunction function) {
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    cuda().cuFuncGetAttribute(&value, which, function);
    return static_cast<uint32_t>(value);
  };
  return {attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)};
}

// The driver tells how many there are only by refusing the one after the last.
void describe_arguments(CUfunction function, LoadedFunction& loaded) {
  std::vector<uint32_t>& sizes = loaded.argument_bytes;
  size_t offset = 0;
  size_t size_bytes = 0;
  while (cuda().cuFuncGetParamInfo(function, sizes.size(), &offset, &size_bytes) == CUDA_SUCCESS) {
    sizes.push_back(size_bytes);
    loaded.argument_offsets.push_back(offset);
  }
}

}  // namespace

const Cuda& cuda() {
  static const Cuda kCuda;
  return kCuda;
}

Borrowed::Borrowed(CUcontext context) {
  check(cuda().cuCtxPushCurrent(context), "enter a context");
  cuda().cuThreadExchangeStreamCaptureMode(&mode_);
}

Borrowed::~Borrowed() {
  cuda().cuThreadExchangeStreamCaptureMode(&mode_);
  CUcontext left = nullptr;
  cuda().cuCtxPopCurrent(&left);
}

LoadedFunction describe_function(CUfunction handle) {
  CUmodule module = nullptr;
  const char* symbol = nullptr;
  const auto describe = [&] {
    return cuda().cuFuncGetModule(&module, handle) == CUDA_SUCCESS &&
           cuda().cuFuncGetName(&symbol, handle) == CUDA_SUCCESS;
  };
  if (handle == nullptr) return {};
  const auto load = [&] {
    return cuda().cuKernelGetFunction(&handle, reinterpret_cast<CUkernel>(handle)) == CUDA_SUCCESS;
  };
  if (!describe() && !(load() && describe())) return {};
  LoadedFunction loaded{module, symbol, resources_of(handle)};
  describe_arguments(handle, loaded);
  return loaded;
}

std::span<const std::byte> packed_in(void** extra) {
  const std::byte* start = nullptr;
  const size_t* size_bytes = nullptr;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) start = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size_bytes = static_cast<const size_t*>(extra[1]);
  }
  return {start, start != nullptr && size_bytes != nullptr ? *size_bytes : 0};
}

GraphKernels kernels_in(CUgraph graph) {
  GraphKernels kernels;
  kernels.complete = add_kernels(graph, kernels.launches);
  return kernels;
}

}  // namespace coalcheck::inject
