#include "runtime/operation.h"

#include "inject/common/nvtx.h"
#include "runtime/capture.h"
#include "runtime/graph.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"

namespace coalcheck::runtime {
namespace {

Mark join(const Origin& /*origin*/, const Marks& after) { return the_runtime().queue.add({}, false, after); }

Operation host_operation(const CUgraphNodeParams& params) {
  require(params.host.fn != nullptr);
  return single_task(params, true, [host = params.host](const Origin&) {
    the_runtime().console.flush();
    the_runtime().queue.call_program([&] { host.fn(host.userData); });
  });
}

Operation record_operation(const CUgraphNodeParams& params) {
  const auto record = [event = valid(params.eventRecord.event).shared_from_this()](const Origin&,
                                                                                   const Marks& after) {
    event->is_captured = false;
    event->reached_ns = std::make_shared<double>();
    return event->last = the_runtime().queue.add([ns = event->reached_ns] { *ns = the_runtime().now_ns; },
                                                 false, after);
  };
  return {record, params};
}

Operation wait_operation(const CUgraphNodeParams& params) {
  const auto wait = [event = valid(params.eventWait.event).shared_from_this()](const Origin& origin,
                                                                               Marks after) {
    after.push_back(event->last);
    return join(origin, after);
  };
  return {wait, params};
}

// The node has a copy of the graph, which the program may go on to change.
Operation child_operation(CUgraphNodeParams params) {
  const auto child = std::make_shared<Graph>();
  child->copy(valid(params.graph.graph));
  params.graph.graph = child.get();
  return {
      [plan = Plan(*child)](const Origin& origin, const Marks& after) { return plan.submit(origin, after); },
      params, child};
}

// Each launch of the graph gets the same address again.
Operation allocation_operation(CUgraphNodeParams params) {
  require(params.alloc.bytesize != 0 && params.alloc.poolProps.allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
          params.alloc.poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  const auto allocation = std::make_shared<Allocation>(Allocation::Kind::pooled, params.alloc.bytesize);
  allocation->pool = graph_pool().shared_from_this();
  params.alloc.dptr = allocation->address;
  params.alloc.accessDescs = nullptr;
  params.alloc.accessDescCount = 0;
  const auto allocate = [allocation](const Origin& origin, const Marks& after) {
    allocation->take();
    return join(origin, after);
  };
  return {allocate, params, allocation};
}

// The addresses stay valid for the work before it.
Operation free_operation(const CUgraphNodeParams& params) {
  const std::shared_ptr<Allocation> allocation = allocation_from(params.free.dptr).shared_from_this();
  const auto free = [allocation](const Origin&, const Marks& after) {
    allocation->free();
    return the_runtime().queue.add([allocation] {}, false, after);
  };
  return {free, params, allocation};
}

}  // namespace

Operation operation_of(const CUgraphNodeParams& params, const LaunchAttributes& attributes) {
  switch (params.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_operation(params, attributes);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy_operation(params);
    case CU_GRAPH_NODE_TYPE_MEMSET: return fill_operation(params);
    case CU_GRAPH_NODE_TYPE_HOST: return host_operation(params);
    case CU_GRAPH_NODE_TYPE_GRAPH: return child_operation(params);
    case CU_GRAPH_NODE_TYPE_EMPTY: return {join};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return wait_operation(params);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return record_operation(params);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return allocation_operation(params);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return free_operation(params);
    default: break;
  }
  require(params.type < kNoNodeType);
  throw CannotMeasure("it makes a graph node of type {}, which the stand-in for CUDA doesn't cover",
                      static_cast<int>(params.type));
}

Operation single_task(const CUgraphNodeParams& params, bool needs_thread,
                      std::function<void(const Origin&)> work) {
  const auto shared = std::make_shared<decltype(work)>(std::move(work));
  const auto submit = [=](const Origin& origin, const Marks& after) {
    const auto run = [=] {
      try {
        if (origin.context->fault == CUDA_SUCCESS) (*shared)(origin);
      } catch (const Failure&) {
        origin.context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;  // Its memory was freed meanwhile.
      } catch (const std::exception& error) {
        the_runtime().refuse(error.what());
      }
    };
    return the_runtime().queue.add(run, needs_thread, after);
  };
  return {submit, params};
}

CUgraphNodeParams node_params(const CUDA_KERNEL_NODE_PARAMS& kernel) {
  return {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = leading<CUDA_KERNEL_NODE_PARAMS_v3>(kernel)};
}

CUgraphNodeParams node_params(const CUDA_MEMCPY3D& copy) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy = {.copyParams = copy}};
}

CUgraphNodeParams node_params(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMSET, .memset = leading<CUDA_MEMSET_NODE_PARAMS_v2>(fill)};
}

CUgraphNodeParams node_params(const CUDA_HOST_NODE_PARAMS& host) {
  return {.type = CU_GRAPH_NODE_TYPE_HOST, .host = {host.fn, host.userData}};
}

CUgraphNodeParams node_params(CUgraph child) { return {.type = CU_GRAPH_NODE_TYPE_GRAPH, .graph = {child}}; }

CUgraphNodeParams record_params(CUevent event) {
  return {.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord = {event}};
}

CUgraphNodeParams wait_params(CUevent event) {
  return {.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT, .eventWait = {event}};
}

CUgraphNodeParams allocation_params(size_t size_bytes) {
  const CUmemPoolProps on_device{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  return {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .alloc = {.poolProps = on_device, .bytesize = size_bytes}};
}

CUgraphNodeParams free_params(CUdeviceptr address) {
  return {.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .free = {address}};
}

Marks earlier_work(Stream& stream) {
  if (stream.is_legacy()) {
    forbid_legacy_stream(*stream.context);
    return stream.context->pending(true);
  }
  return {stream.last, stream.blocks() ? stream.context->legacy_stream.last : nullptr};
}

Mark issue(Stream& stream, const Operation& operation, const LaunchAttributes& attributes) {
  if (stream.capture) {
    stream.tails = {&stream.capture->valid_graph().add(operation, stream.tails, attributes)};
    return nullptr;
  }
  Context& context = *stream.context;
  const uint64_t id = stream.id;  // Another thread may destroy the stream while this one waits.
  Mark mark = operation.submit({&context, std::string(inject::current_range())}, earlier_work(stream));
  context.busy[id] = {stream.last = mark, stream.blocks()};
  the_runtime().queue.settle(mark);
  if (const auto own = context.busy.find(id); own != context.busy.end() && has_passed(own->second.last)) {
    context.busy.erase(own);
  }
  return mark;
}

}  // namespace coalcheck::runtime
