// Decides which launches are counted, and which are timed.
//
// Counting makes a launch tens of times slower. So by default only the first few launches of each kernel and
// launch shape must be counted, and the first in each NVTX range and from each line of Python. Later ones are
// paid for from a budget of time. It goes first to a launch with arguments that its kernel hasn't had, since
// that is how most layouts change. What is left recounts each kernel at growing intervals, which finds
// layouts that data decides. A recount is a run of launches, so that a kernel which a step uses with several
// layouts is seen with each.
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
  uint64_t recount_at = 0;           // How many launches it must have made for the next run to start.
  uint64_t run = 0;                  // The length of the present one.
  std::optional<uint64_t> requests;  // Of a launch, once the counts of one have arrived.
  double ns = 0;                     // Of the last that was timed.
  bool too_long = false;             // Counting one ran into the time limit.
};

// The history of the timing of a group of launches. Timing costs microseconds, and needs no budget.
struct TimingPace {
  uint64_t tried = 0;
  uint64_t next_at = 0;  // How many launches the group must have made.

  // Whether to time the launch that follows so many of the group's, if it isn't instrumented. That is so for
  // the first few, and then at growing intervals up to a limit.
  bool wants(uint64_t launches) const;
  void advance(uint64_t launches);
};

// What is special about a launch.
struct Traits {
  uint64_t first_few = kFirstFew;  // How many of its kernel and shape must be counted.
  bool new_group = false;          // None in its NVTX range and from its caller has been.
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

  // Why the next launch is to be counted. It is booked as such at once, so that other threads and the other
  // nodes of its graph take it into account.
  Reason next(Pace& pace, const Traits& traits, Clock::time_point now);

  // XLA's autotuner launches each of dozens of candidates twice, and keeps the fastest. Counting those would
  // take minutes, and decide which it keeps. So from now on a kernel is counted only from its third launch.
  void expect_autotuner() { trial_launches_ = launches_ ? 0 : 2; }
  bool spares_trials() const { return trial_launches_ > 0; }

  // For one that couldn't be counted after all.
  static void take_back(Pace& pace) { --pace.counted; }

  // Whether there is time to look into new arguments. That may run up a debt, which later launches wait out.
  bool can_follow_up(Clock::time_point now) const { return share_ > 0 && balance(now) >= Seconds{}; }
  void charge(Clock::duration cost) { balance_ -= cost; }

  // What it took to instrument a module. A recount must expect to pay that, and again to restore it.
  void note_patching(Clock::duration cost);

 private:
  using Seconds = std::chrono::duration<double>;

  Reason reason_for(const Pace& pace, const Traits& traits, Clock::time_point now) const;
  Seconds balance(Clock::time_point now) const { return balance_ + share_ * (now - since_); }
  static Seconds cost_of_counting(const Pace& pace);
  Seconds cost_of(const Pace& pace) const;  // With that of patching.

  uint64_t skip_;
  uint64_t trial_launches_ = 0;
  std::optional<uint64_t> launches_;
  double share_;
  std::optional<Clock::time_point> first_launch_;
  Clock::time_point since_;  // The last required count. Savings and debts lapsed then.
  Seconds balance_{};
  Seconds patching_{};  // The mean.
  uint64_t patchings_ = 0;
};

}  // namespace coalcheck::inject
