#include "report/wording/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "report/ranking.h"
#include "report/unjudged.h"
#include "report/wording/phrases.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

// Notes are saved as words alone, so words must tell those that only describe how every run is counted. Any
// other note is always shown.
constexpr std::array kRoutineWords = {"No time was measured for", "Not traced:", "ran with many grids",
                                      "that a compiler made to tune"};

void add_notes(const std::vector<std::string>& notes, Detail detail, std::vector<std::string>& sentences) {
  for (const std::string& note : notes) {
    const auto is_in_note = [&](const char* words) { return note.find(words) != std::string::npos; };
    if (detail == Detail::full || std::ranges::none_of(kRoutineWords, is_in_note)) sentences.push_back(note);
  }
}

void add_sampling(const Report& report, const ProgramRun& run, std::vector<std::string>& sentences) {
  sentences.push_back(fmt::format("Counted {} of {}, in {}.", run.launches_counted,
                                  count(run.launches_seen, "launch", "launches"),
                                  count(run.processes, "process", "processes")));
  if (run.launches_counted < run.launches_seen && !report.results.empty()) {
    sentences.back() +=
        " Figures are scaled by how often each kernel ran; uncounted launches may differ. "
        "--launches all counts every one.";
  }
  if (run.budget_percent && run.launches_counted < run.launches_seen && !report.results.empty()) {
    sentences.push_back(fmt::format(
        "Each kernel's first launches were counted, and {} within a budget of {}% of the run's time. "
        "--budget sets that.",
        run.launches_budgeted == 0 ? "no later one" : count(run.launches_budgeted, "later one", "later ones"),
        *run.budget_percent));
  }
  uint64_t sampled = 0;
  for (const Result& result : report.results) {
    if (result.coverage.one_block_in > 1) sampled += result.coverage.counted;
  }
  if (sampled == 0) return;
  sentences.push_back(
      fmt::format("Of {}, a sample of the blocks was counted and scaled up. --exact counts every block.",
                  count(sampled, "large launch", "large launches")));
}

// Whether `fix` could edit the code of a finding that matters: C++ of the user's own, which they gave as
// such.
bool is_for_fix(const Entry& entry) {
  const std::string& file = entry.source().file;
  const Result& result = *entry.result;
  return entry.finding != nullptr && !entry.harmless && !entry.accepted() &&
         std::ranges::any_of(entry.finding->remedies, std::not_fn(&Remedy::changes_layout)) &&
         !result.operator_call && !result.library_kernel && (in_program(result) || !result.launch.empty()) &&
         entry.source().line != 0 && !file.ends_with(".py") && file.find("-packages/") == std::string::npos;
}

}  // namespace

std::vector<std::string> caveats(const Result& result, Detail detail) {
  if (detail == Detail::brief && result.library_kernel) return {};
  std::vector<std::string> sentences;
  if (result.coverage.sampled() && result.coverage.unit == Coverage::Unit::blocks) {
    sentences.push_back(fmt::format("Sampled: {} of {} blocks were counted. --exact counts them all.",
                                    result.coverage.counted, result.coverage.total));
  }
  if (!result.branches_depend_on.empty()) {
    sentences.push_back(fmt::format(
        "Branches or loop bounds depend on {}, which held zeros, so real counts may differ. Give {}.",
        list(result.branches_depend_on), data_flags(result.branches_depend_on)));
  }
  add_notes(result.notes, detail, sentences);
  return sentences;
}

std::vector<std::string> caveats(const Report& report, Detail detail) {
  std::vector<std::string> sentences;
  if (const std::optional<ProgramRun>& run = report.program) {
    if (detail == Detail::full) {
      add_sampling(report, *run, sentences);
    } else if (run->launches_counted + run->launches_left_out < run->launches_seen) {
      sentences.push_back(fmt::format("Counted {} of {}. --verbose says what that leaves out.",
                                      run->launches_counted,
                                      count(run->launches_seen, "launch", "launches")));
    }
    if (!report.interrupted && (run->failure || run->processes_unfinished > 0)) {
      const std::string ending = run->failure ? "The program " + *run->failure : unfinished_processes(*run);
      sentences.push_back(ending + ". This is what was counted until then.");
    }
    if (run->refusal) {
      sentences.emplace_back("The CPU could not run and judge all of the program. This is what was counted.");
    }
  }
  if (report.interrupted) sentences.emplace_back("Interrupted: this is what was finished until then.");
  add_notes(report.notes, detail, sentences);
  return sentences;
}

std::string pointer_to_fix(const Report& report) {
  const std::vector<Entry> entries = rank_each(report.results);
  const auto is_patched = [](const Entry& entry) {
    return entry.finding != nullptr && std::ranges::any_of(entry.finding->remedies, [](const Remedy& remedy) {
             return !remedy.patch.empty();
           });
  };
  const auto is_other_language = [](std::string_view word) {
    return word.ends_with(".ptx") || word.ends_with(".py");
  };
  const bool is_from_fix = report.command.size() > 1 && report.command[1] == "fix";
  if (report.kind == Report::Kind::pattern || report.comparison || is_from_fix ||
      std::ranges::any_of(report.command, is_other_language) || std::ranges::any_of(entries, is_patched) ||
      std::ranges::none_of(entries, is_for_fix)) {
    return "";
  }
  return fmt::format("For a tested patch, run {}.",
                     report.program ? "`coalcheck fix main.cu -- ARGS` or `coalcheck fix -p BUILD -- ./app`"
                                    : "`coalcheck fix` with the same file and launch");
}

std::vector<Omission> told_omissions(const Report& report, const Result& result, Detail detail) {
  std::vector<Omission> told = result.not_judged;
  // Where nothing was judged, they are all that there is to say.
  const auto is_unjudged = [](const Result& each) { return each.verdict == Verdict::not_judged; };
  if (detail == Detail::full || !in_program(result) || std::ranges::all_of(report.results, is_unjudged)) {
    return told;
  }
  std::erase_if(told,
                [&](const Omission& omission) { return result.library_kernel || !may_hide_cost(omission); });
  return told;
}

}  // namespace coalcheck::report
