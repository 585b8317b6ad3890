#include "simulate/machine/memory_request.h"

#include <utility>

#include "simulate/host.h"
#include "support/vectors.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kAllocationBits =
    8;  // A pointer in missing data is taken to be 256 B-aligned, as buffers are.

uint64_t bits_unlike(uint64_t first, const Lanes<uint64_t>& offsets, LaneMask lanes) {
  uint64_t bits = 0;
  if (lanes == kAllLanes) {
    for (const uint64_t offset : offsets) bits |= offset ^ first;
  } else {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      bits |= (offsets[lane] ^ first) & spread<uint64_t>(lanes, lane);
    }
  }
  return bits;
}

uint64_t highest(const Lanes<uint64_t>& offsets, LaneMask lanes) {
  int64_t most = 0;  // Vector instructions compare only signed numbers.
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    most = std::max(most, static_cast<int64_t>(offsets[lane] & spread<uint64_t>(lanes, lane)));
  }
  return most;
}

}  // namespace

MemoryRequest::MemoryRequest(Warp& warp, const MicroOp& op, const MemoryOperand& operand, Slot address,
                             LaneMask active, bool only_zeros, const Copied& copied)
    : warp_(warp),
      op_(op),
      operand_(operand),
      active_(active),
      address_taint_(warp.registers.taint(address).within(active)),
      tracked_(warp.tracks(op)),
      copied_(copied) {
  static const auto kResolve = vectorized<resolve>();
  kResolve(*this, address, only_zeros);
}

void MemoryRequest::resolve(MemoryRequest& request, Slot address, bool only_zeros) {
  request.resolve_lanes(address, only_zeros);
}

void MemoryRequest::resolve_lanes(Slot address, bool only_zeros) {
  const uint64_t window = operand_.window();
  const auto take_addresses = [&, operand = operand_](const auto& bases) {
    COALCHECK_INDEPENDENT_ITERATIONS
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) addresses_[lane] = operand.generic_address(bases[lane]);
  };
  if (operand_.address_width == Width::wide) {
    take_addresses(warp_.registers.lanes<uint64_t>(address));
  } else {
    take_addresses(warp_.registers.lanes<uint32_t>(address));
  }
  if (address_taint_.lanes != 0) warp_.block.steered_by(address_taint_.sources);
  warp_.block.log.work += kWorkPerRequest;
  if (addresses_[0] < kHostAddressLimit && (active_ & 1) != 0) move_from_host(0, active_);

  data_.fill(nowhere_.data());
  if (tracked_) {
    marks_.fill(nullptr);
    unmarked_.fill(0);
  }
  // Lanes nearly always share a region, but a generic or computed pointer may differ from lane to lane.
  for (LaneMask pending = active_; pending != 0;) {
    const uint32_t first = *EachLane{pending};
    const uint64_t index = region_of(addresses_[first]);
    const bool generic = operand_.space == ptx::StateSpace::generic;
    LaneMask resolved = 0;
    if (index <= kLocalWindow) {
      if (generic || window == region_address(index)) {
        resolved = index == kSharedWindow ? resolve_shared(pending) : resolve_local(pending);
      }
    } else if (Region* region = warp_.block.memory.find(addresses_[first]);
               region != nullptr && window == 0) {
      resolved = resolve_global(*region, pending, only_zeros);
    } else if (window == 0 && (move_from_host(first, pending) || move_to_stand_in(first, pending))) {
      continue;
    }
    pending &= ~(resolved != 0 ? resolved : reject(first));
  }
}

bool MemoryRequest::move_to_stand_in(uint32_t first, LaneMask lanes) {
  Block& block = warp_.block;
  const auto found = block.memory.stand_ins.find(static_cast<uint32_t>(&op_ - block.program.ops.data()));
  if (addresses_[first] >= kMaxBufferBytes || found == block.memory.stand_ins.end()) return false;
  for (const uint32_t lane : EachLane{lanes}) {
    if (addresses_[lane] < kMaxBufferBytes) addresses_[lane] += region_address(found->second);
  }
  block.log.strayed = true;
  return true;
}

