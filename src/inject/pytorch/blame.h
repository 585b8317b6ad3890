// Follows PyTorch's operators, to tell which line of Python a launch comes from.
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
#include "inject/pytorch/libtorch.h"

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
  using OnProblem = std::function<void(std::string_view)>;

  // The process's only instance, which starts awake and is never destroyed. Null until PyTorch is loaded.
  // Throws CannotMeasure, once, if that version of PyTorch lacks a function that is needed.
  static Blame* attach(OnProblem on_problem);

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
  };

  explicit Blame(OnProblem on_problem);

  static State on_start(const Record& record) noexcept;
  static void on_end(const Record& record, void* state) noexcept;
  bool trusts(const Record& record);
  void start(const Record& record);
  void end(const Record& record);
  const Call* place_here();
  bool is_doubtful(const Call* place) const;

  void link(uint64_t thread, uint64_t sequence, const Call* call);
  const Call* linked_to(const Record& node);
  void set_awake(bool awake);

  enum class Layout { unchecked, known, unknown };

  OnProblem on_problem_;
  Callers callers_;
  std::atomic<Layout> layout_ = Layout::unchecked;
  std::atomic<bool> awake_ = true;
  std::atomic<bool> has_slept_ = false;
  std::atomic<uint64_t> patience_ = Drowsiness().patience();
  std::mutex mutex_;
  std::vector<Link> links_;  // A ring, in which the latest replace the oldest.
  Drowsiness drowsiness_;
  LibTorch torch_;  // Last, as its callbacks start at once.
};

}  // namespace coalcheck::pytorch
