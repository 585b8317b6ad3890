// Streams, their capture, and events.
#include <algorithm>

#include "runtime/capture.h"
#include "runtime/graph.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

// What the host must wait for if it waits for the stream.
Marks work_of(Stream& stream) { return stream.is_legacy() ? earlier_work(stream) : Marks{stream.last}; }

Marks work_of(Event& event) {
  if (const auto capture = event.capture.lock()) capture->fail(CUDA_ERROR_CAPTURED_EVENT);
  require(!event.is_captured);
  return {event.last};
}

template <class T>
void wait_for(T& object) {
  const Marks work = work_of(object);
  forbid_unsafe_call();
  synchronize(*object.context, work);
}

template <class T>
void require_ready(T& object) {
  const Marks work = work_of(object);
  forbid_unsafe_call();
  require(std::ranges::all_of(work, has_passed), CUDA_ERROR_NOT_READY);
  check(object.context->fault);
}

// Whether the flags of a record or a wait make it a node of its own. Both have the same.
bool is_external(const Stream& stream, unsigned flags) {
  require(flags <= CU_EVENT_RECORD_EXTERNAL);
  require(flags == 0 || stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  return flags != 0;
}

CUstreamAttrValue& attribute_of(CUstream stream, CUstreamAttrID id) {
  constexpr std::array kOfStreams = {CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                     CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                     CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                                     CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN};
  require(std::ranges::count(kOfStreams, id) != 0);
  return stream_of(stream).attributes[id];
}

std::vector<CUgraphNode> nodes_of(const Graph& graph, const CUgraphNode* nodes, size_t count) {
  require(nodes != nullptr || count == 0);
  for (const CUgraphNode node : std::span(nodes, count)) graph.own(node);
  return {nodes, nodes + count};
}

}  // namespace

extern "C" {

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return call([&] {
    require(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    *stream = Stream::create(&current_context(), flags);
    (*stream)->attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority = std::clamp(priority, kGreatestPriority, 0);
  });
}
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream) {
  return call([&] {
    leave_capture(checked(stream));
    stream->destroy();
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return call([&] { at(flags) = stream_of(stream).flags; });
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call([&] { at(id) = stream_of(stream).id; });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call([&] { at(context) = stream_of(stream).context; });
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return call([&] {
    set_if_wanted(context, stream_of(stream).context);
    set_if_wanted(green, nullptr);
  });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return call([&] {
    stream_of(stream);
    at(device) = 0;
  });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return call([&] { at(priority) = stream_of(stream).attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority; });
}
CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return call([&] { at(value) = attribute_of(stream, id); });
}
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return call([&] { attribute_of(stream, id) = at(value); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { wait_for(uncaptured_stream(stream)); });
}
CUresult cuStreamQuery(CUstream stream) {
  return call([&] { require_ready(uncaptured_stream(stream)); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return call([&] { begin_capture(stream_of(stream), mode, nullptr, {}); });
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* after,
                                     const CUgraphEdgeData* /*edges*/, size_t count,
                                     CUstreamCaptureMode mode) {
  return call([&] { begin_capture(stream_of(stream), mode, graph, nodes_of(valid(graph), after, count)); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call([&] {
    set_if_wanted(graph, nullptr);
    set_if_wanted(graph, end_capture(stream_of(stream)));
  });
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** tails, const CUgraphEdgeData** edges,
                                   size_t* count) {
  return call([&] {
    const Stream& stream = stream_of(handle);
    require(!stream.is_legacy() || !is_legacy_stream_unusable(*stream.context),
            CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    at(status) = !stream.capture                  ? CU_STREAM_CAPTURE_STATUS_NONE
                 : stream.capture->is_invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                  : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    std::vector<CUgraphEdgeData>& plain = stream.capture->plain_edges;
    plain.resize(std::max(plain.size(), stream.tails.size()));
    set_if_wanted(id, stream.capture->id);
    set_if_wanted(graph, stream.capture->graph.get());
    set_if_wanted(tails, stream.tails.data());
    set_if_wanted(edges, plain.data());
    set_if_wanted(count, stream.tails.size());
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo_v3(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode* nodes,
                                              const CUgraphEdgeData* /*edges*/, size_t count,
                                              unsigned flags) {
  return call([&] {
    Stream& stream = stream_of(handle);
    require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    require(stream.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    const std::vector<CUgraphNode> given = nodes_of(stream.capture->valid_graph(), nodes, count);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream.tails.clear();
    stream.capture->join(stream, given);
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return query([&] { std::swap(thread_capture_mode(), at(mode)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call([&] {
    require(event != nullptr && flags < 2 * CU_EVENT_INTERPROCESS);
    require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
    *event = Event::create(&current_context(), flags);
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call([&] { checked(event).destroy(); });
}
CUresult cuEventSynchronize(CUevent event) {
  return call([&] { wait_for(checked(event)); });
}
CUresult cuEventQuery(CUevent event) {
  return query([&] { require_ready(checked(event)); });
}

// In a capture it only notes the stream's place, unless it is to be a node.
CUresult cuEventRecordWithFlags(CUevent event, CUstream handle, unsigned flags) {
  return call([&] {
    Stream& stream = stream_of(handle);
    require(checked(event).context == stream.context, CUDA_ERROR_INVALID_HANDLE);
    event->is_captured = !is_external(stream, flags) && stream.capture;
    event->capture = event->is_captured ? stream.capture : nullptr;
    if (!event->is_captured) return void(issue(stream, operation_of(record_params(event))));
    stream.capture->valid_graph();
    event->tails = stream.tails;
  });
}
CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return call([&] {
    Stream& stream = stream_of(handle);
    const std::shared_ptr<Capture> capture = checked(event).capture.lock();
    if (!is_external(stream, flags)) {
      if (capture) return capture->join(stream, event->tails);
      require(!event->is_captured);
      if (stream.capture && event->last) stream.capture->fail(CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      if (stream.capture) return;
    }
    issue(stream, operation_of(wait_params(event)));
  });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return call([&] {
    constexpr double kNsInMs = 1e6;
    for (const CUevent event : {start, end}) {
      require(checked(event).capture.expired(), CUDA_ERROR_CAPTURED_EVENT);
      require(work_of(*event).front() && (event->flags & CU_EVENT_DISABLE_TIMING) == 0,
              CUDA_ERROR_INVALID_HANDLE);
    }
    require(has_passed(start->last) && has_passed(end->last), CUDA_ERROR_NOT_READY);
    at(milliseconds) = static_cast<float>((*end->reached_ns - *start->reached_ns) / kNsInMs);
    the_runtime().events_were_timed = true;
  });
}

}  // extern "C"
