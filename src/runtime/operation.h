// What a stream or a graph's node can do: a launch, a copy and so on. The lock must be held.
//
// Every way to issue work, to add a node or to change one comes down to the driver's CUgraphNodeParams. So
// each kind of work is checked and run in one place.
#pragma once

#include <string>

#include "runtime/context.h"

namespace coalcheck::runtime {

// Where work is issued from.
struct Origin {
  Context* context;
  std::string nvtx_range;
};

struct Operation {
  // Adds its tasks to the queue, and returns the last. It may be called any number of times.
  std::function<Mark(const Origin&, Marks after)> submit;
  CUgraphNodeParams params{.type = CU_GRAPH_NODE_TYPE_EMPTY};
  std::shared_ptr<void> kept;  // What `params` points to.
};

inline constexpr auto kNoNodeType = static_cast<CUgraphNodeType>(15);

// Throws a Failure if the parameters are wrong.
Operation operation_of(const CUgraphNodeParams& params, const LaunchAttributes& attributes = {});

// For the kinds that have files of their own.
Operation kernel_operation(CUgraphNodeParams params, const LaunchAttributes& attributes);
Operation copy_operation(const CUgraphNodeParams& params);
Operation fill_operation(const CUgraphNodeParams& params);

// A single task. It does nothing once its context has faulted, and a Failure in it is such a fault.
Operation single_task(const CUgraphNodeParams& params, bool needs_thread,
                      std::function<void(const Origin&)> work);

CUgraphNodeParams node_params(const CUDA_KERNEL_NODE_PARAMS& kernel);
CUgraphNodeParams node_params(const CUDA_MEMCPY3D& copy);
CUgraphNodeParams node_params(const CUDA_MEMSET_NODE_PARAMS& fill);
CUgraphNodeParams node_params(const CUDA_HOST_NODE_PARAMS& host);
CUgraphNodeParams node_params(CUgraph child);
CUgraphNodeParams record_params(CUevent event);
CUgraphNodeParams wait_params(CUevent event);
CUgraphNodeParams allocation_params(size_t size_bytes);
CUgraphNodeParams free_params(CUdeviceptr address);

// What work that is issued to the stream must wait for. Throws a Failure if a capture forbids its use.
Marks earlier_work(Stream& stream);

// Runs it, or adds it to the graph that the stream is being captured into. Returns null in that case.
Mark issue(Stream& stream, const Operation& operation, const LaunchAttributes& attributes = {});

}  // namespace coalcheck::runtime
