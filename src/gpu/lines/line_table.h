// From an instruction in a cubin to a line of source. CUPTI's own correlation gives only the innermost line,
// which is often in a toolkit header, so this reads the chain of inlined calls from the cubin itself.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/lines/line_program.h"
#include "support/toolkit.h"
#include "types/source_line.h"

namespace coalcheck::gpu {

// Turns a file name in a line table into the one to report, or into "" if the file isn't the user's own.
using ReportedFile = std::function<std::string(const std::string&)>;

// The fields of the same names in MeasuredAccess.
struct UserLines {
  SourceLine source;  // Empty if the instruction has no line.
  std::vector<SourceLine> callers;

  bool operator==(const UserLines&) const = default;
};

class LineTable {
 public:
  // Keeps nothing of `cubin`, which need not have line information. Throws CannotMeasure if it is damaged.
  explicit LineTable(std::string_view cubin) : LineTable(read_cubin(cubin)) {}
  explicit LineTable(Cubin parts);

  // The line of the instruction `offset` bytes into `function`, then each call that it was inlined at,
  // outwards. Files are named as in the cubin. Empty if the instruction has no line.
  std::vector<SourceLine> chain(std::string_view function, uint64_t offset) const;

  // Those lines of the chain that are in the user's own files, under the names to report. If none is, the
  // innermost line of all stands in.
  UserLines user_lines(std::string_view function, uint64_t offset,
                       const ReportedFile& reported_file = users_file) const;

 private:
  std::map<std::string, CodeAddress, std::less<>> functions_;
  LineRows table_;
  std::vector<uint32_t> rows_by_address_;
};

}  // namespace coalcheck::gpu
