// The calls to the CUDA driver that matter here. The runtime API comes down to them.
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
    end_context,  // Or it may end.
  };

  // Whether it waits for the kernels in its stream with the driver's lock held, which keeps every other
  // thread out of the context. The calls that only synchronize don't hold it.
  enum class Blocks { no, perhaps, surely };

  Kind kind = Kind::other;
  KernelLaunch kernel;                      // Of a launch, or of the kernel node that is edited.
  CUstream stream = nullptr;                // With the per-thread default stream spelled out.
  CUgraph graph = nullptr;                  // From which nodes of `executable` are taken.
  const CUgraphExec* executable = nullptr;  // Points into the call's arguments.
  bool for_device_launch = false;           // The graph is instantiated for kernels to launch.
  Blocks blocks = Blocks::no;
  // Of an asynchronous copy, which doesn't block if that memory is pinned.
  const void* host_target = nullptr;

  bool launches() const { return kind == Kind::launch || kind == Kind::graph_launch; }

  bool tears_down() const { return kind == Kind::unload || kind == Kind::end_context; }

  // Whether the driver works out how nodes of `executable` will be launched.
  bool prepares_graph() const {
    return kind == Kind::graph_instantiate || kind == Kind::graph_update || kind == Kind::graph_edit;
  }
};

// From the name and the arguments that a callback of CUPTI or of the Sanitizer API gets.
Call decode_call(std::string_view name, const void* arguments);

// Calls that neither start nor load a kernel of the program's, and that PyTorch makes dozens of for each
// launch. Their callbacks are worth turning off. CUPTI and the Sanitizer API give a call the same number.
std::span<const uint32_t> frequent_queries();

}  // namespace coalcheck::inject
