#include "simulate/count/tally.h"

#include <algorithm>
#include <utility>

#include "support/lists.h"

namespace coalcheck::simulate {
namespace {

constexpr size_t kFirstBlocks = 2;
constexpr size_t kWarpsPerProbe = 10;
constexpr size_t kPhasesKept = 4;

// The origin and its neighbours show how addresses move with each coordinate of blockIdx.
bool borders_origin(Dim3 block) { return uint64_t{block.x} + block.y + block.z <= 1; }

}  // namespace

void Tally::start_block(Dim3 block, uint32_t warps) {
  std::fill_n(repeats_.visits.begin(), warps, 0);
  repeats_.visits_to_announce = probes_.size() < kFirstBlocks || borders_origin(block) ? kProbedVisits : 0;
}

// A repeat is never a sample, since the request that it repeats had the same excess and phase.
Repeats& Tally::repeats_of(const Traffic& cost, const RequestEvent& request) {
  const uint64_t layout = request.layout;
  const uint64_t start = request.offsets.start - request.site.shift_bytes;
  // A layout that comes only once, as at the edge of an array, doesn't displace the usual one.
  if (std::exchange(last_layout_, layout) == layout && repeats_.layout != layout) {
    heard_ += repeated();
    for (const uint32_t known : EachLane{std::exchange(known_starts_, 0)}) repeats_.counts[known] = 0;
    repeats_.layout = layout;
  }
  if (const uint64_t index = start % kSectorBytes; repeats_.layout == layout && repeats_.counts[index] == 0) {
    repeats_.counts[index] = 1;
    known_starts_ |= 1U << index;
    repeat_costs_[index] = {static_cast<uint8_t>(cost.sectors + cost.wavefronts),
                            static_cast<uint8_t>(cost.ideal_sectors + cost.ideal_wavefronts)};
  }
  return repeats_;
}

Traffic Tally::repeated() const {
  uint64_t requests = 0;
  uint64_t cost = 0;
  uint64_t ideal = 0;
  for (const uint32_t known : EachLane{known_starts_}) {
    const uint64_t count = repeats_.counts[known] - 1;
    requests += count;
    cost += count * repeat_costs_[known][0];
    ideal += count * repeat_costs_[known][1];
  }
  return heard_.wavefronts != 0 ? Traffic{.requests = requests, .wavefronts = cost, .ideal_wavefronts = ideal}
                                : Traffic::of_sectors(requests, cost, ideal);
}

Traffic Tally::traffic() const {
  Traffic all = heard_;
  return all += repeated();
}

void Tally::keep(const Observation& seen, uint32_t visit, uint64_t excess) {
  Sample sample{seen.ordinal, {seen.block, seen.warp, visit, seen.active}};
  for (const uint32_t lane : EachLane{seen.active}) sample.request.addresses[lane] = seen.addresses[lane];
  if (phases_ == 0 || excess > worst_excess_) {
    worst_excess_ = excess;
    worst_ = sample;
  }
  phases_ |= 1U << seen.phase;
  by_phase_.try_emplace(seen.phase, sample);
  if (visit >= repeats_.visits_to_announce) return;
  std::vector<Request>& probe = probes_[seen.ordinal];
  const bool first_warp = probe.empty() || probe.front().warp == seen.warp;
  // Every eighth warp as well, as the rows of a wide block are that far apart.
  if (first_warp || (visit == 0 && (probe.size() < kWarpsPerProbe || seen.warp % 8 == 0))) {
    probe.push_back(sample.request);
  }
}

void Tally::merge(Tally&& other) {
  heard_ += other.traffic();
  empty_requests += other.empty_requests;
  split_bytes += other.split_bytes;
  if (other.phases_ == 0) return;
  if (std::exchange(phases_, phases_ | other.phases_) == 0) worst_ = other.worst_;
  address_sources |= other.address_sources;
  if (std::pair(other.worst_excess_, worst_.ordinal) > std::pair(worst_excess_, other.worst_.ordinal)) {
    worst_excess_ = other.worst_excess_;
    worst_ = other.worst_;
  }
  for (const auto& [phase, sample] : other.by_phase_) {
    Sample& kept = by_phase_.try_emplace(phase, sample).first->second;
    if (sample.ordinal < kept.ordinal) kept = sample;
  }
  probes_.merge(other.probes_);
}

std::vector<Request> Tally::samples() const {
  std::vector<Request> chosen = {worst_.request};
  const auto choose = [&](const Request& request) { add_if_new(chosen, request); };
  size_t blocks = 0;
  for (const auto& [ordinal, probe] : probes_) {
    if (blocks++ < kFirstBlocks || borders_origin(probe.front().block)) std::ranges::for_each(probe, choose);
  }
  size_t phases = 0;
  for (const auto& [phase, sample] : by_phase_) {
    if (phases++ < kPhasesKept) choose(sample.request);
  }
  return chosen;
}

}  // namespace coalcheck::simulate
