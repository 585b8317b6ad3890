#include "simulate/machine/memory_request.h"
#include "simulate/over_limit.h"
#include "support/text.h"

namespace coalcheck::simulate {
namespace {

std::string outside_shared(const Block& block, int64_t offset) {
  const uint64_t rank = static_cast<uint64_t>(offset) / kPeerBytes - 1;
  if (block.peer_at(offset) != nullptr) {
    return fmt::format("at byte {} of the shared memory of the block of rank {}, which has {} B",
                       offset % kPeerBytes, rank, block.shared.size_bytes());
  }
  if (rank <= kMaxClusterBlocks && offset % kPeerBytes < block.shared.size_bytes() &&
      rank >= block.peers.size()) {
    return fmt::format("in the shared memory of a block that its cluster of {} doesn't have",
                       block.peers.size());
  }
  const bool unsized = block.program.has_dynamic_shared && block.launch.dynamic_shared_bytes == 0;
  return fmt::format("at byte {} of shared memory, which has {} B{}", offset, block.shared.size_bytes(),
                     unsized ? ". Give the size of its extern array: <<<grid, block, BYTES>>>" : "");
}

std::string outside_region(const Region& region, const MemoryOperand& operand, int64_t offset,
                           bool in_program) {
  const std::string& name = region.buffer.name;
  const std::string place = fmt::format("at byte {} of '{}'", offset, name);
  if (offset < 0 && in_program) {
    return fmt::format("{}, before the start of its {} B", place, region.limit_bytes);
  }
  const auto elements = [&](uint64_t bytes) { return (bytes + operand.size_bytes - 1) / operand.size_bytes; };
  if (offset < 0) {
    return fmt::format(
        "{}: a negative index. If the pointer is meant to lie inside a buffer, pass '{} + N', "
        "with N at least {}",
        place, name, elements(-offset));
  }
  if (offset % operand.size_bytes != 0) {
    return fmt::format("{}: a misaligned address, as it must be a multiple of {}", place, operand.size_bytes);
  }
  if (offset + operand.size_bytes <= static_cast<int64_t>(region.limit_bytes)) {
    if (region.constant) return place + ", which is read-only";
    return fmt::format(
        "{}: a negative index that wrapped around as an unsigned number. Guard it, or use a "
        "signed index and pass '{} + N'",
        place, name);
  }
  if (region.limit_bytes == region.buffer.size_bytes) {
    return fmt::format("{}, past the end of its {} B", place, region.limit_bytes);
  }
  return fmt::format("{}, past the cap of {} on a buffer's size", place, format_bytes(kMaxBufferBytes));
}

std::string locate(Block& block, const MemoryOperand& operand, uint64_t address) {
  const uint64_t index = region_of(address);
  const auto offset = static_cast<int64_t>(address - region_address(index));
  if (index <= kLocalWindow && offset % operand.size_bytes != 0) {
    return fmt::format("at byte {} of {} memory: a misaligned address, as it must be a multiple of {}",
                       offset, index == kSharedWindow ? "shared" : "local", operand.size_bytes);
  }
  if (index == kSharedWindow) return outside_shared(block, offset);
  if (index == kLocalWindow) return fmt::format("at byte {} of its local memory, outside any array", offset);
  const bool in_program = block.options.host != nullptr;
  if (const Region* region = block.memory.find(address)) {
    return outside_region(*region, operand, offset, in_program);
  }
  if (address < (uint64_t{1} << 32)) return fmt::format("through a null pointer, at {:#x}", address);
  if (in_program && address < kHostAddressLimit && !Aliases::covers(address)) {
    return fmt::format("at {:#x}, an address of the host that is neither managed nor pinned", address);
  }
  if (in_program && index < block.memory.region_count()) {
    return fmt::format("at byte {} of memory that was freed", offset);
  }
  if (in_program) return fmt::format("at the wild address {:#x}, which is in no allocation", address);
  return fmt::format("at the wild address {:#x}, which is in no buffer: each is capped at {}", address,
                     format_bytes(kMaxBufferBytes));
}

}  // namespace

std::string describe_invalid_access(Block& block, const MemoryOperand& operand, uint64_t address,
                                    uint64_t whole_bytes) {
  constexpr std::array kVerbs = {"reads", "writes", "updates"};
  return fmt::format("{} {} B {}", kVerbs.at(static_cast<size_t>(operand.op)),
                     std::max<uint64_t>(operand.size_bytes, whole_bytes), locate(block, operand, address));
}

void fault_out_of_memory(const Warp& warp, const MicroOp& op, LaneMask lanes, const Region& region,
                         OutOfMemory full) {
  throw OverLimit(
      warp.error(op, *EachLane{lanes}, describe_out_of_memory(region, full), ExitCode::bad_input));
}

std::string describe_out_of_memory(const Region& region, OutOfMemory full) {
  if (full == OutOfMemory::of_marks) {
    return fmt::format(
        "writes '{}' in so many small pieces that noting which block wrote each passes the cap of {}. Use a "
        "smaller launch",
        region.buffer.name, format_bytes(kMaxMarkBytes));
  }
  return fmt::format(
      "touches so much of '{}' that the launch passes the cap of {} on the memory in use. "
      "Check the index, or use a smaller launch",
      region.buffer.name, format_bytes(kMaxResidentBytes));
}

}  // namespace coalcheck::simulate
