// A CUDA driver call, decoded as far as profiling needs. Runtime API calls arrive as driver calls too.
#pragma once

#include <cuda.h>

#include <span>
#include <string_view>

#include "inject/common/driver_api.h"

namespace coalcheck::inject {

struct Call {
  enum class Kind {
    other,
    launch,
    graph_launch,
    graph_instantiate,
    graph_update,  // Gives all nodes of an executable graph new parameters.
    graph_edit,    // Changes one of its nodes.
    graph_destroy,
    begin_capture,
    end_capture,
    wait,         // The program waits for the GPU.
    unload,       // Of a module or a library.
    end_context,  // Destroys a context, or may do so, as releasing a primary context does.
  };

  // Whether the call waits for its stream's kernels while holding the driver's lock, which keeps every other
  // thread out of the context. Calls that only synchronize don't hold that lock.
  enum class Blocks { no, perhaps, surely };

  Kind kind = Kind::other;
  KernelLaunch kernel;                      // Of a launch, or of the kernel node that is edited.
  CUstream stream = nullptr;                // With the per-thread default stream spelled out.
  CUgraph graph = nullptr;                  // The graph that `executable` is built or updated from.
  const CUgraphExec* executable = nullptr;  // Points into the call's arguments.
  bool for_device_launch = false;           // The graph is instantiated for kernels to launch.
  Blocks blocks = Blocks::no;
  // The destination of an asynchronous copy to the host. The copy doesn't block if that memory is pinned.
  const void* host_target = nullptr;

  bool launches() const { return kind == Kind::launch || kind == Kind::graph_launch; }

  bool tears_down() const { return kind == Kind::unload || kind == Kind::end_context; }

  // Whether the driver fixes the launch settings of `executable`'s nodes in this call. See trace/graphs.h.
  bool prepares_graph() const {
    return kind == Kind::graph_instantiate || kind == Kind::graph_update || kind == Kind::graph_edit;
  }
};

// From the name and the arguments that a callback of CUPTI or of the Sanitizer API gets.
Call decode_call(std::string_view name, const void* arguments);

// The ids of calls that neither launch nor load a kernel, and that PyTorch makes dozens of times per launch.
// Their callbacks are turned off for speed. CUPTI and the Sanitizer API use the same ids.
std::span<const uint32_t> frequent_queries();

}  // namespace coalcheck::inject
