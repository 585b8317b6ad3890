#include "report/diff/times.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/diff/work.h"
#include "report/ranking.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"

namespace coalcheck::report {
namespace {

// Between two small launches, the time as given counts only if it changed this much. Most of it is overhead.
constexpr double kSmallLaunchChange = 2;
// Times measured in a program vary with its caches, its other streams and the GPU's clocks. They count only
// if they changed by this factor, and by more than the start of a launch takes.
constexpr double kMeasuredChange = 1.5;
constexpr double kLeastMeasuredChangeNs = 5000;

// The mean of one side's launches.
struct Side : Work {
  double ns = 0;
  double scaled_ns = 0;
  double unaccepted_ns = 0;  // `scaled_ns`, had the accepted findings been mended.
  double mended_ns = 0;
  bool fills_gpu = false;
  std::optional<Doubt> doubt;
  std::set<std::string> models;
  std::set<Cause> causes;
  std::set<std::string> symbols;

  // With `measured`, the times are those that the program measured.
  Side(const Report& report, const std::vector<const Result*>& results, bool measured)
      : Work(report, results) {
    for (const Result* result : results) {
      models.insert(model_of(report, *result));
      add(*result, measured);
    }
  }

  void add(const Result& result, bool measured) {
    const Estimate& estimate = *result.estimate;
    const double share = static_cast<double>(launches_of(result)) / launches;
    const double own_ns = share * (measured ? result.kernel_time->ns : report::scaled_ns(estimate));
    ns += measured ? own_ns : share * estimate.ns;
    scaled_ns += own_ns;
    mended_ns += own_ns / estimate.slowdown;
    unaccepted_ns += own_ns / estimate.slowdown * estimate.unaccepted_slowdown;
    fills_gpu |= estimate.fills_gpu;
    if (estimate.doubt && !measured) doubt = estimate.doubt;
    for (const Finding& finding : result.findings) causes.insert(finding.cause);
    symbols.insert(result.symbol);
  }
};

// What changed from one side to the other. The figures are factors.
struct Growth {
  double margin = 1;  // Up to which a change counts as none.
  double time = 1;
  double work = 1;
  double slowdown = 1;
  double accepted = 1;        // The part of `slowdown` that comments accept.
  bool only_problem = false;  // The same code ran in the same way, on another problem.
};

double time_growth(const Side& before, const Side& after, double margin) {
  const double as_given = growth(before.ns, after.ns);
  const bool both_small = !before.fills_gpu && !after.fills_gpu;
  return within(as_given, both_small ? kSmallLaunchChange : margin)
             ? growth(before.scaled_ns, after.scaled_ns)
             : as_given;
}

Growth growth_of(const Side& before, const Side& after, bool same_way, bool new_code, double margin) {
  const bool tail = differ_by_a_tail(before, after);
  const bool other_arguments = has_other_arguments(before, after);
  if (tail && (same_way || other_arguments) && !before.fills_gpu && !after.fills_gpu) {
    // The grid that fills the GPU repeats a last block that may be almost idle.
    margin *= std::max(growth(before.threads, after.threads), growth(after.threads, before.threads));
  }
  Growth grown{margin, time_growth(before, after, margin), work_growth(before, after, same_way, new_code)};
  if (before.models == after.models) {
    grown.slowdown = growth(before.scaled_ns / before.mended_ns, after.scaled_ns / after.mended_ns);
  }
  grown.accepted = growth(before.scaled_ns / before.unaccepted_ns, after.scaled_ns / after.unaccepted_ns);
  const bool new_fault = before.causes != after.causes && grown.slowdown > margin;
  const bool other_size = grown.work != 1 && !new_fault && !lost_threads(before, after, grown.work);
  const bool runs_alike = tail || (before.grids == after.grids && within(grown.slowdown, margin));
  grown.only_problem = same_way && (other_size || (other_arguments && runs_alike));
  return grown;
}

// Time may grow with anything from none of the work, for a launch that is all overhead, to its square, for
// all pairs of bodies. Within that range a launch is slower only if its findings also cost more than they
// did.
bool is_slower(double time, double work, double slowdown, double margin) {
  return time > margin * std::max(1.0, work * work) || (time > margin * work && slowdown > margin);
}

TimeChange::Kind kind_of(const Growth& grown) {
  const auto [margin, time, work, slowdown, accepted, only_problem] = grown;
  if (only_problem) return TimeChange::Kind::same;
  if (is_slower(time, work, slowdown, margin)) {
    return is_slower(time / accepted, work, slowdown / accepted, margin) ? TimeChange::Kind::slower
                                                                         : TimeChange::Kind::accepted;
  }
  return is_slower(1 / time, 1 / work, 1 / slowdown, margin) ? TimeChange::Kind::faster
                                                             : TimeChange::Kind::same;
}

std::string in_words(const Growth& grown, double as_given) {
  const bool changed = !within(grown.time, grown.margin);
  std::string what = !changed         ? "about the same"
                     : grown.time > 1 ? factor(grown.time) + " slower"
                                      : factor(1 / grown.time) + " faster";
  if (changed && grown.time != as_given) what += " on a grid that fills the GPU";
  if (grown.work != 1) return fmt::format("{}, for {} the work", what, factor(grown.work));
  return changed && grown.only_problem ? what + ", with other arguments" : what;
}

bool all_have(const Counterparts& launch, const auto& member) {
  const auto has = [&](const Result* result) { return (result->*member).has_value(); };
  return !launch.before.empty() && !launch.after.empty() && std::ranges::all_of(launch.before, has) &&
         std::ranges::all_of(launch.after, has);
}

}  // namespace

std::string model_of(const Report& report, const Result& result) {
  if (!result.estimate) return "";
  return fmt::format("{} {} {}", report.tool_version, result.estimate->gpu, result.estimate->gpu_hash);
}

double measured_noise(double before_ns, double after_ns) {
  return std::max(kMeasuredChange, 1 + ratio(kLeastMeasuredChangeNs, std::min(before_ns, after_ns)));
}

std::optional<TimeChange> compare_times(const Report& earlier, const Report& later,
                                        const Counterparts& launch, bool same_accesses,
                                        double tolerance_percent) {
  if (!all_have(launch, &Result::estimate)) return std::nullopt;
  const bool measured = all_have(launch, &Result::kernel_time) && earlier.device == later.device;
  const Side before(earlier, launch.before, measured);
  const Side after(later, launch.after, measured);
  if (!measured && (before.models != after.models || after.models.size() != 1)) return std::nullopt;

  const std::optional<bool> same_hash = launch.has_same_code();
  const bool same_code = same_hash.value_or(before.symbols == after.symbols && before.causes == after.causes);
  const double noise = measured ? measured_noise(before.ns, after.ns) : kNotableGain;
  const Growth grown = growth_of(before, after, same_code && same_accesses && before.blocks == after.blocks,
                                 same_hash == false, std::max(noise, 1 + tolerance_percent / 100));
  const std::string what = in_words(grown, growth(before.ns, after.ns));
  TimeChange change{kind_of(grown), title(*launch.after[0]), before.ns, after.ns, measured, what};
  if (const std::optional<Doubt> doubt = after.doubt ? after.doubt : before.doubt) {
    // A doubt from counts comes with counting on a GPU, and not with the code.
    change.kind = before.doubt || doubt == Doubt::from_counts ? TimeChange::Kind::unknown
                                                              : TimeChange::Kind::less_judged;
    change.what = fmt::format("only a rough estimate, as {}", doubt_text(*doubt));
  }
  return change;
}

}  // namespace coalcheck::report
