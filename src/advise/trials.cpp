#include "advise/trials.h"

#include <algorithm>

#include "estimate/dram.h"
#include "estimate/filling.h"
#include "estimate/occupancy.h"
#include "estimate/relaunch.h"
#include "support/interrupt.h"

namespace coalcheck::advise {
namespace {

// A warp with fewer requests than this has no loop over memory, and its time may go into watching a clock.
constexpr double kRequestsOfLoop = 32;

// The schedulers that have a warp to run.
double busy_schedulers(const estimate::Demand& demand, const estimate::LaunchTime& time,
                       const estimate::GpuModel& gpu) {
  return std::min<double>(demand.blocks, gpu.sms) * std::min(time.resident_warps, estimate::kSchedulers);
}

bool loops_over_memory(const estimate::Recording& recording) {
  return recording.requests() >= kRequestsOfLoop * recording.block_count * recording.needs.warps();
}

}  // namespace

Trials::Trials(estimate::Recording recording, const estimate::Kernel* kernel, const estimate::GpuModel& model,
               std::optional<double> measured_ns)
    : gpu(model), kernel_(kernel), original_{std::move(recording)} {
  estimate::work_out_dram(original_.recording, gpu);
  means_ = estimate::mean_traffic(original_.recording);
  estimate::Demand demand = estimate::demand_of(original_.recording, gpu);
  const estimate::LaunchTime given = estimate::time_of(demand, gpu);
  given_ns_ = given.ns;
  if (estimate::is_small(original_.recording, kernel, gpu, measured_ns.value_or(given_ns_))) {
    demand = estimate::fill_gpu(original_.recording, gpu);
  } else if (measured_ns) {
    // Time that memory doesn't explain is spent in the SMs, so only putting idle ones to work shortens it.
    scale_ = std::min(1.0, *measured_ns / given_ns_);
    unexplained_ns_ = std::max(0.0, *measured_ns - given_ns_);
    if (loops_over_memory(original_.recording)) schedulers_ = busy_schedulers(demand, given, gpu);
  }
  original_.time = time_of(demand);
}

estimate::LaunchTime Trials::time_of(const estimate::Demand& demand) const {
  estimate::LaunchTime time = estimate::time_of(demand, gpu);
  const double left = schedulers_ ? std::min(1.0, *schedulers_ / busy_schedulers(demand, time, gpu)) : 1;
  time.ns = time.ns * scale_ + unexplained_ns_ * left;
  for (double& busy_ns : time.busy_ns) busy_ns *= scale_;
  return time;
}

std::optional<Trial> Trials::apply(const Remedy& remedy, std::span<const uint32_t> streams,
                                   const Trial& from) const {
  throw_if_interrupted();
  std::optional<estimate::Recording> relaunched;
  std::span<const Edit> edits = remedy.edits;
  const bool can_relaunch = kernel_ != nullptr && &from == &original_;
  if (can_relaunch && relaunches(remedy)) {
    relaunched = estimate::relaunch(edits.front(), *kernel_, from.recording, gpu);
    if (relaunched) edits = edits.subspan(1);
  }
  // Regrouping stands in for another shape, but it can't stand in for larger blocks.
  const auto* reshape = edits.empty() ? nullptr : std::get_if<edit::Reshape>(&edits.front());
  if (reshape != nullptr && reshape->block.volume() > 2 * from.recording.block.volume()) return std::nullopt;

  Trial trial{relaunched ? std::move(*relaunched) : estimate::Recording(from.recording)};
  trial.needs_new_indexing = can_relaunch && reshape != nullptr;
  for (const Edit& edit : edits) estimate::apply(edit, streams, trial.recording, gpu);
  trial.time = time_of(estimate::demand_of(trial.recording, gpu));
  return trial;
}

bool relaunches(const Remedy& remedy) {
  return !remedy.edits.empty() && (std::holds_alternative<edit::Reshape>(remedy.edits.front()) ||
                                   std::holds_alternative<edit::SwapAxes>(remedy.edits.front()));
}

}  // namespace coalcheck::advise
