#include "runtime/capture.h"

#include <algorithm>
#include <set>

#include "runtime/graph.h"
#include "support/lists.h"

namespace coalcheck::runtime {
namespace {

std::vector<std::shared_ptr<Capture>> captures;

void forbid_where(const std::function<bool(const Capture&)>& forbids, CUresult code) {
  bool is_forbidden = false;
  for (const std::shared_ptr<Capture>& capture : captures) {
    if (forbids(*capture)) is_forbidden = capture->is_invalidated = true;
  }
  require(!is_forbidden, code);
}

bool blocks_legacy_stream(const Capture& capture, const Context& context) {
  return std::ranges::any_of(
      capture.streams, [&](const Stream* stream) { return stream->context == &context && stream->blocks(); });
}

// Whether the origin has waited for the work of all other streams.
bool is_joined(const Capture& capture) {
  std::set<CUgraphNode> reached;
  for (std::vector<CUgraphNode> next = capture.origin->tails; !next.empty();) {
    const CUgraphNode node = next.back();
    next.pop_back();
    if (reached.insert(node).second && Node::is_valid(node)) {
      next.insert(next.end(), node->after.begin(), node->after.end());
    }
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return std::ranges::all_of(stream->tails, [&](CUgraphNode node) { return reached.contains(node); });
  });
}

void finish(const std::shared_ptr<Capture>& capture) {
  for (Stream* stream : capture->streams) {
    stream->capture = nullptr;
    stream->tails.clear();
  }
  capture->graph->is_being_captured = false;
  if (capture->is_invalidated && capture->made_graph) capture->graph->destroy();
  std::erase(captures, capture);
}

}  // namespace

Graph& Capture::valid_graph() const {
  require(!is_invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  return *graph;
}

void Capture::fail(CUresult code) {
  is_invalidated = true;
  throw Failure{code};
}

void Capture::join(Stream& stream, const std::vector<CUgraphNode>& nodes) {
  if (stream.is_legacy()) fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream.capture && stream.capture.get() != this) {
    stream.capture->is_invalidated = true;
    fail(CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  if (!stream.capture) streams.push_back(&stream);
  stream.capture = origin->capture;
  add_each_new(stream.tails, nodes);
}

void begin_capture(Stream& stream, CUstreamCaptureMode mode, CUgraph graph,
                   const std::vector<CUgraphNode>& after) {
  require(static_cast<unsigned>(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED);
  require(!stream.is_legacy(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  Graph& target = graph != nullptr ? *graph : *Graph::create();
  target.is_being_captured = true;
  stream.capture = captures.emplace_back(
      std::make_shared<Capture>(Capture{target.shared_from_this(), &stream, mode, graph == nullptr}));
  stream.capture->streams = {&stream};
  stream.tails = after;
}

CUgraph end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  if (capture->origin != &stream) capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  const bool is_on_wrong_thread =
      capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != std::this_thread::get_id();
  const CUresult result = is_on_wrong_thread        ? CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
                          : capture->is_invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                          : !is_joined(*capture)    ? CUDA_ERROR_STREAM_CAPTURE_UNJOINED
                                                    : CUDA_SUCCESS;
  capture->is_invalidated = result != CUDA_SUCCESS;
  finish(capture);
  check(result);
  return capture->graph.get();
}

void leave_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  if (!capture) return;
  if (capture->origin == &stream) {
    capture->is_invalidated = true;
    return finish(capture);
  }
  std::erase(capture->streams, &stream);
  stream.capture = nullptr;
}

void abandon_captures(const Context& context) {
  for (Stream* stream : Stream::all()) {
    if (stream->context == &context) leave_capture(*stream);
  }
}

CUstreamCaptureMode& thread_capture_mode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

bool is_legacy_stream_unusable(const Context& context) {
  return std::ranges::any_of(captures,
                             [&](const auto& capture) { return blocks_legacy_stream(*capture, context); });
}

void forbid_legacy_stream(const Context& context) {
  forbid_where([&](const Capture& capture) { return blocks_legacy_stream(capture, context); },
               CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

void forbid_waiting_for(const Context& context) {
  forbid_where([&](const Capture& capture) { return capture.origin->context == &context; },
               CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

Stream& uncaptured_stream(CUstream handle) {
  Stream& stream = stream_of(handle);
  if (stream.capture) stream.capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  return stream;
}

void forbid_unsafe_call() {
  const CUstreamCaptureMode own = thread_capture_mode();
  if (own == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  const auto forbids = [&](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL && own == CU_STREAM_CAPTURE_MODE_GLOBAL;
  };
  forbid_where(forbids, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

}  // namespace coalcheck::runtime
