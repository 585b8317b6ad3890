#include "simulate/machine/aliases.h"

#include <algorithm>

#include "simulate/machine/address_space.h"
#include "support/error.h"
#include "support/numbers.h"

namespace coalcheck::simulate {

void Aliases::assign(uint32_t region, uint64_t size_bytes) {
  // As large allocations are on a GPU, so that virtual memory can be mapped into any.
  constexpr uint64_t kAlignmentBytes = 2 << 20;
  if (of(region) != 0) spans_.erase(std::prev(spans_.upper_bound(of(region))));
  // Margins shrink as regions grow in number, so that the range holds over a million.
  const uint64_t margin_bytes = round_up((kEnd - kStart) / (32 * spans_.size() + 4096), kAlignmentBytes);
  const uint64_t span_bytes = round_up(size_bytes, kAlignmentBytes) + 2 * margin_bytes;
  for (bool has_wrapped = false;;) {
    const auto later = spans_.lower_bound(next_);
    if (next_ + span_bytes <= (later != spans_.end() ? later->first : kEnd)) break;
    if (later == spans_.end() && has_wrapped) throw CannotMeasure("its allocations use up the addresses");
    has_wrapped |= later == spans_.end();
    next_ = later != spans_.end() ? later->second.end : kStart;
  }
  spans_[next_] = {next_ + span_bytes, region};
  by_region_.resize(std::max<size_t>(by_region_.size(), region + 1));
  by_region_[region] = next_ + margin_bytes;
  next_ += span_bytes;
}

uint64_t Aliases::translate(uint64_t address) const {
  const auto later = spans_.upper_bound(address);
  if (later == spans_.begin()) return address;
  const auto [end, region] = std::prev(later)->second;
  return address < end ? region_address(region) + (address - by_region_[region]) : address;
}

}  // namespace coalcheck::simulate
