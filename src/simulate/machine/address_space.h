// The simulated addresses that a kernel sees. A region is one buffer, variable or memory window.
//
// Every region has a slice of 2^40 addresses and starts in the middle of it, so that an index that is
// negative or far too large still tells which region was meant.
#pragma once

#include <cstdint>

namespace coalcheck::simulate {

inline constexpr int kSliceBits = 40;
// Unlikely as a number of any type, so that a pointer can be recognised among a launch's arguments.
inline constexpr uint64_t kFirstRegionAddress = 0x5ca1'0000'0000'0000;

// Managed and pinned memory keep their host addresses, which are all below this.
inline constexpr uint64_t kHostAddressLimit = uint64_t{1} << 57;

// The regions that every device has. Variables and buffers get the numbers after them.
enum FixedRegion : uint32_t {
  kSharedWindow,
  kLocalWindow,
  kFunctionTable,
  kUnknownRegion,  // Stands for whatever a pointer in missing data points to.
  kParameterRegion,
  kHeapRegion,
  kGridRegion,  // What the driver gives cooperative groups for a barrier across the grid.
  kFirstAllocatedRegion,
};

// In the shared window, a block's own shared memory starts at offset 0, and that of the cluster's block of
// rank r at (r + 1) * kPeerBytes.
inline constexpr uint64_t kPeerBytes = 1 << 24;
inline constexpr uint32_t kMaxClusterBlocks = 16;

constexpr uint64_t region_address(uint64_t region) { return kFirstRegionAddress + (region << kSliceBits); }

constexpr uint64_t displace(uint64_t address, uint64_t offset) { return address + offset; }

constexpr uint64_t region_of(uint64_t address) {
  return (address - kFirstRegionAddress + (uint64_t{1} << (kSliceBits - 1))) >> kSliceBits;
}

}  // namespace coalcheck::simulate
