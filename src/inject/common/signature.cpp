#include "inject/common/signature.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "types/rules.h"

namespace coalcheck::inject {
namespace {

uint64_t mix(std::initializer_list<uint64_t> words) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint64_t)});
}

// The distance between successive active lanes, or zero if it varies. Two lanes always have one, by chance.
uint64_t even_spacing(const Request& request) {
  if (std::popcount(request.active) < 3) return 0;
  std::optional<uint64_t> spacing;
  uint64_t previous = request.addresses[*EachLane{request.active}];
  for (const uint32_t lane : EachLane{request.active & (request.active - 1)}) {
    const uint64_t step = request.addresses[lane] - previous;
    if (spacing.value_or(step) != step) return 0;
    spacing = step;
    previous = request.addresses[lane];
  }
  return *spacing;
}

uint64_t start_in_sector(const Request& request) {
  return request.addresses[*EachLane{request.active}] % kSectorBytes;
}

// Only requests with excess are sampled in every launch.
uint64_t layout_of(const MeasuredAccess& access) {
  const uint64_t spacing = access.samples.empty() ? 0 : even_spacing(access.samples.front());
  if (spacing == 0) return 0;
  const uint64_t start = start_in_sector(access.samples.front());
  const bool same_start = std::ranges::all_of(access.samples, [&](const Request& each) {
    return start_in_sector(each) == start ||
           global_traffic(each.addresses, each.active, access.width_bytes, access.op, Arch{})
                   .excess_bytes() == 0;
  });
  return mix({spacing, same_start ? start : kSectorBytes});
}

}  // namespace

uint64_t signature_of(const Counts& counts) {
  uint64_t instructions = 0;
  uint64_t cost = 0;
  uint64_t ideal = 0;
  for (const auto& [place, access] : counts.accesses) {
    const Traffic& traffic = access.traffic;
    if (traffic.excess_bytes() == 0 && traffic.excess_wavefronts() == 0) continue;
    instructions += mix({std::hash<std::string>{}(place.cubin), place.offset, access.pinned_host ? 1U : 0U,
                         layout_of(access)});
    cost += traffic.sectors + traffic.wavefronts;
    ideal += traffic.ideal_sectors + traffic.ideal_wavefronts;
  }
  if (ideal == 0) return instructions;
  const double ratio = static_cast<double>(cost) / static_cast<double>(ideal);
  return mix({instructions, static_cast<uint64_t>(std::lround(2 * std::log2(ratio)))});
}

}  // namespace coalcheck::inject
