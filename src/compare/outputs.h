// What one version of a kernel or program produced, and how two of those are compared.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ptx/type.h"
#include "types/comparison.h"

namespace coalcheck::compare {

// The type of the value that was last stored to a byte, and whether an atomic stored it.
enum Kind : uint8_t {
  kUnwritten,
  kU8,
  kS8,
  kU16,
  kS16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kBf16,
  kF32,
  kF64,
  kByAtomic = 0x80
};
Kind kind_of(ptx::Type scalar);

// A part of a buffer, as a launch left it or as a program copied it to the host.
struct Output {
  std::string name;
  uint64_t address = 0;       // Of the first byte, on the simulated device.
  uint64_t offset_bytes = 0;  // Of the same, in its buffer.
  std::vector<std::byte> bytes;
  std::vector<uint8_t> kinds;  // Of each byte, up to the last that was written. Empty if that is unknown.
  std::map<uint64_t, Writer> writers;  // By address, for those that the run was told to follow.
};

struct Observed {
  std::vector<Output> outputs;
  std::vector<Hazard> hazards;
  bool races_unchecked = false;  // A kernel synchronises in a way that the check for races doesn't follow.
  bool has_barrier = false;
  bool truncated = false;  // There was more than kMaxOutputBytes, and the rest was dropped.
};
inline constexpr uint64_t kMaxOutputBytes = uint64_t{1} << 30;

// For passing it from a program's process to coalcheck's.
std::string encode(const Observed& observed);
Observed decode(std::string_view encoded);

// Floating-point values are equal if |new - old| <= absolute + relative × |old|, or if both are NaN.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Compared {
  Difference difference;                // Nothing differs if its `differing` is zero.
  std::array<uint64_t, 2> addresses{};  // Of the first differing element, in the old version and the new.
};

// Compares the parts of one buffer, which match in size. If they are from a `sample` of the blocks, only the
// elements that both versions stored are compared, and not those that atomics accumulate.
Compared compare(std::span<const Output> old_parts, std::span<const Output> new_parts, Tolerance tolerance,
                 bool sample);

// Each hazard once, marked with the versions that have it. Lines move between versions, so hazards are
// matched by their kind and their array. The new version has one of its own if it has more of a sort than the
// old.
std::vector<Hazard> match_hazards(const std::vector<Hazard>& before, const std::vector<Hazard>& after);

}  // namespace coalcheck::compare
