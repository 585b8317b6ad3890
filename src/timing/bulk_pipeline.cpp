#include "timing/bulk_pipeline.h"

#include <cmath>
#include <ranges>

namespace coalcheck::timing {

void BulkPipeline::started(uint32_t barrier, uint32_t warp, double clock) {
  Stage& stage = stages_[barrier];
  stage.starter = warp;
  stage.started = clock;
  stage.waits_before = waits_;
}

void BulkPipeline::passed(uint32_t barrier, uint32_t warp, double clock) {
  const auto found = stages_.find(barrier);
  if (found == stages_.end()) return;
  Stage& stage = found->second;
  stage.refills = std::max(stage.refills, ++passes_[{barrier, warp}]);
  if (stage.starter != warp) return;
  stage.starter.reset();
  stage.is_self_served = true;
  covered_ += clock - stage.started;
  depths_ += ++waits_ - stage.waits_before;
}

void BulkPipeline::end_block(double clock) {
  std::erase_if(stages_, [](const auto& entry) { return entry.second.is_self_served; });
  double all = 0;
  double most = 0;
  for (const Stage& stage : std::views::values(stages_)) {
    all += stage.refills;
    most = std::max(most, stage.refills);
  }
  if (all != 0) {
    waits_ += all;
    depths_ += all * all / most;
    covered_ += clock * (all / most - 1);
  }
  clocks_ += clock;
  stages_.clear();
  passes_.clear();
}

std::optional<Wait> BulkPipeline::wait_in(const Recording& recording) const {
  if (waits_ == 0) return std::nullopt;
  const double chains_ns = recording.chain_ns * static_cast<double>(recording.blocks.size());
  Wait wait{.covered_ns = covered_ / waits_ * chains_ns / clocks_, .depth = depths_ / waits_};
  for (uint32_t index = 0; index < recording.streams.size(); ++index) {
    const Stream& stream = recording.streams[index];
    if (!stream.bulk || stream.op != Op::load) continue;
    wait.loads.push_back(
        {index, stream.requests / waits_, waits_ * recording.needs.warps() / stream.requests});
  }
  return wait;
}

}  // namespace coalcheck::timing
