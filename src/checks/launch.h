// What a launch check is given: the requests of a few recorded blocks, and the estimate of the launch's time.
// A stream is all requests of one instruction to one array: see timing/recording.h.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "checks/diagnosis.h"
#include "timing/edits.h"
#include "timing/launch_time.h"

namespace coalcheck::checks {

// What a launch check reports.
struct Found {
  Cause cause;
  Seen seen;
  std::vector<uint32_t> streams;  // The first gives the finding its line.
  std::vector<Remedy> remedies;
  bool only_if_costly = false;  // It is no fault in itself, so it is dropped unless a remedy gains enough.
  bool is_about_shape = false;  // It is about the grid or the blocks, so it names no buffer and no rows.
};

inline Remedy remedy(RemedyKind kind, Edit edit) { return {.kind = kind, .edits = {edit}}; }

class Launch {
 public:
  Launch(const timing::Recording& recorded, const timing::LaunchTime& estimated,
         const std::vector<timing::MeanTraffic>& mean_traffic, const timing::GpuModel& model);

  // Each of these two gives the busiest stream first. The predicate takes a stream and its number.
  std::vector<uint32_t> streams_where(
      const std::function<bool(const timing::Stream&, uint32_t)>& holds) const;
  std::vector<uint32_t> global_streams() const;
  double busy_share(Part part) const { return time.busy_ns.at(static_cast<size_t>(part)) / time.ns; }
  bool has_found(Cause cause) const { return std::ranges::count(found, cause, &Found::cause) != 0; }

  // The average request of a stream.
  struct LaneUse {
    double active = 0;
    double addresses = 0;   // Distinct ones.
    double first_lane = 0;  // The share of requests in which lane 0 is active.
  };

  const timing::Recording& recording;
  const timing::LaunchTime& time;
  const std::vector<timing::MeanTraffic>& means;  // By stream, as is the next.
  std::vector<LaneUse> lanes;
  const timing::GpuModel& gpu;
  const simulate::Program* program = nullptr;  // As in SourceFacts.
  std::vector<Found> found;                    // By the checks so far.
};

using timing::MemorySpace;
using timing::Stream;

// A request with no more active lanes than this leaves at least half of its warp idle.
inline constexpr double kFewLanes = 16;

}  // namespace coalcheck::checks
