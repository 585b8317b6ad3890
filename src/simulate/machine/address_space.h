// The addresses that a kernel sees. They are never host addresses: each is looked up and checked.
//
// Every region has a slice of 2^40 addresses and starts in the middle of it, so that an index that is
// negative or far too large still tells which region was meant.
#pragma once

#include <cstdint>

namespace coalcheck::simulate {

inline constexpr int kSliceBits = 40;
// Unlikely as a number of any type, so that a pointer can be recognised among a launch's arguments.
inline constexpr uint64_t kFirstRegionAddress = 0x5ca1'0000'0000'0000;

// Regions in order: these, then the module's variables, then the launch's buffers.
enum FixedRegion : uint32_t {
  kSharedWindow,
  kLocalWindow,
  kFunctionTable,
  kUnknownRegion,  // Stands for whatever a pointer in missing data points to.
  kParameterRegion,
  kHeapRegion,
  kFirstVariableRegion,
};

constexpr uint64_t region_address(uint64_t region) { return kFirstRegionAddress + (region << kSliceBits); }

constexpr uint64_t displace(uint64_t address, uint64_t offset) { return address + offset; }

constexpr uint64_t region_of(uint64_t address) {
  return (address - kFirstRegionAddress + (uint64_t{1} << (kSliceBits - 1))) >> kSliceBits;
}

}  // namespace coalcheck::simulate
