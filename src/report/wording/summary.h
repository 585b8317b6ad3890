// What a result or a whole report comes to: its sums, its answer in a line, and the grounds for that.
// Every figure here is scaled by its result's coverage.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/formats.h"
#include "types/result.h"

namespace coalcheck::report {

struct Totals {
  // Of global memory, without the accesses that depend on data.
  double moved_bytes = 0;
  double excess_bytes = 0;
  Verdict verdict = Verdict::not_judged;  // The worst.
  double elapsed_ns = 0;
  double lost_ns = 0;  // What mending every finding would save of it.
  // As `elapsed_ns`, but a launch that the CPU ran, and that is too small to fill the GPU, counts only with
  // its share of a grid that does.
  double working_ns = 0;
  double worst_slowdown = 0;  // Zero if nothing has an estimate.

  std::optional<Step> step;  // If set, savings are parts of it.

  void add(const Result& result);
  double excess_share() const;
  // Whether the inputs were a test's, so that the savings mean something only as shares.
  bool is_test_sized() const { return 2 * working_ns < elapsed_ns; }
  double share_of_time(double saved_ns) const;
};
Totals totals(std::span<const Result> results);

// The unscaled sum of a result's global accesses of one kind, without those that depend on data.
Traffic traffic_of(const Result& result, Op op);

// Whether it matters, in one line that follows the verdict: "transpose: about 6.9× slower than it need be".
// Without an estimate: "copy (…): 75% of the sectors moved are excess".
std::string headline(const Result& result);
std::string headline(const Report& report);

// The sentences under a headline that rests on an estimate: the figures behind it. Otherwise empty.
std::vector<std::string> grounds(const Result& result);
// The same for a program.
std::vector<std::string> program_grounds(const Report& report, Detail detail);

// Empty if the report doesn't have that line.
std::string_view source_text(const Report& report, const SourceLine& source);

// Empty if the result doesn't have that parameter.
std::string parameter_text(const Result& result, std::string_view name);

}  // namespace coalcheck::report