bool MemoryRequest::move_from_host(uint32_t first, LaneMask lanes) {
  GlobalMemory& memory = warp_.block.memory;
  const uint64_t moved = memory.from_host(addresses_[first]);
  const uint64_t distance = moved - addresses_[first];
  if (distance == 0) return false;
  const uint64_t start = region_address(region_of(moved));
  const uint64_t size_bytes = memory.find(moved) != nullptr ? memory.find(moved)->limit_bytes : 0;
  for (const uint32_t lane : EachLane{lanes}) {
    if (addresses_[lane] + distance - start < size_bytes) addresses_[lane] += distance;
  }
  addresses_[first] = moved;
  return true;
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

LaneMask MemoryRequest::resolve_shared(LaneMask lanes) {
  const uint64_t first = addresses_[*EachLane{lanes}] - region_address(kSharedWindow);
  Block* peer = warp_.block.peer_at(first);
  Scratch& shared = peer != nullptr ? peer->shared : warp_.block.shared;
  const uint64_t start = peer != nullptr ? first - first % kPeerBytes : 0;
  lanes = within(region_address(kSharedWindow) + start, shared.size_bytes(), lanes);
  std::byte* bytes = shared.bytes();
  if (lanes == kAllLanes) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) data_[lane] = bytes + offsets_[lane];
  } else {
    for (const uint32_t lane : EachLane{lanes}) data_[lane] = bytes + offsets_[lane];
  }
  Mark* marks = tracked_ ? shared.marks() : nullptr;
  for (const uint32_t lane : EachLane{tracked_ ? lanes : 0}) marks_[lane] = marks + offsets_[lane];
  if (lanes != 0) announce(MemorySpace::shared, kSharedWindow, nullptr, lanes);
  return lanes;
}

LaneMask MemoryRequest::resolve_local(LaneMask lanes) {
  uint64_t smallest = ~uint64_t{0};
  for (const uint32_t lane : EachLane{lanes}) smallest = std::min(smallest, warp_.local[lane].size_bytes());
  lanes = within(region_address(kLocalWindow), smallest, lanes);
  for (const uint32_t lane : EachLane{lanes}) {
    data_[lane] = warp_.local[lane].bytes() + offsets_[lane];
    if (tracked_) marks_[lane] = warp_.local[lane].marks() + offsets_[lane];
  }
  if (!operand_.in_frame) warp_.block.log.unjudged[op_.place] = OmissionKind::local_memory;
  if (lanes != 0) announce(MemorySpace::local, kLocalWindow, nullptr, lanes);
  return lanes;
}

LaneMask MemoryRequest::resolve_global(Region& region, LaneMask lanes, bool only_zeros) {
  const bool writes = operand_.op != Op::load;
  const auto index = static_cast<uint32_t>(region_of(addresses_[*EachLane{lanes}]));
  if (writes && region.constant) return 0;
  const LaneMask inside = within(region_address(index), region.limit_bytes, lanes);
  const LaneMask partial = inside != lanes && !writes ? find_partial(region, index, lanes & ~inside) : 0;
  lanes = inside | partial;
  if (lanes == 0) return 0;
  reaches_host_ |= region.buffer.home != launch::Buffer::Home::device;

  const uint64_t first = offsets_[*EachLane{lanes}];
  const uint64_t differing_bits = bits_unlike(first, offsets_, lanes);
  // An unsigned index of -1 is a valid offset in a buffer without a size, but gigabytes from its neighbours.
  for (const uint32_t lane : EachLane{differing_bits >> 31 != 0 && !region.buffer.size_bytes ? lanes : 0}) {
    if (static_cast<uint32_t>(offsets_[lane]) > ~0U - 0xffff && offsets_[lane] == highest(offsets_, lanes)) {
      return reject(lane);
    }
  }
  uint64_t& extent = warp_.block.log.extents_bytes[index];
  if ((first | differing_bits) + operand_.size_bytes > extent) {
    extent = std::max(extent, std::min(highest(offsets_, lanes) + operand_.size_bytes, region.limit_bytes));
  }
  const bool reads_to_steer = op_.tracking == Tracking::steering && operand_.op != Op::store;
  region.note_use(reads_to_steer, writes);
  if (reads_to_steer && operand_.polls) warp_.polled_region = &region;
  try {
    find_pages(region, lanes, differing_bits, writes && (!only_zeros || region.buffer.storage));
    if (tracked_) find_marks(region, lanes);
  } catch (const OutOfMemory& full) {
    fault_out_of_memory(warp_, op_, lanes, region, full);
  }
  for (const uint32_t lane : EachLane{partial}) {
    partial_.fill({});
    std::copy_n(data_[lane], region.limit_bytes - offsets_[lane], partial_.begin());
    data_[lane] = partial_.data();
  }
  if (index != kParameterRegion) announce(space_of(region), index, &region.buffer, lanes);
  return lanes;
}

