#include "report/diff/times.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "report/estimates.h"
#include "report/ranking.h"
#include "report/wording.h"

namespace coalcheck::report {
namespace {

using Kind = TimeChange::Kind;

// Measures of work that differ by less than this are equal, as a halo or a tail block adds that much.
constexpr double kEqualWork = 1.05;
// The same call may touch this many times the bytes through padding. Beyond that, a macro or the data set its
// size.
constexpr double kMostPadding = 1.5;
// Between two small launches, the time as given counts only if it changed this much. Most of it is overhead.
constexpr double kSmallLaunchChange = 2;
// Times measured in a program vary with its caches, its other streams and the GPU's clocks. They count only
// if they changed by this factor, and by more than the start of a launch takes.
constexpr double kMeasuredChange = 1.5;
constexpr double kLeastMeasuredChangeNs = 5000;

bool within(double ratio, double margin) { return ratio <= margin && ratio * margin >= 1; }

// The mean of one side's launches.
struct Side {
  double ns = 0;
  double scaled_ns = 0;
  double unaccepted_ns = 0;  // `scaled_ns`, had the accepted findings been mended.
  double mended_ns = 0;
  double distinct_bytes = 0;
  double threads = 0;
  double requested_bytes = 0;
  bool fills_gpu = false;
  std::optional<Doubt> doubt;
  std::set<std::string> gpus;  // With an empty name for a result that has no estimate.
  std::set<Dim3> blocks;
  std::set<Cause> causes;
  std::set<std::string> symbols;
  std::set<std::string> calls;  // The launch lines from <<< on. Empty ones are left out.

  // With `measured`, the times are those that the program measured.
  Side(const std::vector<const Result*>& results, bool measured) {
    double launches = 0;
    for (const Result* result : results) launches += static_cast<double>(launches_of(*result));
    for (const Result* result : results) {
      gpus.insert(result->estimate ? result->estimate->gpu : "");
      if (result->estimate) add(*result, std::max(launches, 1.0), measured);
    }
  }

  void add(const Result& result, double all_launches, bool measured) {
    const Estimate& estimate = *result.estimate;
    const double share = static_cast<double>(launches_of(result)) / all_launches;
    const double own_ns = share * (measured ? result.kernel_time->ns : report::scaled_ns(estimate));
    ns += measured ? own_ns : share * estimate.ns;
    scaled_ns += own_ns;
    mended_ns += own_ns / estimate.slowdown;
    unaccepted_ns += own_ns / estimate.slowdown * estimate.unaccepted_slowdown;
    distinct_bytes += share * static_cast<double>(estimate.distinct_bytes);
    threads += share * static_cast<double>(estimate.threads);
    requested_bytes +=
        static_cast<double>(result.global_traffic().ideal_bytes) * result.coverage.scale() / all_launches;
    fills_gpu |= estimate.fills_gpu;
    if (estimate.doubt && !measured) doubt = estimate.doubt;
    blocks.insert(result.block);
    for (const Finding& finding : result.findings) causes.insert(finding.cause);
    symbols.insert(result.symbol);
    if (const size_t start = result.launch.find("<<<"); start != std::string::npos) {
      std::string call = result.launch.substr(start);
      std::erase(call, ' ');
      calls.insert(call);
    }
  }
};

double growth(double before, double after) { return before > 0 && after > 0 ? after / before : 1; }

// How many times the work `after` does. Each measure alone can mislead: a fix may touch fewer bytes, use
// fewer threads or request less. A larger problem raises at least two of them, so the middle one is taken.
double work_growth(const Side& before, const Side& after, bool same_code) {
  std::array measures = {growth(before.distinct_bytes, after.distinct_bytes),
                         growth(before.threads, after.threads),
                         growth(before.requested_bytes, after.requested_bytes)};
  // The same data or the very same call, handled in another way.
  const bool same_call = !before.calls.empty() && before.calls == after.calls;
  if (!same_code && within(measures[0], same_call ? kMostPadding : kEqualWork)) return 1;
  std::ranges::sort(measures);
  return within(measures[1], kEqualWork) ? 1 : measures[1];
}

double time_growth(const Side& before, const Side& after, double margin) {
  const double as_given = growth(before.ns, after.ns);
  const bool both_small = !before.fills_gpu && !after.fills_gpu;
  return within(as_given, both_small ? kSmallLaunchChange : margin)
             ? growth(before.scaled_ns, after.scaled_ns)
             : as_given;
}

// Time may grow with anything from none of the work, for a launch that is all overhead, to its square, for
// all pairs of bodies. Within that range a launch is slower only if its findings also cost more than they
// did.
bool is_slower(double time, double work, double slowdown, double margin) {
  return time > margin * std::max(1.0, work * work) || (time > margin * work && slowdown > margin);
}

}  // namespace

double measured_noise(double before_ns, double after_ns) {
  return std::max(kMeasuredChange, 1 + ratio(kLeastMeasuredChangeNs, std::min(before_ns, after_ns)));
}

std::optional<TimeChange> compare_times(const Counterparts& launch, bool same_accesses,
                                        double tolerance_percent) {
  const auto was_timed = [](const Result* result) { return result->kernel_time.has_value(); };
  const bool measured =
      std::ranges::all_of(launch.before, was_timed) && std::ranges::all_of(launch.after, was_timed);
  const Side before(launch.before, measured);
  const Side after(launch.after, measured);
  if (before.gpus != after.gpus || after.gpus.size() != 1 || after.gpus.contains("")) return std::nullopt;

  const double noise = measured ? measured_noise(before.ns, after.ns) : kNotableGain;
  const double margin = std::max(noise, 1 + tolerance_percent / 100);
  const bool same_code = same_accesses && before.blocks == after.blocks && before.causes == after.causes;
  const double work = work_growth(before, after, same_code);
  const double time = time_growth(before, after, margin);
  const double slowdown = growth(before.scaled_ns / before.mended_ns, after.scaled_ns / after.mended_ns);
  const double accepted =
      growth(before.scaled_ns / before.unaccepted_ns, after.scaled_ns / after.unaccepted_ns);
  const bool other_arguments = before.symbols == after.symbols && !before.calls.empty() &&
                               !after.calls.empty() && before.calls != after.calls &&
                               within(growth(before.threads, after.threads), kEqualWork) &&
                               launch.before[0]->grid == launch.after[0]->grid && within(slowdown, margin);

  TimeChange change{
      .kernel = title(*launch.after[0]), .before_ns = before.ns, .after_ns = after.ns, .measured = measured};
  change.what = within(time, margin) ? "about the same"
                : time > 1           ? factor(time) + " slower"
                                     : factor(1 / time) + " faster";
  if (time != growth(before.ns, after.ns) && !within(time, margin)) {
    change.what += " on a grid that fills the GPU";
  }
  if (work != 1) change.what += fmt::format(", for {} the work", factor(work));

  if (const std::optional<Doubt> doubt = after.doubt ? after.doubt : before.doubt) {
    change.kind = Kind::unknown;
    change.what = fmt::format("only a rough estimate, as {}", doubt_text(*doubt));
  } else if (same_code && (work != 1 || other_arguments)) {
    if (work == 1 && !within(time, margin)) change.what += ", with other arguments";
  } else if (is_slower(time, work, slowdown, margin)) {
    change.kind =
        is_slower(time / accepted, work, slowdown / accepted, margin) ? Kind::slower : Kind::accepted;
  } else if (is_slower(1 / time, 1 / work, 1 / slowdown, margin)) {
    change.kind = Kind::faster;
  }
  return change;
}

}  // namespace coalcheck::report
