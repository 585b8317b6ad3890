// The one answer to "are these the same access?". Rows, merged reports and repeated findings all ask it here.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck {

// An access as its author sees it: a place in the source, the calls that were inlined around it, and what it
// does to which buffer. The copies that unrolling makes of an instruction share one identity. The calls of
// one helper from two lines do not.
struct AccessId {
  std::vector<SourceLine> stack;               // Innermost first. Never empty.
  std::optional<uint64_t> instruction_offset;  // Only without a line, when nothing else locates the access.
  std::string buffer;
  Op op = Op::load;
  Space space = Space::global;
  uint32_t width_bytes = 0;

  // The identity that the like accesses of one line share, such as `in[i - 1] + in[i + 1]`.
  AccessId of_whole_line() const {
    AccessId line = *this;
    for (SourceLine& frame : line.stack) frame.column = 0;
    return line;
  }
  auto operator<=>(const AccessId&) const = default;
};

struct MeasuredAccess;
struct Access;

AccessId id_of(const MeasuredAccess& access);
AccessId id_of(const Access& row);

}  // namespace coalcheck
