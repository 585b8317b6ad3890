// The capture of streams into a graph, and what it forbids. The lock must be held.
#pragma once

#include <thread>

#include "runtime/context.h"

namespace coalcheck::runtime {

struct Capture {
  // Throws a Failure once it has been invalidated.
  CUgraph_st& valid_graph() const;
  // Invalidates it, and throws a Failure.
  [[noreturn]] void fail(CUresult code);
  // Makes the stream's next work depend on these nodes too.
  void join(Stream& stream, const std::vector<CUgraphNode>& nodes);

  std::shared_ptr<CUgraph_st> graph;
  Stream* origin;
  CUstreamCaptureMode mode;
  bool made_graph;  // Or else the program gave it.
  bool is_invalidated = false;
  const uint64_t id = next_id();
  const std::thread::id thread = std::this_thread::get_id();
  std::vector<Stream*> streams;
  std::vector<CUgraphEdgeData> plain_edges;  // For a program that asks for those of a stream's tails.
};

// `graph` is null for a new one.
void begin_capture(Stream& stream, CUstreamCaptureMode mode, CUgraph graph,
                   const std::vector<CUgraphNode>& after);
CUgraph end_capture(Stream& stream);
// For a stream or a context that is being destroyed.
void leave_capture(Stream& stream);
void abandon_captures(const Context& context);

// The calling thread's, as cuThreadExchangeStreamCaptureMode sets it.
CUstreamCaptureMode& thread_capture_mode();
bool is_legacy_stream_unusable(const Context& context);

// Each invalidates the captures that forbid the call, and then throws a Failure.
void forbid_legacy_stream(const Context& context);
void forbid_waiting_for(const Context& context);
// For a call that a graph wouldn't repeat, such as an allocation.
void forbid_unsafe_call();
// As `stream_of`, for work that no graph node stands for.
Stream& uncaptured_stream(CUstream handle);

}  // namespace coalcheck::runtime
