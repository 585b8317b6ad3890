#include "simulate/machine/memory_request.h"

#include "model/rules.h"

namespace coalcheck::simulate {
namespace {

constexpr uint64_t kWorkPerRequest = 16;
constexpr Unjudged kLocalMemory = {
    "local memory", "The hardware interleaves it across lanes, and the compiler may keep it in registers."};

uint64_t window_of(ptx::StateSpace space) {
  if (space == ptx::StateSpace::shared) return region_address(kSharedWindow);
  return space == ptx::StateSpace::local ? region_address(kLocalWindow) : 0;
}

// All ones for a lane of the mask, and otherwise zero.
uint64_t spread(uint64_t mask, uint64_t lane) { return 0 - (mask >> lane & 1); }

uint64_t bits_unlike(uint64_t first, const Lanes<uint64_t>& offsets, LaneMask lanes) {
  uint64_t bits = 0;
  if (lanes == kAllLanes) {
    for (const uint64_t offset : offsets) bits |= offset ^ first;
  } else {
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) bits |= (offsets[lane] ^ first) & spread(lanes, lane);
  }
  return bits;
}

uint64_t highest(const Lanes<uint64_t>& offsets, LaneMask lanes) {
  int64_t most = 0;  // Vector instructions compare only signed numbers.
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
    most = std::max(most, static_cast<int64_t>(offsets[lane] & spread(lanes, lane)));
  }
  return most;
}

void raise(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag = true;
}

}  // namespace

MemoryRequest::MemoryRequest(Warp& warp, const Op& op, const MemoryOperand& operand, Slot address,
                             LaneMask active, bool only_zeros)
    : warp_(warp),
      op_(op),
      operand_(operand),
      active_(active),
      address_taint_(warp.registers.taint(address).within(active)),
      tracked_(warp.tracks(op)) {
  const uint64_t window = window_of(operand.space);
  const auto offset = static_cast<uint64_t>(operand.offset);
  if (operand.address_width == Width::wide) {
    const Lanes<uint64_t>& base = warp.registers.lanes<uint64_t>(address);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) addresses_[lane] = base[lane] + (offset + window);
  } else {
    const Lanes<uint32_t>& base = warp.registers.lanes<uint32_t>(address);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      addresses_[lane] = window + static_cast<int32_t>(base[lane] + static_cast<uint32_t>(offset));
    }
  }
  data_.fill(nowhere_.data());
  if (tracked_) {
    marks_.fill(nullptr);
    unmarked_.fill(0);
  }
  if (address_taint_.lanes != 0) warp.block.steered_by(address_taint_.sources);
  warp.block.findings.work += kWorkPerRequest;

  // Lanes nearly always share a region, but a generic or computed pointer may differ from lane to lane.
  for (LaneMask pending = active; pending != 0;) {
    const uint32_t first = *EachLane{pending};
    const uint64_t index = region_of(addresses_[first]);
    const bool generic = operand.space == ptx::StateSpace::generic;
    LaneMask resolved = 0;
    if (index <= kLocalWindow) {
      if (generic || window == region_address(index)) resolved = resolve_scratch(index, pending);
    } else if (Region* region = warp.block.memory.find(addresses_[first]); region != nullptr && window == 0) {
      resolved = resolve_global(*region, pending, only_zeros);
    }
    pending &= ~(resolved != 0 ? resolved : reject(first));
  }
}

LaneMask MemoryRequest::within(uint64_t base, uint64_t size_bytes, LaneMask lanes) {
  if (size_bytes < operand_.size_bytes) return 0;
  const uint64_t last = size_bytes - operand_.size_bytes;
  const uint64_t misalignment = operand_.size_bytes - 1;
  // The top bit is set for an offset that is negative, too large or misaligned.
  const auto flaws = [&](uint64_t offset) {
    return offset | (last - offset) | (0 - (offset & misalignment));
  };
  uint64_t any_flaws = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t offset = addresses_[lane] - base;
    offsets_[lane] = offset;
    any_flaws |= flaws(offset);
  }
  if (any_flaws >> 63 == 0) return lanes;
  uint64_t outside = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) outside |= flaws(offsets_[lane]) >> 63 << lane;
  return lanes & ~static_cast<LaneMask>(outside);
}

