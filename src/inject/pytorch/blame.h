// Tells which line of Python a launch comes from. With PyTorch it also follows the operators.
//
// That costs microseconds for each operator, which would slow a step of small kernels. So Blame is "awake",
// and follows operators, only while launches are new or not yet timed. It sleeps after about a step with no
// such launch, and the ledger then assumes that each kernel is launched by the same lines as before.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

#include "inject/pytorch/callers.h"
#include "inject/pytorch/invocations.h"

namespace coalcheck::pytorch {

// Decides when Blame goes to sleep. Not thread-safe.
class Drowsiness {
 public:
  enum class Launch {
    known,
    needed,  // It had to be counted or timed.
    novel,   // It is the first from its caller.
  };

  // Returns whether to sleep after this launch. `in_pass` says that it is part of a model's forward or
  // backward pass, where a long run of identical layers is often followed by something new.
  bool after(Launch launch, bool in_pass);

  // How many launches it takes, at least, to fall asleep again.
  uint64_t patience() const { return patience_; }

 private:
  uint64_t since_waking_ = 0;
  uint64_t since_novel_ = 0;
  uint64_t since_needed_ = 0;
  uint64_t patience_ = 128;  // Grows to the most launches after waking that it took to see a new caller.
};

class Blame {
 public:
  struct Listener {
    std::function<void(std::string_view)> on_problem;
    std::function<void(const Interpreter&)> on_interpreter;
    // Hears of each operator that Python calls. It returns a flag to set if the backward pass then runs
    // through the operator, or null once it wants no more.
    std::function<uint32_t*(const Call&, const Invocation&)> on_invocation;
  };

  // The process's only instance, which starts awake and is never destroyed. Null in a process without Python
  // or PyTorch. Call it again to notice a PyTorch that was loaded since. Throws CannotMeasure, once, if that
  // version of PyTorch lacks a function that is needed.
  static Blame* attach(const Listener& listener, DeviceType device = DeviceType::cuda);

  struct Sighting {
    const Caller* caller = nullptr;
    bool resized = false;  // Its operands' sizes are not quite those that the caller first had.
    // Its operator or its forward pass may have begun before waking, so that the caller is incomplete.
    bool doubtful = false;
  };
  // Finds the caller of this thread's current launch: only its frames, while asleep. Takes Python's GIL.
  Sighting sight();

  bool is_awake() const { return awake_; }
  void wake() { set_awake(true); }
  void sleep() { set_awake(false); }
  // Wakes, and forgets having slept. Call when no operator is running.
  void start_afresh();

  // After each launch while it is awake.
  void launched(Drowsiness::Launch launch, bool in_pass);
  uint64_t patience() const { return patience_; }

 private:
  // The call that made an autograd node.
  struct Link {
    uint64_t thread = 0;
    uint64_t sequence = 0;
    const Call* call = nullptr;
    uint32_t* is_differentiated = nullptr;
  };

  explicit Blame(Listener listener);
  void follow_operators(DeviceType device);

  static State on_start(const Record& record) noexcept;
  static void on_end(const Record& record, void* state) noexcept;
  bool trusts(const Record& record);
  void start(const Record& record);
  void end(const Record& record);
  const Call* place_here();
  bool is_doubtful(const Call* place) const;

  uint32_t* announce_invocation();
  void link(const Link& link);
  const Call* linked_to(const Record& node);
  void set_awake(bool awake);

  enum class Layout { unchecked, known, unknown };

  const Listener listener_;
  Callers callers_;
  std::atomic<Layout> layout_ = Layout::unchecked;
  std::atomic<bool> awake_ = true;
  std::atomic<bool> has_slept_ = false;
  std::atomic<uint64_t> patience_ = Drowsiness().patience();
  std::mutex mutex_;
  std::vector<Link> links_;  // A ring, in which the latest replace the oldest.
  Drowsiness drowsiness_;
  std::optional<LibTorch> torch_;
  std::optional<Invocations> invocations_;
  std::atomic<bool> follows_operators_ = false;  // Set once those two are.
  std::atomic<bool> wants_invocations_ = true;
  std::atomic_flag told_interpreter_;
};

}  // namespace coalcheck::pytorch
