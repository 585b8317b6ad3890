// Work, and the streams and graphs that it is issued to.
#pragma once

#include <deque>

#include "runtime/runtime.h"

namespace coalcheck::runtime {

// A launch, a copy or a host function, with its arguments bound. They are checked when the Work is made. It
// is then either run once or kept in a graph.
using Work = std::function<void(Runtime&)>;

}  // namespace coalcheck::runtime

// The runtime's handles point to these.

struct CUgraphNode_st {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  coalcheck::runtime::Work work;
  std::vector<const CUgraphNode_st*> after;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  const CUstream_st* origin = nullptr;  // Set while it is being captured.
};

struct CUstream_st {
  unsigned flags = 0;
  int priority = 0;
  CUgraph_st* capture = nullptr;
};

namespace coalcheck::runtime {

// Also for the default streams. Throws a Failure for one that doesn't exist.
CUstream_st& stream_of(cudaStream_t stream);

// Runs the work that `make` gives, or adds it to the graph that the stream is being captured into.
cudaError_t issue(cudaStream_t stream, cudaGraphNodeType type, const std::function<Work(Runtime&)>& make);

// Each of these throws a Failure if its arguments are wrong.
Work kernel_work(Runtime& runtime, const cudaLaunchConfig_t& config, const void* function, void** arguments);
Work copy_work(Runtime& runtime, const cudaMemcpy3DParms& copy);
Work fill_work(Runtime& runtime, const cudaMemsetParams& fill);

// The copy of `height` rows.
cudaMemcpy3DParms rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width_bytes, size_t height, cudaMemcpyKind kind);

}  // namespace coalcheck::runtime