LaneMask MemoryRequest::resolve_scratch(uint32_t window, LaneMask lanes) {
  if (window == kSharedWindow) {
    Scratch& shared = warp_.block.shared;
    lanes = within(region_address(window), shared.size_bytes(), lanes);
    std::byte* bytes = shared.bytes();
    if (lanes == kAllLanes) {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) data_[lane] = bytes + offsets_[lane];
    } else {
      for (const uint32_t lane : EachLane{lanes}) data_[lane] = bytes + offsets_[lane];
    }
    Mark* marks = tracked_ ? shared.marks() : nullptr;
    for (const uint32_t lane : EachLane{tracked_ ? lanes : 0}) marks_[lane] = marks + offsets_[lane];
    if (lanes != 0) count(window, lanes);
    return lanes;
  }
  uint64_t smallest = ~uint64_t{0};
  for (const uint32_t lane : EachLane{lanes}) smallest = std::min(smallest, warp_.local[lane].size_bytes());
  lanes = within(region_address(window), smallest, lanes);
  for (const uint32_t lane : EachLane{lanes}) {
    data_[lane] = warp_.local[lane].bytes() + offsets_[lane];
    if (tracked_) marks_[lane] = warp_.local[lane].marks() + offsets_[lane];
  }
  if (!operand_.in_frame) warp_.block.findings.unjudged[op_.place] = &kLocalMemory;
  return lanes;
}

LaneMask MemoryRequest::resolve_global(Region& region, LaneMask lanes, bool only_zeros) {
  const bool writes = operand_.op != coalcheck::Op::load;
  const auto index = static_cast<uint32_t>(region_of(addresses_[*EachLane{lanes}]));
  lanes = writes && region.constant ? 0 : within(region_address(index), region.limit_bytes, lanes);
  if (lanes == 0) return 0;

  const uint64_t first = offsets_[*EachLane{lanes}];
  const uint64_t differing_bits = bits_unlike(first, offsets_, lanes);
  // An unsigned index of -1 is a valid offset in a buffer without a size, but gigabytes from its neighbours.
  for (const uint32_t lane : EachLane{differing_bits >> 31 != 0 && !region.buffer.size_bytes ? lanes : 0}) {
    if (static_cast<uint32_t>(offsets_[lane]) > ~0U - 0xffff && offsets_[lane] == highest(offsets_, lanes)) {
      return reject(lane);
    }
  }
  uint64_t& extent = warp_.block.findings.extents_bytes[index];
  if ((first | differing_bits) + operand_.size_bytes > extent) {
    extent = std::max(extent, highest(offsets_, lanes) + operand_.size_bytes);
  }
  note_use(region);
  try {
    find_pages(region, lanes, differing_bits, writes && !only_zeros);
    if (tracked_) find_marks(region, lanes);
  } catch (const OutOfMemory&) {
    warp_.fault(op_, *EachLane{lanes}, describe_out_of_memory(region));
  }
  if (!region.constant) count(index, lanes);
  return lanes;
}

void MemoryRequest::note_use(Region& region) const {
  const bool reads_to_steer = op_.tracking == Tracking::steering && operand_.op != coalcheck::Op::store;
  const bool writes = operand_.op != coalcheck::Op::load;
  if (reads_to_steer) raise(region.steers);
  if (writes) raise(region.written);
  if (reads_to_steer && operand_.polls) warp_.polled_region = &region;
  if ((reads_to_steer || writes) && warp_.block.order == Order::parallel && region.steers && region.written) {
    throw NeedsOrder{};
  }
}

void MemoryRequest::find_pages(Region& region, LaneMask lanes, uint64_t differing_bits, bool create) {
  uint64_t index = offsets_[*EachLane{lanes}] / kPageBytes;
  std::byte* page = region.page(index, create);
  if (differing_bits < kPageBytes && page == nullptr) return;
  if (differing_bits < kPageBytes && lanes == kAllLanes) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) data_[lane] = page + offsets_[lane] % kPageBytes;
    return;
  }
  for (const uint32_t lane : EachLane{lanes}) {
    if (offsets_[lane] / kPageBytes != index) {
      index = offsets_[lane] / kPageBytes;
      page = region.page(index, create);
    }
    if (page != nullptr) data_[lane] = page + offsets_[lane] % kPageBytes;
  }
}

void MemoryRequest::find_marks(Region& region, LaneMask lanes) {
  uint64_t index = ~uint64_t{0};
  Mark* marks = nullptr;
  for (const uint32_t lane : EachLane{lanes}) {
    unmarked_[lane] = region.source;
    if (warp_.block.order == Order::parallel) continue;
    if (offsets_[lane] / kPageBytes != index) {
      index = offsets_[lane] / kPageBytes;
      marks = region.marks(index, operand_.op != coalcheck::Op::load);
    }
    if (marks != nullptr) marks_[lane] = marks + offsets_[lane] % kPageBytes;
  }
}

