// The injected libraries' own use of the CUDA driver.
#pragma once

#include <chrono>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "gpu/driver/driver.h"
#include "inject/common/schedule.h"
#include "inject/journal/records.h"

namespace coalcheck::inject {

struct Cuda {
  const SharedLibrary& library = gpu::driver().library;
  COALCHECK_IMPORT(library, cuCtxGetDevice);
  COALCHECK_IMPORT(library, cuCtxPushCurrent);
  COALCHECK_IMPORT(library, cuCtxPopCurrent);
  COALCHECK_IMPORT(library, cuCtxRecordEvent);
  COALCHECK_IMPORT(library, cuEventQuery);
  COALCHECK_IMPORT(library, cuStreamCreate);
  COALCHECK_IMPORT(library, cuStreamDestroy);
  COALCHECK_IMPORT(library, cuStreamGetFlags);
  COALCHECK_IMPORT(library, cuStreamIsCapturing);
  COALCHECK_IMPORT(library, cuThreadExchangeStreamCaptureMode);
  COALCHECK_IMPORT(library, cuFuncGetModule);
  COALCHECK_IMPORT(library, cuFuncGetName);
  COALCHECK_IMPORT(library, cuFuncGetAttribute);
  COALCHECK_IMPORT(library, cuFuncGetParamInfo);
  COALCHECK_IMPORT(library, cuKernelGetFunction);
  COALCHECK_IMPORT(library, cuGraphGetNodes);
  COALCHECK_IMPORT(library, cuGraphNodeGetType);
  COALCHECK_IMPORT(library, cuGraphKernelNodeGetParams);
  COALCHECK_IMPORT(library, cuGraphChildGraphNodeGetGraph);
  COALCHECK_IMPORT(library, cuMemHostAlloc);
  COALCHECK_IMPORT(library, cuMemcpyDtoHAsync);
  COALCHECK_IMPORT(library, cuMemsetD2D8Async);
  COALCHECK_IMPORT(library, cuStreamWriteValue32);
};

const Cuda& cuda();

// While it lives, the context is current, and this thread's calls can't invalidate a graph capture.
class Borrowed {
 public:
  explicit Borrowed(CUcontext context);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

struct LoadedFunction {
  CUmodule module = nullptr;  // Null if the driver rejects the handle. The program's launch will fail too.
  std::string_view symbol;    // Lives as long as the module.
  Resources resources;        // Without a launch's dynamic shared memory.
  std::vector<uint32_t> argument_bytes;
  std::vector<uint32_t> argument_offsets;  // Where they are packed.
};

// For a CUfunction or a CUkernel, which it loads into the current context.
LoadedFunction describe_function(CUfunction handle);

struct KernelLaunch {
  CUfunction function = nullptr;  // Or a CUkernel, which the driver takes as well.
  Shape shape;
  uint32_t dynamic_shared_bytes = 0;

  // A pointer to each argument, or else the bytes of all. They last as long as the call or the graph.
  const void* const* arguments = nullptr;
  std::span<const std::byte> packed_arguments;
  Dim3 cluster;  // Known only for a launch outside a graph.
};

// `extra` is a launch's list of keys and values.
std::span<const std::byte> packed_in(void** extra);

// From any of the driver's structs that describe a launch.
template <class Parameters>
KernelLaunch kernel_launch(CUfunction function, const Parameters& launch, void** arguments, void** extra) {
  return {function,
          {{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
           {launch.blockDimX, launch.blockDimY, launch.blockDimZ}},
          launch.sharedMemBytes,
          arguments,
          packed_in(extra)};
}

// From either of its structs that describe a kernel node.
template <class Parameters>
KernelLaunch node_launch(const Parameters& node) {
  return kernel_launch(node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern), node,
                       node.kernelParams, node.extra);
}

struct GraphKernels {
  std::vector<KernelLaunch> launches;
  bool complete = true;  // False if the driver hides some nodes, as it does the body of a conditional one.
};

// The kernel nodes of a graph and of its child graphs.
GraphKernels kernels_in(CUgraph graph);

// False if `done` didn't come true in time. Nothing here waits for the GPU without a limit: a running kernel
// may itself be waiting for the program's next call.
template <class Condition>
bool poll(Clock::duration patience, Condition done) {
  using namespace std::chrono_literals;
  const Clock::time_point start = Clock::now();
  while (!done()) {
    const Clock::duration waited = Clock::now() - start;
    if (waited > patience) return false;
    if (waited > 1ms) std::this_thread::sleep_for(50us);
  }
  return true;
}

}  // namespace coalcheck::inject
