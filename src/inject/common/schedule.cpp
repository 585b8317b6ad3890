#include "inject/common/schedule.h"

#include <algorithm>

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kMaxRun = 16;
constexpr uint64_t kMinGap = 12;
constexpr uint64_t kMaxGap = 1 << 14;

// A percentage of a test that runs for milliseconds would pay for nothing. So the budget starts with this
// much, less the time that the program took to reach its last required count.
constexpr auto kAllowance = 250ms;

// What counting adds, as measured on an H100. A kernel with few requests is slowed by their latency instead.
constexpr auto kCostOfLaunch = 100us;
constexpr auto kCostOfRequest = 3ns;
constexpr double kLeastSlowdown = 28;
// Patching and restoring each wait for an idle GPU, and the host then has to get ahead of it again.
constexpr auto kCostOfWaiting = 2ms;

// A kernel that costs more than this to count is counted once, and then only within the budget.
constexpr auto kCostly = 250ms;

}  // namespace

bool TimingPace::wants(uint64_t launches) const {
  constexpr uint64_t kMostTimed = 32;
  return tried < kMostTimed && launches >= next_at;
}

void TimingPace::advance(uint64_t launches) {
  constexpr uint64_t kTimedInSuccession = 7;
  if (++tried >= kTimedInSuccession) next_at = launches + launches / 2;
}

Schedule::Seconds Schedule::cost_of_counting(const Pace& pace) {
  return kCostOfLaunch + std::max<Seconds>(kCostOfRequest * static_cast<double>(pace.requests.value_or(0)),
                                           kLeastSlowdown * pace.ns * 1ns);
}

Schedule::Seconds Schedule::cost_of(const Pace& pace) const {
  return cost_of_counting(pace) + (pace.run == 0 ? 2 : 0) * (patching_ + kCostOfWaiting);
}

Reason Schedule::reason_for(const Pace& pace, const Traits& traits, Clock::time_point now) const {
  if (pace.launches < std::max(skip_, trial_launches_)) return Reason::none;
  if (launches_) return pace.counted < *launches_ ? Reason::required : Reason::none;
  if (pace.too_long) return Reason::none;
  const uint64_t first_few = cost_of_counting(pace) > kCostly ? 1 : traits.first_few;
  if (pace.counted < first_few || traits.new_group) return Reason::required;
  if (traits.new_arguments && can_follow_up(now)) return Reason::budgeted;
  const bool due = traits.may_recount && pace.requests && pace.launches >= pace.recount_at;
  return due && share_ > 0 && balance(now) >= cost_of(pace) ? Reason::budgeted : Reason::none;
}

Reason Schedule::next(Pace& pace, const Traits& traits, Clock::time_point now) {
  if (!first_launch_) {
    first_launch_ = since_ = now;
    balance_ = kAllowance;
  }
  const Reason reason = reason_for(pace, traits, now);
  const bool in_run = reason == Reason::budgeted && pace.launches >= pace.recount_at;
  if (reason == Reason::required) {
    balance_ =
        std::clamp<Seconds>(balance(now), 0s, std::max<Seconds>(kAllowance - (now - *first_launch_), 0s));
    since_ = now;
  } else if (reason == Reason::budgeted) {
    balance_ -= cost_of(pace);
  }
  ++pace.launches;
  pace.counted += reason != Reason::none ? 1 : 0;
  const bool run_ends = in_run ? ++pace.run >= std::min(pace.launches / 8, kMaxRun) : pace.run > 0;
  if (run_ends || reason == Reason::required) {
    pace.run = 0;
    pace.recount_at = pace.launches + std::clamp(pace.launches / 4, kMinGap, kMaxGap);
  }
  return reason;
}

void Schedule::note_patching(Clock::duration cost) {
  patching_ += (cost - patching_) / static_cast<double>(++patchings_);
}

}  // namespace coalcheck::inject
