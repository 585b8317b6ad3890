// Contexts, and their streams and events. The lock must be held.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <thread>

#include "runtime/handle.h"
#include "runtime/queue.h"
#include "simulate/launch_limits.h"

namespace coalcheck::runtime {

struct Capture;

// Of a launch, a kernel node or a stream.
using LaunchAttributes = std::map<CUlaunchAttributeID, CUlaunchAttributeValue>;

inline constexpr int kGreatestPriority = -5;

}  // namespace coalcheck::runtime

struct CUstream_st : coalcheck::runtime::Handle<CUstream_st> {
  explicit CUstream_st(CUcontext owner, unsigned its_flags = 0) : context(owner), flags(its_flags) {}

  bool is_legacy() const;
  // Whether it takes turns with the legacy stream.
  bool blocks() const { return (flags & CU_STREAM_NON_BLOCKING) == 0; }

  CUcontext const context;
  const unsigned flags;
  coalcheck::runtime::LaunchAttributes attributes;
  coalcheck::runtime::Mark last;
  std::shared_ptr<coalcheck::runtime::Capture> capture;
  std::vector<CUgraphNode> tails;  // In a capture, the nodes that the next one will depend on.
};

struct CUevent_st : coalcheck::runtime::Handle<CUevent_st> {
  CUevent_st(CUcontext owner, unsigned its_flags) : context(owner), flags(its_flags) {}

  CUcontext const context;
  const unsigned flags;
  coalcheck::runtime::Mark last;       // Null until it is recorded outside a capture.
  std::shared_ptr<double> reached_ns;  // Valid once `last` has passed.
  bool is_captured = false;  // Whether it was last recorded in a capture. It is then of no use outside that.
  // While that capture lasts, the capture and the nodes that the event stands for.
  std::weak_ptr<coalcheck::runtime::Capture> capture;
  std::vector<CUgraphNode> tails;
};

// None is ever freed, as a destroyed one may still be current on some thread.
struct CUctx_st : coalcheck::runtime::Handle<CUctx_st> {
  struct Settings {
    unsigned flags = 0;
    CUfunc_cache cache = CU_FUNC_CACHE_PREFER_NONE;
    // By CUlimit: the stack, printf's buffer, the heap, two for launches from a kernel, and two for L2.
    std::array<size_t, 7> limits = {1024, 8448 << 10, coalcheck::simulate::kUsualHeapBytes, 2, 2048, 64, 0};
  };
  // The last work of a stream, while that may be pending.
  struct Busy {
    coalcheck::runtime::Mark last;
    bool blocks = false;
  };

  // What it has yet to run: in all streams, or only in those that block.
  coalcheck::runtime::Marks pending(bool only_blocking = false);
  // Waits for its work, and destroys all that belongs to it.
  void clear();

  bool is_active = false;
  CUresult fault = CUDA_SUCCESS;  // Once a kernel has faulted, every call returns this.
  Settings settings;
  CUstream_st legacy_stream{this};
  std::map<std::thread::id, CUstream_st> thread_streams;
  std::map<uint64_t, Busy> busy;  // By the stream's id.
};

namespace coalcheck::runtime {

using Context = CUctx_st;
using Stream = CUstream_st;
using Event = CUevent_st;

Context& primary_context();
// The calling thread's. The last is current.
std::vector<Context*>& context_stack();

// These throw a Failure if there is no such thing. A null context is the current one.
Context& current_context();
Context& context_of(CUcontext handle);
Stream& stream_of(CUstream handle);

// Waits for the marks, prints what kernels have printed, and throws a Failure if one has faulted.
void synchronize(const Context& context, const Marks& marks);

// While one lives, a null stream is the thread's own and not the legacy one, as under
// --default-stream per-thread.
class PerThreadDefault {
 public:
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  ~PerThreadDefault();
};

}  // namespace coalcheck::runtime
