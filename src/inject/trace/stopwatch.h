// Times launches of a program's kernels, between two events in their own stream. The host never waits for
// one.
//
// On an idle GPU the first event would pass at once, and the time would include the host's work on the
// launch, which takes longer than many kernels do. So a kernel of one thread first holds the stream back
// until the launch and both events are queued. It gives up after a millisecond, so that it cannot hang a
// program, and the launch then has no time.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "inject/common/driver_api.h"
#include "inject/common/ledger.h"

namespace coalcheck::inject {

// Belongs to one context, whose end frees all that this holds in the driver. Any thread may call.
class Stopwatch {
 public:
  // In pinned memory, where the host and the holding kernel both see it.
  struct Signals {
    uint32_t go;
    uint32_t gave_up;
  };

  // What it takes to time one launch.
  struct Lap {
    Signals* signals = nullptr;
    CUevent start = nullptr;
    CUevent stop = nullptr;
    const Ledger::Group* group = nullptr;  // Null if the time will be of no use.
  };

  // The context must be current and idle, as loading a kernel may wait for those that are running.
  explicit Stopwatch(CUcontext context);

  // Just before a launch. Nothing if too many laps are under way, or if the driver refuses the stream.
  std::optional<Lap> start(CUstream stream);

  // Just after the launch, even if it failed.
  void stop(Lap lap, CUstream stream);

  // Books the times of the launches that have ended, and returns how many those are. Asking the driver takes
  // microseconds, so unless `now` is set, it isn't asked more than once a millisecond.
  int collect(Ledger& ledger, bool now);

 private:
  CUcontext context_;
  CUfunction hold_ = nullptr;
  std::mutex mutex_;
  std::vector<Lap> free_;
  std::list<Lap> under_way_;
  Clock::time_point last_asked_;
};

// The stopwatch of each context that has one. Any thread may call.
class Stopwatches {
 public:
  // Makes one as Stopwatch's constructor does, unless that has been tried before.
  void prepare(CUcontext context);
  std::shared_ptr<Stopwatch> find(CUcontext context) const;
  void forget(CUcontext context);

 private:
  mutable std::mutex mutex_;
  std::map<CUcontext, std::shared_ptr<Stopwatch>> by_context_;
};

}  // namespace coalcheck::inject