void MemoryRequest::count(uint32_t region, LaneMask lanes) {
  Block& block = warp_.block;
  int64_t shifted_bytes = 0;
  for (uint32_t index = operand_.first_site; index < operand_.first_site + operand_.site_count; ++index) {
    const Site& site = block.program.sites[index];
    if (site.shift_bytes != shifted_bytes) {
      for (uint64_t& offset : offsets_) offset += site.shift_bytes - shifted_bytes;
      shifted_bytes = site.shift_bytes;
    }
    if (site.combines_lanes && region == kSharedWindow) lanes = first_at_each_address(offsets_, lanes);
    const Arch arch = block.options.arch;
    Tally& tally = block.findings.tally(index, region);
    const Traffic traffic = region == kSharedWindow
                                ? tally.bank_costs.of(offsets_, lanes, site.width_bytes, site.banked_as)
                                : global_traffic(offsets_, lanes, site.width_bytes, site.op, arch);
    const uint32_t first = *EachLane{lanes};
    const uint64_t start = offsets_[first] - uint64_t{first} * site.width_bytes;
    const uint64_t phase = (start & (alignment_bytes(site.width_bytes, site.op, arch) - 1)) >>
                           std::countr_zero(site.width_bytes);
    tally.add(traffic,
              {block.ordinal, block.position, warp_.index, lanes, offsets_, static_cast<uint32_t>(phase)});
    tally.address_sources |= address_taint_.sources;
  }
}

void MemoryRequest::count_empty(uint32_t lane) {
  if (warp_.block.memory.find(addresses_[lane]) == nullptr) return;
  const auto region = static_cast<uint32_t>(region_of(addresses_[lane]));
  ++warp_.block.findings.tally(operand_.first_site, region).empty_requests;
}

void MemoryRequest::count_as_bypassing(const MemoryRequest& target) {
  const Arch arch = warp_.block.options.arch;
  if (active_ == 0 || operand_.site_count == 0 || arch.sm < 60) return;
  const uint64_t address = addresses_[*EachLane{active_}];
  if (warp_.block.memory.find(address) == nullptr) return;
  const Traffic counted = global_traffic(addresses_, active_, operand_.size_bytes, operand_.op, arch);
  const Traffic moved = bypassing_copy_traffic(addresses_, target.addresses_, active_);
  Tally& tally = warp_.block.findings.tally(operand_.first_site, static_cast<uint32_t>(region_of(address)));
  tally.traffic +=
      Traffic::of_sectors(0, moved.sectors - counted.sectors, moved.ideal_sectors - counted.ideal_sectors);
  if (counted.excess_bytes() == 0) tally.split_bytes += moved.excess_bytes();
}

LaneMask MemoryRequest::reject(uint32_t lane) {
  const Taint taint = address_taint_.within(1U << lane);
  if ((taint.sources & kMissingData) == 0) {
    warp_.fault(op_, lane, describe_invalid_access(warp_.block, operand_, addresses_[lane]));
  }
  // Zeros stood in for the data, so the address says nothing about the kernel. The row must still be there.
  warp_.block.findings.strayed = true;
  const uint64_t index = region_of(addresses_[lane]);
  const bool known = index == kSharedWindow || warp_.block.memory.find(addresses_[lane]) != nullptr;
  LaneMask lanes = 0;
  for (const uint32_t other : EachLane{address_taint_.lanes >> lane << lane}) {
    lanes |= addresses_[other] == addresses_[lane] || !known ? 1U << other : 0;
  }
  offsets_.fill(0);
  if (index != kLocalWindow) count(known ? index : uint64_t{kUnknownRegion}, lanes);
  return lanes;
}

Taint MemoryRequest::taint(uint32_t offset, uint32_t size_bytes) const {
  const auto reader = static_cast<uint32_t>(warp_.block.ordinal + 1);
  Taint taint = address_taint_;
  for (const uint32_t lane : EachLane{active_}) {
    Sources sources = marks_[lane] == nullptr ? unmarked_[lane] : 0;
    for (uint32_t byte = 0; marks_[lane] != nullptr && byte < size_bytes; ++byte) {
      sources |= marks_[lane][offset + byte].sources(reader);
    }
    if (sources != 0) taint = taint | Taint{1U << lane, sources};
  }
  return taint;
}

void MemoryRequest::mark(uint32_t offset, uint32_t size_bytes, Taint taint) {
  const auto writer = static_cast<uint32_t>(warp_.block.ordinal + 1);
  taint = taint | address_taint_;
  for (const uint32_t lane : EachLane{active_}) {
    if (marks_[lane] == nullptr) continue;
    std::fill_n(marks_[lane] + offset, size_bytes, Mark::of(taint.within(1U << lane).sources, writer));
  }
}

Sources MemoryRequest::counter_source() const {
  const uint32_t first = *EachLane{active_};
  for (const uint32_t lane : EachLane{active_}) {
    if (addresses_[lane] != addresses_[first]) return 0;
  }
  return unmarked_[first];
}

}  // namespace coalcheck::simulate
