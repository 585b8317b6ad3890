#include "inject/common/timeline.h"

#include <bit>

namespace coalcheck::inject {
namespace {

// This many moments are kept from the start, and again from each power of two.
constexpr uint64_t kStretch = 1 << 15;
constexpr uint64_t kMaxInvocationBytes = 32 << 20;

float ns_of(Clock::duration time) {
  return std::max(std::chrono::duration<float, std::nano>(time).count(), 0.0F);
}

}  // namespace

void Timeline::add_call(const CallTimes& times, std::span<const RecordId> groups,
                        MomentRecord::Disturbance disturbance) {
  ours_ += times.ours();
  if (groups.empty()) return;
  const Clock::duration in_call = times.returned - times.entered;
  const Clock::duration since = moments_ != 0 ? times.left - last_ : Clock::duration{};
  MomentRecord record{0, ns_of(since - ours_ - in_call), ns_of(ours_), ns_of(in_call), disturbance};
  last_ = times.left;
  ours_ = {};
  for (const RecordId group : groups) {
    record.group = group;
    if (moments_ - std::bit_floor(moments_) < kStretch) journal_->append(record);
    ++moments_;
    record = {.disturbance = disturbance};
  }
}

uint32_t* Timeline::add_invocation(const pytorch::Call& call, const pytorch::Invocation& invocation) {
  const std::string_view words(reinterpret_cast<const char*>(invocation.words.data()),
                               invocation.words.size() * sizeof(int64_t));
  invocation_bytes_ += words.size();
  if (invocation_bytes_ > kMaxInvocationBytes) return nullptr;
  RecordId& caller = calls_[&call];
  if (caller == 0) caller = journal_->append(pytorch::Caller{call});
  const InvocationRecord record{caller, invocation.autocast_type, invocation.records_gradients ? 1U : 0U};
  return &journal_->append(record, {invocation.name, invocation.overload, words}).is_differentiated;
}

}  // namespace coalcheck::inject