LaneMask MemoryRequest::find_partial(const Region& region, uint32_t index, LaneMask lanes) {
  LaneMask partial = 0;
  for (const uint32_t lane : EachLane{lanes}) {
    const uint64_t offset = addresses_[lane] - region_address(index);
    if (offset >= region.limit_bytes || offset % operand_.size_bytes != 0) continue;
    const bool reads_outside =
        copied_.sizes_bytes == nullptr || (*copied_.sizes_bytes)[lane] > region.limit_bytes - offset;
    if (reads_outside && !tolerates(lane)) continue;
    offsets_[lane] = offset;
    partial |= 1U << lane;
  }
  return partial;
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
    if (!warp_.block.ordered) continue;
    if (offsets_[lane] / kPageBytes != index) {
      index = offsets_[lane] / kPageBytes;
      marks = region.marks(index, operand_.op != Op::load);
    }
    if (marks != nullptr) marks_[lane] = marks + offsets_[lane] % kPageBytes;
  }
}

void MemoryRequest::announce(MemorySpace space, uint32_t region, const launch::Buffer* buffer,
                             LaneMask lanes) {
  if (warp_.block.observers.empty()) return;
  announce_sites(warp_, operand_,
                 {space, region, buffer, lanes, address_taint_.sources & kMissingData,
                  strayed_ ? 0 : address_taint_.step_of(active_),
                  copied_.bypass_target != nullptr ? &copied_.bypass_target->offsets_ : nullptr},
                 {0, offsets_});
}

void MemoryRequest::announce_empty(uint32_t lane) {
  const Region* region = warp_.block.memory.find(addresses_[lane]);
  if (region == nullptr) return;
  offsets_.fill(0);
  announce(MemorySpace::global, static_cast<uint32_t>(region_of(addresses_[lane])), &region->buffer, 0);
}

bool MemoryRequest::tolerates(uint32_t lane) {
  Block& block = warp_.block;
  const uint64_t index = region_of(addresses_[lane]);
  const Region* region = block.memory.find(addresses_[lane]);
  if (block.options.host == nullptr || operand_.op != Op::load ||
      addresses_[lane] % operand_.size_bytes != 0) {
    return false;
  }
  if (region == nullptr && index != kSharedWindow) return false;
  const uint64_t size_bytes = region != nullptr ? region->limit_bytes : block.shared.size_bytes();
  if (addresses_[lane] - region_address(index) + kHarmlessBytes >= size_bytes + 2 * kHarmlessBytes) {
    return false;
  }
  if (!std::exchange(block.log.read_outside[op_.place], 1)) {
    const std::string what = describe_invalid_access(block, operand_, addresses_[lane]);
    block.options.host->read_outside(op_.place, warp_.error(op_, lane, what, ExitCode::bad_input));
  }
  return true;
}

LaneMask MemoryRequest::reject(uint32_t lane) {
  if (tolerates(lane)) return 1U << lane;
  const Taint taint = address_taint_.within(1U << lane);
  if ((taint.sources & kMissingData) == 0) {
    const std::string what = describe_invalid_access(warp_.block, operand_, addresses_[lane]);
    if (addresses_[lane] % operand_.size_bytes == 0) warp_.fault(op_, lane, what);
    throw MisalignedAddress(warp_.error(op_, lane, what, ExitCode::bad_input));
  }
  // Zeros stood in for the data, so the address says nothing about the kernel. The row must still be there.
  warp_.block.log.strayed = strayed_ = true;
  const uint64_t index = region_of(addresses_[lane]);
  const Region* region = warp_.block.memory.find(addresses_[lane]);
  const bool known = index == kSharedWindow || region != nullptr;
  LaneMask lanes = 0;
  for (const uint32_t other : EachLane{address_taint_.lanes >> lane << lane}) {
    lanes |= addresses_[other] == addresses_[lane] || !known ? 1U << other : 0;
  }
  offsets_.fill(0);
  if (region != nullptr && index != kParameterRegion) {
    announce(space_of(*region), index, &region->buffer, lanes);
  } else if (index == kSharedWindow) {
    announce(MemorySpace::shared, kSharedWindow, nullptr, lanes);
  } else if (operand_.space <= ptx::StateSpace::shared && region == nullptr && index != kLocalWindow) {
    announce(MemorySpace::global, kUnknownRegion, nullptr, lanes);
  }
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
  // Lanes that read one place get one value. Local memory has a place for each lane at one address.
  const bool one_value = taint.lanes == active_ && active_ != 0 && is_at_one_address() &&
                         (address_taint_.lanes == 0 || address_taint_.step_of(active_) != 0) &&
                         region_of(addresses_[*EachLane{active_}]) != kLocalWindow;
  return one_value ? taint.alike(op_.loads_pointer ? kAllocationBits : 0) : taint.varied();
}

bool MemoryRequest::is_at_one_address() const {
  return bits_unlike(addresses_[*EachLane{active_}], addresses_, active_) == 0;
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
  return is_at_one_address() ? unmarked_[*EachLane{active_}] : 0;
}

}  // namespace coalcheck::simulate
