// Decides which launches are counted, and which are timed.
//
// Counting makes a launch tens of times slower. So by default the only required counts are the first few
// launches of each kernel and launch shape, and the first in each NVTX range and from each line of Python.
// Later counts are paid for from a time budget, which accrues as a share of the program's run time. It goes
// first to launches with new arguments, since that is how most access patterns change. The rest recounts each
// kernel at growing intervals, to catch patterns that depend on data. A recount is a "run" of consecutive
// launches, so that it sees each of the ways in which one training step uses the kernel.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "inject/journal/options.h"

namespace coalcheck::inject {

using Clock = std::chrono::steady_clock;

inline constexpr uint64_t kFirstFew = 3;

// How long one launch may run while it is counted: by default, and where exact counts were asked for.
inline constexpr std::chrono::seconds kTimeLimit{2};
inline constexpr std::chrono::seconds kExactTimeLimit{120};

// The history of one kernel at one launch shape.
struct Pace {
  uint64_t launches = 0;
  uint64_t counted = 0;
  uint64_t recount_at = 0;           // The value of `launches` at which the next recount is due.
  uint64_t run = 0;                  // Launches counted so far in the current recount.
  std::optional<uint64_t> requests;  // Of a launch, once the counts of one have arrived.
  double ns = 0;                     // The duration of the last timed launch.
  bool too_long = false;             // Counting one ran into the time limit.
};

// The history of the timing of a group of launches. Timing costs microseconds, and needs no budget.
struct TimingPace {
  uint64_t tried = 0;
  uint64_t next_at = 0;  // The group's number of launches at which the next timing is due.

  // Whether to time the group's next launch, if it isn't instrumented, given its `launches` so far. The first
  // few are timed, and then others at growing intervals, up to a limit.
  bool wants(uint64_t launches) const;
  void advance(uint64_t launches);
};

// What is special about a launch.
struct Traits {
  uint64_t first_few = kFirstFew;  // How many launches of its kernel and shape must be counted.
  bool new_group = false;          // No launch in its NVTX range and from its caller has been counted.
  bool new_arguments = false;
  bool may_recount = true;
};

enum class Reason {
  none,
  required,
  budgeted,
};

class Schedule {
 public:
  explicit Schedule(const Selection& selection)
      : skip_(selection.skip), launches_(selection.launches), share_(selection.budget() / 100) {}

  // Whether and why to count the next launch. `pace` and the budget are updated at once, so that other
  // threads and the other nodes of its graph take the decision into account.
  Reason next(Pace& pace, const Traits& traits, Clock::time_point now);

  // XLA's autotuner launches each of dozens of candidates twice, and keeps the fastest. Counting those would
  // take minutes and skew its choice. So from now on a kernel is counted only from its third launch.
  void expect_autotuner() { trial_launches_ = launches_ ? 0 : 2; }
  bool spares_trials() const { return trial_launches_ > 0; }

  // Undoes `next` for a launch that couldn't be counted after all.
  static void take_back(Pace& pace) { --pace.counted; }

  // Whether the budget allows following up new arguments. That may overdraw it, which delays later counts.
  bool can_follow_up(Clock::time_point now) const { return share_ > 0 && balance(now) >= Seconds{}; }
  void charge(Clock::duration cost) { balance_ -= cost; }

  // Records the time taken to instrument a module. A recount is charged twice the mean: to patch and unpatch.
  void note_patching(Clock::duration cost);

 private:
  using Seconds = std::chrono::duration<double>;

  Reason reason_for(const Pace& pace, const Traits& traits, Clock::time_point now) const;
  Seconds balance(Clock::time_point now) const { return balance_ + share_ * (now - since_); }
  static Seconds cost_of_counting(const Pace& pace);
  Seconds cost_of(const Pace& pace) const;  // Includes patching, at the start of a run.

  uint64_t skip_;
  uint64_t trial_launches_ = 0;
  std::optional<uint64_t> launches_;
  double share_;
  std::optional<Clock::time_point> first_launch_;
  Clock::time_point since_;  // The last required count, which cancels any overdraft and caps the savings.
  Seconds balance_{};
  Seconds patching_{};  // The mean.
  uint64_t patchings_ = 0;
};

}  // namespace coalcheck::inject
