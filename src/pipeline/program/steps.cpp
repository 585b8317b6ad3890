#include "pipeline/program/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "report/wording/entries.h"
#include "report/wording/phrases.h"
#include "support/error.h"
#include "support/lists.h"
#include "trials/pytorch/advice.h"
#include "types/result_time.h"

namespace coalcheck::pipeline {
namespace {

using inject::Journal;
using trials::Effects;
using trials::Factors;
using trials::Timeline;
using Groups = std::span<const Journal::Group* const>;

// A smaller saving is lost in a step's noise.
constexpr double kLeastShareOfStep = 0.01;

// A kernel that is timed alone has a start and an end, which overlap with its neighbours' in a program.
double ns_in_program(const Result& result, const Journal::Group& group) {
  const std::vector<double>& times = group.times_ns;
  const double ns = result.kernel_time || times.empty()
                        ? launch_ns(result)
                        : std::reduce(times.begin(), times.end()) / static_cast<double>(times.size());
  return std::max(ns - kEmptyKernelNs, kEmptyKernelNs / 2);
}

bool is_in_loop(const Result& result) { return launches_of(result) > 2; }

std::set<const Result*> results_in(const Timeline& timeline) {
  std::set<const Result*> results;
  for (const trials::Moment& moment : timeline.moments()) results.insert(moment.result);
  return results;
}

// A program with several loops of like weight has no one step.
std::optional<Timeline> find_timeline(const Journal& journal, Groups groups,
                                      std::span<const Result> results) {
  std::map<inject::RecordId, trials::Moment> launches = {{0, {}}};
  for (size_t index = 0; index < results.size(); ++index) {
    launches.try_emplace(groups[index]->id,
                         trials::Moment{&results[index], ns_in_program(results[index], *groups[index])});
  }
  std::vector<trials::Moment> run;
  double skipped_ns = 0;  // In the launches that have no result.
  for (const inject::MomentRecord& record : journal.moments) {
    const auto known = launches.find(record.group);
    if (known == launches.end()) {
      skipped_ns += record.program_ns + record.call_ns;
      continue;
    }
    run.push_back({known->second.result, known->second.kernel_ns,
                   record.program_ns + std::exchange(skipped_ns, 0), record.our_ns, record.call_ns,
                   record.disturbance != inject::MomentRecord::none,
                   record.disturbance == inject::MomentRecord::counted});
  }
  std::optional<Timeline> timeline = Timeline::find(run);
  if (!timeline) return std::nullopt;
  // JAX waits for the GPU without calling CUDA, so its idle time can't be told from the host's own work.
  const bool is_jax = std::ranges::any_of(
      groups, [](const Journal::Group* group) { return (group->record.caveats & inject::kAutotuned) != 0; });
  if (is_jax && timeline->busy_ns() < 0.95 * timeline->step_ns()) return std::nullopt;
  std::set<std::string_view> symbols;
  for (const Result* result : results_in(*timeline)) {
    if (result != nullptr) symbols.insert(result->symbol);
  }
  double inside_ns = 0;
  double other_loops_ns = 0;
  double once_ns = 0;
  for (const Result& result : results) {
    (symbols.contains(result.symbol) ? inside_ns
     : is_in_loop(result)            ? other_loops_ns
                                     : once_ns) += total_ns(result);
  }
  return inside_ns > 4 * other_loops_ns && inside_ns > once_ns ? timeline : std::nullopt;
}

bool uses_tf32(const trials::CalledKernel& kernel) {
  const pytorch::Operator& op = kernel.caller->launching;
  const std::string& symbol = kernel.result->symbol;
  return op.name.ends_with("mm") && !op.operands.empty() && op.operands.back().dtype() == "float32" &&
         (symbol.find("tf32") != std::string::npos || symbol.find("tensorop") != std::string::npos ||
          symbol.starts_with("nvjet"));
}

// What wasn't tried, and why.
std::vector<std::string> notes_on(const trials::Trials& tried, std::span<const pytorch::Call> calls,
                                  uint64_t seconds) {
  constexpr size_t kMostNamed = 3;
  const auto named = [&](size_t line) {
    const std::vector<SourceLine> stack = trials::stack_of(calls[line]);
    return calls[line].written.name + (stack.empty() ? "" : " at " + report::frame_text(stack.front()));
  };
  std::vector<std::string> notes, untried, failed;
  for (const trials::Trial& trial : tried.all) {
    if (trial.timed_share < 1) add_if_new(untried, named(trial.blamed_line));
    if (trial.failed_line) add_if_new(failed, named(*trial.failed_line));
  }
  const auto some_of = [&](std::vector<std::string> names) {
    if (names.size() > kMostNamed) {
      names[kMostNamed - 1] = fmt::format("{} more", names.size() - kMostNamed + 1);
    }
    names.resize(std::min(names.size(), kMostNamed));
    return report::list(names);
  };
  if (tried.other_processes > 0) {
    notes.emplace_back("Warning: another process is using this GPU, so the times may be too long.");
  }
  if (!tried.failure.empty()) {
    notes.push_back(
        fmt::format("Warning: not all changes to PyTorch's calls could be timed. {}", tried.failure));
  } else if (!untried.empty() || (tried.ran_out_of_time && tried.all.empty())) {
    notes.push_back(
        fmt::format("{1} s weren't enough to time all that a change to {0} reaches, so more may be saved. "
                    "--measure gives more time.",
                    untried.empty() ? "PyTorch's calls" : some_of(untried), seconds));
  }
  if (!failed.empty()) {
    notes.push_back(fmt::format("Changes to {} couldn't be timed on made-up tensors.", some_of(failed)));
  }
  return notes;
}

Effects advise(const Journal& journal, std::span<const trials::CalledKernel> kernels,
               const std::optional<Timeline>& timeline, const SourceFiles& files, uint64_t seconds,
               std::vector<std::string>& notes) {
  const trials::KernelsByLine by_line = trials::kernels_by_line(kernels, journal.calls);
  trials::Recorded recorded{.interpreter = journal.interpreter,
                            .calls = journal.calls,
                            .has_step = timeline.has_value(),
                            .uses_tf32 = std::ranges::any_of(kernels, uses_tf32)};
  const std::set<const Result*> in_step = timeline ? results_in(*timeline) : std::set<const Result*>{};
  for (const std::vector<Result*>& results : by_line) {
    recorded.lines_ns.push_back(trials::ns_of(results));
    recorded.repeats.push_back(std::ranges::any_of(
        results, [&](const Result* each) { return timeline ? in_step.contains(each) : is_in_loop(*each); }));
  }
  const double all_ns = trials::ns_of(transformed(kernels, &trials::CalledKernel::result));
  if (std::reduce(recorded.lines_ns.begin(), recorded.lines_ns.end()) <= kLeastShareOfStep * all_ns) {
    return {};
  }
  for (const Journal::Invocation& each : journal.invocations) {
    recorded.invocations.push_back({each.call, &each.operation, each.is_differentiated});
  }
  if (seconds == 0) {
    notes.emplace_back(
        "No change to PyTorch's calls was timed, so none is advised. `coalcheck run` times them, unless "
        "--measure is 0.");
    return {};
  }
  trials::Trials tried;
  try {
    tried = trials::try_changes(recorded, seconds);
  } catch (const Error& error) {
    tried = {.failure = error.what()};
  }
  std::ranges::move(notes_on(tried, journal.calls, seconds), std::back_inserter(notes));
  return trials::add_advice(tried, journal.calls, by_line, files);
}

// Of two changes to the same kernels, only the better one counts towards the mended step.
Step step_of(const Timeline& timeline, const Effects& effects, std::span<Result> results) {
  Step step{timeline.step_ns(), std::min(timeline.busy_ns(), timeline.step_ns())};
  const auto saving_of = [&](const Factors& factors) {
    const double ns = step.ns - timeline.step_ns(factors);
    return ns >= kLeastShareOfStep * step.ns ? ns : 0;
  };
  const bool by_step = goes_by_step(results, step);
  std::multimap<double, Factors, std::greater<>> best_first;
  for (Result& result : results) {
    if (result.findings.empty()) continue;
    const auto effect = effects.find(&result);
    const auto factors_for = [&](double gain) {
      return effect != effects.end() ? effect->second : Factors{{&result, {1 / gain}}};
    };
    for (Finding& finding : result.findings) {
      if (by_step) finding.step_saved_ns = saving_of(factors_for(std::max(finding.gain.value_or(1), 1.0)));
    }
    Factors factors = factors_for(result.estimate.value().slowdown);
    if (const double ns = saving_of(factors); ns > 0) best_first.emplace(ns, std::move(factors));
  }
  Factors together;
  for (const auto& [ns, factors] : best_first) {
    for (const auto& [result, factor] : factors) together.try_emplace(result, factor);
  }
  step.mended_ns = timeline.step_ns(together);
  return step;
}

}  // namespace

void account_for_steps(const Journal& journal, Groups groups, const SourceFiles& files,
                       uint64_t measuring_seconds, Report& report) {
  std::vector<trials::CalledKernel> kernels;
  for (size_t index = 0; index < groups.size(); ++index) {
    const Journal::Group& group = *groups[index];
    if (!group.caller) continue;
    kernels.push_back(
        {&report.results[index], &*group.caller, (group.record.caveats & inject::kLibraryKernel) != 0});
  }
  trials::blame_calls(kernels, files);
  const std::optional<Timeline> timeline = find_timeline(journal, groups, report.results);
  Effects effects = trials::advise_on_compilers_padding(kernels, files);
  effects.merge(advise(journal, kernels, timeline, files, measuring_seconds, report.notes));
  if (timeline) report.step = step_of(*timeline, effects, report.results);
}

}  // namespace coalcheck::pipeline
