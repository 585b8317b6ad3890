#include "simulate/machine/extent.h"

#include <algorithm>
#include <utility>

#include "simulate/host.h"
#include "simulate/machine/memory_request.h"

namespace coalcheck::simulate {
namespace {

constexpr uint64_t kWorkPerExtent = 4;
constexpr uint64_t kBytesPerWork = 32;

uint64_t device_address(const Requester& by, uint64_t address) {
  if (address >= kHostAddressLimit) return address;
  const Block& block = by.warp.block;
  const auto stand_in = block.memory.stand_ins.find(static_cast<uint32_t>(&by.op - block.program.ops.data()));
  if (address >= kMaxBufferBytes || stand_in == block.memory.stand_ins.end()) {
    return block.memory.from_host(address);
  }
  by.warp.block.log.strayed = true;
  return address + region_address(stand_in->second);
}

}  // namespace

Requester::Requester(Warp& its_warp, const MicroOp& its_op, uint32_t its_lane)
    : warp(its_warp), op(its_op), lane(its_lane) {
  for (size_t n = 0; n < op.addresses; ++n) {
    steering |= warp.registers.taint(op.ins[n]).within(1U << lane).sources;
  }
  warp.block.steered_by(steering);
}

Extent::Extent(const Requester& by, Op op, uint64_t address, uint64_t size_bytes, uint32_t alignment_bytes)
    : by_(by) {
  Block& block = by.warp.block;
  address = device_address(by, address);
  const uint64_t index = region_of(address);
  offset_ = address - region_address(index);
  uint64_t limit_bytes = 0;
  if (index == kSharedWindow) {
    Block* peer = block.peer_at(offset_);
    if (peer != nullptr) offset_ %= kPeerBytes;
    shared_ = peer != nullptr ? &peer->shared : &block.shared;
    limit_bytes = shared_->size_bytes();
  } else if (Region* region = block.memory.find(address); region && (op == Op::load || !region->constant)) {
    region_ = region;
    limit_bytes = region->limit_bytes;
  }
  size_bytes_ = std::min(size_bytes, limit_bytes - std::min(offset_, limit_bytes));
  const bool is_aligned = offset_ % alignment_bytes == 0;
  if ((size_bytes_ != size_bytes || !is_aligned) && (by.steering & kMissingData) != 0) {
    block.log.strayed = true;
    size_bytes_ = 0;
  } else if (!is_aligned) {
    const std::string what =
        describe_invalid_access(block, {.op = op, .size_bytes = alignment_bytes}, address, size_bytes);
    throw MisalignedAddress(by.warp.error(by.op, by.lane, what, ExitCode::bad_input));
  } else if (size_bytes_ != size_bytes) {
    reject(op, address, size_bytes);
  }
  block.log.work += kWorkPerExtent + size_bytes_ / kBytesPerWork;
  if (size_bytes_ == 0) {
    shared_ = nullptr;
    region_ = nullptr;
  }
  if (region_ == nullptr) return;
  block.log.extents_bytes[index] = std::max(block.log.extents_bytes[index], offset_ + size_bytes_);
  region_->note_use(op != Op::store && by.op.tracking == Tracking::steering, op != Op::load);
}

void Extent::announce(Op op) const {
  if (region_ == nullptr) return;
  const Block& block = by_.warp.block;
  const auto op_index = static_cast<uint32_t>(&by_.op - block.program.ops.data());
  for (Observer* observer : block.op_observers) {
    observer->moved_in_bulk({by_.warp.index, op_index, op, region_->buffer, offset_, size_bytes_});
  }
}

void Extent::reject(Op op, uint64_t address, uint64_t size_bytes) const {
  Block& block = by_.warp.block;
  const auto what = [&] {
    return describe_invalid_access(block, {.op = op, .size_bytes = 1}, address + size_bytes_, size_bytes);
  };
  const bool is_harmless = block.options.host != nullptr && op == Op::load && region_ != nullptr &&
                           size_bytes < kHarmlessBytes && offset_ < region_->limit_bytes + kHarmlessBytes;
  if (!is_harmless) by_.fault(what());
  if (!std::exchange(block.log.read_outside[by_.op.place], 1)) {
    block.options.host->read_outside(by_.op.place,
                                     by_.warp.error(by_.op, by_.lane, what(), ExitCode::bad_input));
  }
}

template <class Each>
void Extent::for_each_page(Each each) const {
  try {
    for (uint64_t done = 0, length = 0; region_ != nullptr && done < size_bytes_; done += length) {
      const uint64_t within = (offset_ + done) % kPageBytes;
      length = std::min(kPageBytes - within, size_bytes_ - done);
      each((offset_ + done) / kPageBytes, within, done, length);
    }
  } catch (const OutOfMemory& full) {
    fault_out_of_memory(by_.warp, by_.op, LaneMask{1} << by_.lane, *region_, full);
  }
}

std::span<std::byte> Extent::shared_bytes() const {
  return shared_ != nullptr ? std::span(shared_->bytes() + offset_, size_bytes_) : std::span<std::byte>();
}

void Extent::read(std::span<std::byte> bytes) const {
  std::ranges::fill(bytes.subspan(size_bytes_), std::byte{});
  std::ranges::copy(shared_bytes(), bytes.begin());
  for_each_page([&](uint64_t index, uint64_t within, uint64_t done, uint64_t length) {
    if (const std::byte* page = region_->page(index, false)) {
      std::copy_n(page + within, length, &bytes[done]);
    } else {
      std::fill_n(&bytes[done], length, std::byte{});
    }
  });
}

void Extent::write(std::span<const std::byte> bytes) {
  if (shared_ != nullptr) std::ranges::copy(bytes, shared_bytes().begin());
  for_each_page([&](uint64_t, uint64_t, uint64_t done, uint64_t length) {
    region_->write(offset_ + done, bytes.subspan(done, length));
  });
}

Sources Extent::sources() const {
  if (!by_.warp.tracks(by_.op)) return 0;
  const Block& block = by_.warp.block;
  Sources sources = by_.steering;
  const auto add = [&, reader = static_cast<uint32_t>(block.ordinal + 1)](const Mark* marks, uint64_t count) {
    for (const Mark mark : std::span(marks, count)) sources |= mark.sources(reader);
  };
  if (shared_ != nullptr) add(shared_->marks() + offset_, size_bytes_);
  for_each_page([&](uint64_t index, uint64_t within, uint64_t, uint64_t length) {
    if (const Mark* marks = block.ordered ? region_->marks(index, false) : nullptr) {
      add(marks + within, length);
    } else {
      sources |= region_->source;
    }
  });
  return sources;
}

void Extent::mark(Sources sources) {
  if (!by_.warp.tracks(by_.op)) return;
  const Block& block = by_.warp.block;
  const Mark mark = Mark::of(sources | by_.steering, static_cast<uint32_t>(block.ordinal + 1));
  if (shared_ != nullptr) std::fill_n(shared_->marks() + offset_, size_bytes_, mark);
  if (!block.ordered) return;
  for_each_page([&](uint64_t index, uint64_t within, uint64_t, uint64_t length) {
    std::fill_n(region_->marks(index, true) + within, length, mark);
  });
}

}  // namespace coalcheck::simulate
