// Keeps the order and the host's timing of launches, and the operators that were called, for finding a
// program's step. Not for several threads at once.
#pragma once

#include <map>

#include "inject/common/schedule.h"
#include "inject/journal/writer.h"

namespace coalcheck::inject {

// The times of one of the program's calls to the driver.
struct CallTimes {
  Clock::time_point arrived;
  Clock::time_point entered;  // The driver has it from here until `returned`.
  Clock::time_point returned;
  Clock::time_point left;

  Clock::duration ours() const { return (entered - arrived) + (left - returned); }
};

class Timeline {
 public:
  explicit Timeline(JournalWriter& journal) : journal_(&journal) {}

  // For every call. `groups` has an item for each launch, or a zero if the call is a wait, or is empty.
  void add_call(const CallTimes& times, std::span<const RecordId> groups,
                MomentRecord::Disturbance disturbance);

  // As pytorch::Blame::Listener::on_invocation.
  uint32_t* add_invocation(const pytorch::Call& call, const pytorch::Invocation& invocation);

 private:
  JournalWriter* journal_;
  Clock::time_point last_;  // When the last moment ended.
  Clock::duration ours_{};  // Since then.
  uint64_t moments_ = 0;
  uint64_t invocation_bytes_ = 0;
  std::map<const pytorch::Call*, RecordId> calls_;
};

}  // namespace coalcheck::inject
