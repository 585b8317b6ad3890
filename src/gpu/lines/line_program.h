// Runs the DWARF line program (versions 2 to 4) in a cubin's .debug_line, with NVIDIA's extension that links
// a row to the row of the call that it was inlined at.
//
// elfutils can't do this. Each kernel of a cubin starts at address zero of a section of its own, which only
// the relocations tell. libdw ignores those, and so sorts the rows of all kernels into one list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/lines/cubin.h"

namespace coalcheck::gpu {

// A row applies from its address up to the next row's.
struct LineRow {
  CodeAddress address;
  uint32_t file = 0;  // Index in LineRows::files.
  uint32_t line = 0;  // Zero in the row that ends a run of code.
  uint32_t column = 0;
  std::optional<uint32_t> inlined_at;  // Index of an earlier row.
};

struct LineRows {
  std::vector<std::string> files;
  std::vector<LineRow> rows;  // In the program's order.
};

// Throws CannotMeasure if the program is damaged.
LineRows run_line_program(const Cubin& cubin);

}  // namespace coalcheck::gpu
