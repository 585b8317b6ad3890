// How the source declares a buffer. It lets advice use the author's own types, and never changes a count.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coalcheck {

struct Declaration {
  enum class Kind {
    unknown,  // As in a trace, or behind a void pointer or a template parameter.
    number,
    vector,          // One of CUDA's, such as float3.
    record,          // A struct or class.
    library_record,  // One that its user can't change, such as curandState.
  };
  Kind kind = Kind::unknown;
  std::string type;                  // Of an element, as the source spells it. Empty if unknown.
  uint32_t element_bytes = 0;        // Zero if unknown.
  std::vector<std::string> extents;  // Of an array in shared memory, as written: {"TILE", "32"}.
  uint64_t row_bytes = 0;            // The length of its last dimension, if it has several. Zero if unknown.

  bool is_struct() const { return kind != Kind::unknown && kind != Kind::number; }
  bool operator==(const Declaration&) const = default;
};

}  // namespace coalcheck
