#include "report/diff/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "report/diff/pairing.h"
#include "report/diff/times.h"
#include "report/ranking.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/lists.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

// A kernel with less of a call's time, such as one of its first use, doesn't tell how often it was made.
constexpr double kLeastShareOfTime = 0.05;
// A call that adds less to the time of all is no regression. Among hundreds, one always does.
constexpr double kLeastShareOfRun = 0.01;

struct Call {
  OperatorCall op;
  SourceLine line;
  std::string_view text;  // Of the line. Empty if the report doesn't have it.
  double ns = 0;          // Of one call.
  double share = 0;       // Of the time in all kernels.
  bool measured = true;
  double slowdown = 1;  // Without an accepted finding.
  std::string model;    // That gave the slowdown.

  bool matters(double slower_by) const { return share * (1 - 1 / slower_by) >= kLeastShareOfRun; }
  double elements() const {
    double sum = 1;
    for (const std::vector<uint64_t>& shape : op.shapes) {
      sum += std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies{});
    }
    return sum;
  }
  std::string title() const {
    return fmt::format("{} at {}{}{}", op.name.empty() ? "compiled code" : op.name,
                       without_folders(to_string(line)), op.module.empty() ? "" : " in ", op.module);
  }
};

Call sum_up(const OperatorCall& op, const std::vector<const Result*>& kernels, const Report& report,
            double run_ns) {
  Call call{op};
  double all_ns = 0;
  for (const Result* kernel : kernels) all_ns += total_ns(*kernel);
  uint64_t times = ~uint64_t{0};
  for (const Result* kernel : kernels) {
    if (!kernel->accesses.empty()) call.line = kernel->accesses.front().source;
    if (kernel->estimate) {
      call.slowdown = std::max(call.slowdown, kernel->estimate->unaccepted_slowdown);
      call.model = model_of(report, *kernel);
    }
    if (total_ns(*kernel) < kLeastShareOfTime * all_ns / static_cast<double>(kernels.size())) continue;
    times = std::min(times, launches_of(*kernel));
    call.measured &= kernel->kernel_time.has_value();
  }
  if (call.line.line == 0 && !op.stack.empty()) call.line = op.stack.front();
  call.text = source_text(report, call.line);
  call.ns = ratio(all_ns, times);
  call.share = ratio(all_ns, run_ns);
  return call;
}

std::vector<Call> calls_in(const Report& report) {
  std::map<OperatorCall, std::vector<const Result*>> kernels;
  double run_ns = 0;
  for (const Result& result : report.results) {
    run_ns += total_ns(result);
    if (!result.library_kernel || !result.operator_call) continue;
    OperatorCall op = *result.operator_call;
    op.backward.clear();
    kernels[op].push_back(&result);
  }
  return transformed(kernels,
                     [&](const auto& call) { return sum_up(call.first, call.second, report, run_ns); });
}

// Without measured times, only a finding that has come or gone tells of a change.
TimeChange compare_pair(const Call& before, const Call& after, bool same_gpu, double tolerance_percent) {
  const bool measured = same_gpu && before.measured && after.measured;
  if (!measured && before.model != after.model) {
    const bool both_timed = before.measured && after.measured;
    return {TimeChange::Kind::unknown,  after.title(), before.ns, after.ns, both_timed,
            "of another GPU or version"};
  }
  const double time = measured ? ratio(after.ns, before.ns) : after.slowdown / before.slowdown;
  const double work = measured ? after.elements() / before.elements() : 1;
  const double margin = std::max(measured_noise(before.ns, after.ns), 1 + tolerance_percent / 100);
  TimeChange change{TimeChange::Kind::same, after.title(), before.ns, after.ns, measured, "about the same"};
  if (time > margin * std::max(1.0, work * work)) {
    if (after.matters(time)) change.kind = TimeChange::Kind::slower;
    change.what = factor(time) + " slower";
  } else if (time > 0 && time * margin < std::min(1.0, work * work)) {
    change.kind = TimeChange::Kind::faster;
    change.what = factor(1 / time) + " faster";
  }
  return change;
}

}  // namespace

std::vector<TimeChange> compare_calls(const Report& before, const Report& after, double tolerance_percent) {
  const std::vector<Call> olds = calls_in(before);
  const std::vector<Call> news = calls_in(after);
  Pairing<Call> calls(olds, news);
  const auto pair_by = [&](auto sign) {
    calls.pair_by(
        [&](const Call& of) { return std::optional(std::tuple(of.op.name, of.op.module, sign(of))); });
  };
  pair_by([](const Call& of) { return std::tuple(of.op.stack, of.text, of.op.shapes); });
  pair_by([](const Call& of) { return std::tuple(of.text, of.op.shapes); });
  pair_by([](const Call& of) { return of.op.stack; });
  pair_by([](const Call& of) { return of.text; });
  pair_by([](const Call& of) { return of.op.shapes; });

  std::vector<TimeChange> changes;
  for (const auto& [old, now] : calls.pairs()) {
    if (old != nullptr && now != nullptr) {
      changes.push_back(compare_pair(*old, *now, before.device == after.device, tolerance_percent));
    } else if (now != nullptr && now->matters(now->slowdown) &&
               now->slowdown >= measured_noise(now->ns / now->slowdown, now->ns)) {
      changes.push_back({TimeChange::Kind::slower, now->title(), 0, now->ns, now->measured,
                         fmt::format("new, and {} slower than it need be", factor(now->slowdown))});
    }
  }
  return changes;
}

}  // namespace coalcheck::report
