// The base of Tracer and Counter. Around each of a program's driver calls, it works out which kernels the
// call will launch, passes the context's Gate, and keeps our own failures from reaching the program.
//
// Callbacks come from any thread, some with the driver's locks held. So no lock in src/inject that a callback
// takes is ever held during a call to CUDA, but for the gate.
#pragma once

#include <unistd.h>

#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "inject/common/planner.h"

namespace coalcheck::inject {

class Watcher {
 public:
  Watcher(const Options& options, bool samples_blocks)
      : options_(options), ledger_(options, samples_blocks), planner_(ledger_, options.selection) {}
  virtual ~Watcher() = default;

  // Starts to follow the process. If that fails, the process counts as unfinished.
  void begin();

  // Saves the last counts, as the process exits.
  void finish();

  // For `coalcheck.profile()` blocks. `restart` forgets all launches so far, and without a selection ignores
  // later ones too. `catch_up` waits until the journal has the results of every launch.
  void restart(const std::optional<Selection>& selection);
  void catch_up();

  template <class Work>
  void guarded(Work work) noexcept {
    try {
      work();
    } catch (const std::exception& failure) {
      ledger_.add_problem(failure.what());
    }
  }

 protected:
  // Subscribes to CUDA's callbacks.
  virtual void start() = 0;

  // Subclasses call both from their callbacks, for every driver call. Our own nested calls are ignored.
  void on_entry(CUcontext context, const char* name, const void* arguments) noexcept;
  void on_return(CUresult result) noexcept;

  void on_module_gone() { planner_.forget_functions(); }
  void on_context_gone(CUcontext context);

  // Runs `work` in each context for which `wanted` holds, once that context is idle. Returns false if it
  // timed out in any. Don't call between on_entry and on_return.
  bool when_idle(const std::function<bool(CUcontext)>& wanted, const std::function<void(CUcontext)>& work);

  // The program's call that this thread is in, if it has a context.
  static Visit* current_visit();

  // Call on a thread of ours, so that its driver calls aren't taken for the program's.
  static void ignore_this_thread();

  // Whether the call launches a kernel for the first time, which may have to be loaded.
  bool may_load_kernel(const Visit& visit);

  // A call for which this returns true gets no visit, and only `passed` follows.
  virtual bool lets_pass(CUcontext /*context*/, const Call& /*call*/) { return false; }
  virtual void passed(CUresult /*result*/) {}

  // Called first, before the call's launches are planned.
  virtual void arriving(const Visit& /*visit*/) {}

  virtual std::unique_ptr<Visit> new_visit() { return std::make_unique<Visit>(); }

  // Each call passes through these four, in this order. Only `before` and `after` are outside the gate, and
  // may close it. Between them no other thread changes how code is instrumented. `returned` must set the
  // outcome of each of the visit's launches: `made`, `counted` and so on.
  virtual void before(Visit& visit) = 0;
  virtual void entered(Visit& /*visit*/) {}
  virtual void returned(Visit& visit, bool succeeded) = 0;
  virtual void after(Visit& visit) = 0;

  // Called last, with all of the visit's times.
  virtual void left(const Visit& visit) { planner_.note_times(visit); }

  virtual void at_exit() = 0;
  virtual void read_all(CUcontext /*idle*/) {}  // For catch_up.

  const Options& options() const { return options_; }
  Ledger& ledger() { return ledger_; }
  Planner& planner() { return planner_; }
  bool is_active() const { return planner_.is_active(); }

 private:
  std::shared_ptr<Gate> gate_of(CUcontext context);

  Options options_;
  Ledger ledger_;
  Planner planner_;
  pid_t process_ = getpid();
  bool started_ = false;
  std::mutex mutex_;
  std::map<CUcontext, std::shared_ptr<Gate>> gates_;
};

}  // namespace coalcheck::inject
