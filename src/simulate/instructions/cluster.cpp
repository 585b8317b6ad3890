// Addresses in the shared memory of a cluster's other blocks. address_space.h has their layout.
#include "simulate/instructions/opcodes.h"
#include "simulate/machine/address_space.h"

namespace coalcheck::simulate {
namespace {

// The window starts at a multiple of 2^32, so these two work for generic addresses too. A block that is alone
// in its cluster gets no address by rank, so that an out-of-range address can't be mistaken for one.
uint64_t map_to_rank(uint64_t address, uint32_t rank, uint32_t ranks) {
  const uint64_t part = ranks == 1 && rank == 0 ? 0 : std::min(rank, kMaxClusterBlocks) + 1;
  return (address >> 32 << 32) + part * kPeerBytes + address % kPeerBytes;
}

uint32_t rank_at(uint32_t address, uint32_t own_rank) {
  return address < kPeerBytes ? own_rank : static_cast<uint32_t>(address / kPeerBytes - 1);
}

void lower_map_address(Emitter& e) {
  e.space();
  e.write(0, e.compute<map_to_rank>(e.read(1, e.type()), e.read(2, ptx::kU32),
                                    e.builder.special("%cluster_nctarank")));
}

void lower_get_rank(Emitter& e) {
  e.space();
  e.write(0, e.compute<rank_at>(e.read(1, e.type()), e.builder.special("%cluster_ctarank")));
}

constexpr auto kClusterOpcodes =
    std::to_array<Opcode>({{"mapa", lower_map_address}, {"getctarank", lower_get_rank}});

}  // namespace

std::span<const Opcode> cluster_opcodes() { return kClusterOpcodes; }

}  // namespace coalcheck::simulate
