// What the stand-in for CUDA has once for each process: the one GPU, its work, and the report on it.
//
// `driver/` has the driver's functions, and `api/` has the runtime's, which are built on those.
#pragma once

#include <optional>

#include "pipeline/session/session.h"
#include "runtime/console.h"
#include "runtime/queue.h"
#include "runtime/read_backs.h"

namespace coalcheck::runtime {

class Runtime {
 public:
  Runtime();

  // Whether this process is a fork of one in which CUDA had started.
  static bool was_forked();

  // Leaves the report on all launches so far where coalcheck collects it.
  void save();
  // The same, now or soon. A program may crash or be killed, but saving must take only a small part of its
  // time. `is_urgent` is for a new result.
  void save_soon(bool is_urgent);
  // Ends the process with exit code 3. `reason` becomes coalcheck's error message.
  [[noreturn]] void refuse(const std::string& reason);
  // The same, but the program goes on to its end.
  void refuse_later(const std::string& reason);
  [[noreturn]] void end(int status);

  const inject::Options options;
  Console console;
  Queue queue;
  pipeline::Session session;
  std::optional<ReadBacks> read_backs;  // Only for `compare`.
  double now_ns = 0;                    // The estimated time of all work so far.
  bool events_were_timed = false;

 private:
  using Clock = std::chrono::steady_clock;

  // Also distinguishes this process from an earlier one with the same pid, as before an exec.
  const Clock::time_point started_ = Clock::now();
  Clock::duration spent_saving_{};
  bool has_unsaved_launches_ = false;
  std::optional<std::string> refusal_;
};

// Made on first use. The lock must be held.
Runtime& the_runtime();
inline const timing::GpuModel& the_gpu() { return the_runtime().session.gpu; }
inline simulate::Device& the_device() { return the_runtime().session.device; }

// Call once the process has kernels or calls CUDA. A CI gate then fails unless the process ends normally.
void announce_process();

}  // namespace coalcheck::runtime
