#include "inject/common/absence.h"

#include <algorithm>
#include <utility>

namespace coalcheck::inject {

void Absence::watched(const CallTimes& times, uint64_t launches, News news) {
  constexpr uint64_t kShortestLook = 1024;
  constexpr uint64_t kLongestLook = 8192;
  constexpr uint64_t kLooksToSettle = 4;  // Enough for the program's step to be found and timed.
  constexpr double kMostLooksAway = 64;
  since_first_novel_ += launches;
  if (news == News::novel) {
    // A first step is a run of novel launches with few calm ones between.
    if (std::exchange(since_novel_, 0) >= kShortestLook) since_first_novel_ = launches;
    step_ = std::max(step_, since_first_novel_);
    sees_every_call_ = true;
  }
  if (news != News::none) {
    away_ = false;
    calm_ = 0;
  }
  if (away_ || news != News::none) return;
  if (calm_ == 0) {
    calm_since_ = times.arrived;
    ours_ = {};
  }
  calm_ += launches;
  since_novel_ += launches;
  ours_ += times.ours();
  const uint64_t look = std::clamp(2 * step_, kShortestLook, kLongestLook);
  if (calm_ < look) return;
  calm_ = 0;
  if (since_novel_ < kLooksToSettle * look) return;
  const double cost = std::chrono::duration<double>(ours_) / (times.left - calm_since_);
  if (!(cost > 2 * share_)) return;
  left_ = static_cast<uint64_t>(static_cast<double>(look) * std::min(cost / share_ - 1, kMostLooksAway));
  away_ = true;
  sees_every_call_ = false;
}

void Absence::tallied() {
  if (left_ == 0) return;
  --left_;
  if (left_ == 0) away_ = false;
}

}  // namespace coalcheck::inject
