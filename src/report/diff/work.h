// Tells a larger problem from a slower kernel.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "types/result.h"

namespace coalcheck::report {

// `after` over `before`, or 1 if either is unknown.
double growth(double before, double after);
bool within(double ratio, double margin);

// What one side's launches were asked to do. Figures are means of a launch.
struct Work {
  Work(const Report& report, const std::vector<const Result*>& results);  // Each must have an estimate.

  double launches = 0;  // In all, and at least one.
  double distinct_bytes = 0;
  double threads = 0;
  double requested_bytes = 0;
  // The parts of `requested_bytes`, once by buffer and once by the text of the line.
  std::map<std::pair<std::string_view, Op>, double> parts_bytes;
  std::set<Dim3> grids;
  std::set<Dim3> blocks;
  std::set<std::string> arguments;  // Those of launch lines, without the buffers. A program has none.
  bool of_pattern = false;
};

// Whether the grids differ only as those of nearly equal problems do: by a few percent, or by a last block.
bool differ_by_a_tail(const Work& before, const Work& after);

// Whether the arguments differ at all. Without launch lines, the bytes requested tell.
bool has_other_arguments(const Work& before, const Work& after);

// How many times the work `after` does. `same_way` tells that code, block and the cost of each access stayed,
// and `new_code` that the code is known to have changed.
double work_growth(const Work& before, const Work& after, bool same_way, bool new_code);

// Whether `after` was given fewer threads than its `work`, from work_growth, explains.
bool lost_threads(const Work& before, const Work& after, double work);

}  // namespace coalcheck::report
