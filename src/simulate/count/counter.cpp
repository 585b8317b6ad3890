#include "simulate/count/counter.h"

#include <algorithm>

#include "support/vectors.h"
#include "types/rules.h"

namespace coalcheck::simulate {
namespace {

// A copy that bypasses L1 may fetch a sector twice, so it can cost more than the load that was counted.
[[gnu::noinline]] void correct_for_bypass(Tally& tally, const RequestEvent& request, Traffic counted) {
  const Traffic moved =
      bypassing_copy_traffic(request.offsets.all(), *request.bypass_targets, request.active);
  tally.add_unsampled(
      Traffic::of_sectors(0, moved.sectors - counted.sectors, moved.ideal_sectors - counted.ideal_sectors));
  if (counted.excess_bytes() == 0) tally.split_bytes += moved.excess_bytes();
}

// Shifting a request by whole sectors doesn't change its cost, nor by whole words in shared memory, which
// only rotates the banks. A request whose lanes share one address costs the same anywhere.
bool data_changes_cost(const RequestEvent& request, Arch arch) {
  constexpr uint32_t kLargestSegmentBytes = 256;  // Before sm_60 a request's cost can depend on this much.
  if (request.missing_step_bytes == 0) return true;
  const uint32_t harmless_bytes = request.space == MemorySpace::shared ? kBankBytes
                                  : arch.sm >= 60                      ? kSectorBytes
                                                                       : kLargestSegmentBytes;
  if (std::max(request.missing_step_bytes, request.site.width_bytes) >= harmless_bytes) return false;
  return arch.sm < 20 ||
         !std::has_single_bit(first_at_each_address(request.offsets.distances, request.active));
}

inline uint32_t addresses_past_first(const RequestEvent& request) {
  uint64_t differences = 0;
  for (const uint64_t distance : request.offsets.distances) {
    differences |= distance ^ request.offsets.distances[0];
  }
  if (differences == 0 || request.active == 0) return 0;
  return count_distinct(request.offsets.distances, request.active,
                        std::countr_zero(request.site.width_bytes)) -
         1;
}

[[gnu::noinline]] void count_divergence(std::map<uint32_t, Tally>& by_site, const RequestEvent& request,
                                        uint32_t divergent) {
  Tally& tally = by_site.try_emplace(request.site_index, request.region).first->second;
  const Traffic traffic{.requests = 1, .wavefronts = divergent + 1};
  tally.add_unsampled(traffic);
  *request.repeats = &tally.repeats_of(traffic, request);
}

// The constant cache serves one address at a time, so only the number of distinct addresses matters.
[[gnu::noinline]] void count_constant(Tally& tally, const RequestEvent& request, const BlockEvent& block) {
  const Lanes<uint64_t> offsets = request.offsets.all();
  const auto addresses = static_cast<uint64_t>(std::popcount(first_at_each_address(offsets, request.active)));
  tally.add({.requests = 1, .wavefronts = addresses, .ideal_wavefronts = 1},
            {block.ordinal, block.position, request.warp, request.active, offsets, 0});
  tally.address_sources |= request.missing_data;
}

}  // namespace

Counter::Counter(const Program& program, Arch arch)
    : count_(vectorized<count>()), arch_(arch), tallies_(program.sites.size()) {}

void Counter::block_started(const BlockEvent& block) {
  block_ = block;
  for (Tally* tally : counted_) tally->start_block(block.position, block.warps);
}

[[gnu::noinline]] Tally& Counter::add_tally(const RequestEvent& request) {
  Tally& tally = tallies_[request.site_index].emplace_back(request.region);
  tally.start_block(block_.position, block_.warps);
  return *counted_.emplace_back(&tally);
}

inline Tally& Counter::tally_of(const RequestEvent& request) {
  for (Tally& known : tallies_[request.site_index]) {
    if (known.region == request.region) return known;
  }
  return add_tally(request);
}

void Counter::count(Counter& counter, const RequestEvent& request) {
  const MemorySite& site = request.site;
  const Arch arch = counter.arch_;
  const bool shared = request.space == MemorySpace::shared;
  if (request.space == MemorySpace::constant && request.missing_data != 0 &&
      request.missing_step_bytes == 0) {
    return count_constant(counter.tally_of(request), request, counter.block_);
  }
  if (request.space == MemorySpace::constant || request.space == MemorySpace::local) {
    const uint32_t divergent = addresses_past_first(request);
    if (request.repeats != nullptr) return count_divergence(counter.constant_tallies_, request, divergent);
    counter.divergent_addresses_ += divergent;
    return;
  }
  if (shared && site.asynchronous) return;
  Tally& tally = counter.tally_of(request);
  if (request.active == 0) {
    ++tally.empty_requests;
    return;
  }
  alignas(64) const Lanes<uint64_t> offsets = request.offsets.all();
  const auto add = [&](const Traffic& traffic, uint32_t alignment) {
    const uint32_t first = *EachLane{request.active};
    const uint64_t start = offsets[first] - uint64_t{first} * site.width_bytes;
    const auto phase = static_cast<uint32_t>((start & (alignment - 1)) >> std::countr_zero(site.width_bytes));
    tally.add(traffic, {counter.block_.ordinal, counter.block_.position, request.warp, request.active,
                        offsets, phase});
    if (request.repeats != nullptr && arch.sm >= 60) {
      *request.repeats = &tally.repeats_of(traffic, request);
    }
  };
  const uint32_t alignment = arch.sm >= 60 ? kSectorBytes : alignment_bytes(site.width_bytes, site.op, arch);
  if (shared) {
    add(tally.costs.in_shared(offsets, request.active, site.width_bytes, site.banked_as), alignment);
  } else if (arch.sm < 60) {
    add(global_traffic(offsets, request.active, site.width_bytes, site.op, arch), alignment);
  } else {
    const Traffic traffic = tally.costs.in_global(offsets, request.active, site.width_bytes);
    add(traffic, alignment);
    if (request.bypass_targets != nullptr) correct_for_bypass(tally, request, traffic);
  }
  if (request.missing_data != 0 && data_changes_cost(request, arch)) {
    tally.address_sources |= request.missing_data;
  }
}

uint64_t Counter::divergent_addresses() const {
  uint64_t addresses = divergent_addresses_;
  for (const auto& [site, tally] : constant_tallies_) {
    addresses += tally.traffic().wavefronts - tally.traffic().requests;
  }
  return addresses;
}

void Counter::merge(Counter&& other) {
  divergent_addresses_ += other.divergent_addresses();
  for (size_t site = 0; site < tallies_.size(); ++site) {
    for (Tally& theirs : other.tallies_[site]) {
      const auto ours = std::ranges::find(tallies_[site], theirs.region, &Tally::region);
      if (ours != tallies_[site].end()) {
        ours->merge(std::move(theirs));
      } else {
        counted_.push_back(&tallies_[site].emplace_back(std::move(theirs)));
      }
    }
  }
}

}  // namespace coalcheck::simulate
