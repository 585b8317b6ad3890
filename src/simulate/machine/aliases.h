// The addresses by which a whole program knows its device memory.
//
// A GPU's pointers are ordinary user addresses, so programs keep tags in their top 16 bits. Simulated
// addresses need those bits. So each region also gets an alias in a range of user addresses that Linux leaves
// unused, which is translated as a managed pointer is.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace coalcheck::simulate {

class Aliases {
 public:
  // No pair of round 32-bit numbers looks like one of these addresses.
  static constexpr uint64_t kStart = 0x3101'0000'0000;
  static constexpr uint64_t kEnd = 0x3fff'0000'0000;
  static bool covers(uint64_t address) { return address - kStart < kEnd - kStart; }

  // Replaces the alias that the number had. Throws CannotMeasure if there is no room.
  void assign(uint32_t region, uint64_t size_bytes);
  // Zero if the region has none.
  uint64_t of(uint32_t region) const { return region < by_region_.size() ? by_region_[region] : 0; }
  // The simulated address, for one in or around an alias. Any other is returned unchanged.
  uint64_t translate(uint64_t address) const;

 private:
  // A region's bytes, with a margin on each side by which a stray access still tells what it was meant for.
  struct Span {
    uint64_t end;
    uint32_t region;
  };

  std::map<uint64_t, Span> spans_;  // By where each starts.
  std::vector<uint64_t> by_region_;
  uint64_t next_ = kStart;
};

}  // namespace coalcheck::simulate
