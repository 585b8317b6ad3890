// The calls to the CUDA driver that matter here. The runtime API comes down to them.
#pragma once

#include <cuda.h>

#include <span>
#include <string_view>

#include "inject/journal/records.h"

namespace coalcheck::inject {

struct Call {
  enum class Kind {
    other,
    launch,
    graph_launch,
    graph_build,  // Instantiates or updates an executable graph.
    graph_destroy,
    begin_capture,
    end_capture,
    wait,      // The program waits for the GPU.
    teardown,  // A module or a context may go.
  };

  Kind kind = Kind::other;
  CUfunction function = nullptr;  // Or a CUkernel, which the launch calls take as well.
  Shape shape;                    // The block is 1 for calls from before CUDA 4, which don't give it.
  CUstream stream = nullptr;      // With the per-thread default stream spelled out.
  CUgraph graph = nullptr;
  const CUgraphExec* executable = nullptr;  // Points into the call's arguments.

  bool launches() const { return kind == Kind::launch || kind == Kind::graph_launch; }
};

// From the name and the arguments that a callback of CUPTI or of the Sanitizer API gets.
Call decode_call(std::string_view name, const void* arguments);

// Calls that only read the driver's state, and that PyTorch makes dozens of for each launch. Their callbacks
// are worth turning off. CUPTI and the Sanitizer API give a call the same number.
std::span<const uint32_t> frequent_queries();

}  // namespace coalcheck::inject
