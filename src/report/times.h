// Where a run's time goes: by kernel, and by the Python lines that only move data. The text report and the
// HTML page draw their tables from these rows, which point into the report.
#pragma once

#include <string>
#include <vector>

#include "report/wording/summary.h"
#include "types/result.h"

namespace coalcheck::report {

struct KernelRow {
  std::string name;
  std::string line;               // Of a call: "train.py:18". Otherwise empty.
  const Result* worst = nullptr;  // The one that loses most.
  Totals sum;
  bool measured = true;  // Otherwise some of its time is an estimate.
};

// A program's results of one kernel, or of one call of PyTorch, make a row. Elsewhere each result has its
// own. The rows that lose most time come first, and then the longest.
std::vector<KernelRow> time_by_kernel(const Report& report);

struct DataMovement {
  struct Line {
    const OperatorCall* call = nullptr;  // Has a stack.
    double share = 0;
    double backward_share = 0;

    const char* pass() const;  // "forward", "backward" or "both"
  };

  // Shares are of the time in kernels.
  double share = 0;
  std::vector<Line> lines;  // Largest first, without the negligible.

  std::string sentence() const;
};

// What is spent on copies, casts and fills, however well they are coalesced.
DataMovement data_movement(const Report& report);

}  // namespace coalcheck::report
