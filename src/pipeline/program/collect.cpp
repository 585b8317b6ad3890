#include "pipeline/program/collect.h"

#include <fmt/format.h>

#include <algorithm>

#include "capture/program/merge_journals.h"
#include "pipeline/program/results.h"
#include "pipeline/program/summing.h"
#include "report/wording/phrases.h"
#include "support/files.h"
#include "support/lists.h"

namespace coalcheck::pipeline {
namespace fs = std::filesystem;
namespace {

using inject::Journal;

struct Launches {
  uint64_t counted = 0;
  uint64_t lost = 0;
  uint64_t unselected = 0;     // Of other kernels than those that were asked for.
  uint64_t passed_over = 0;    // By a schedule that the user chose.
  uint64_t unrepresented = 0;  // At groups without a counted launch.
  uint64_t tuning = 0;         // A compiler made them, to choose among kernels.
  bool spared_trials = false;  // Some of those were left to an autotuner.
};

Launches launches_in(const Journal& journal, const inject::Selection& selection) {
  Launches sum;
  uint64_t selected = 0;
  for (const Journal::Group& group : journal.groups) {
    const inject::GroupRecord& record = group.record;
    uint64_t counted = 0;
    for (const Journal::Variant& variant : group.variants) counted += variant.counts.launches;
    selected += record.launches;
    if (group.is_tuning()) {
      sum.tuning += record.launches;
      continue;
    }
    sum.counted += counted;
    sum.lost += record.started - std::min(record.started, counted);
    if (counted == 0) sum.unrepresented += record.launches;
    const bool spared = counted == 0 && (record.caveats & inject::kAutotuned) != 0;
    sum.spared_trials |= spared;
    const uint64_t unstarted = record.launches - std::min(record.launches, record.started);
    if (!spared && (record.caveats & inject::kMissed) == 0) {
      sum.passed_over += selection.has_schedule() ? unstarted : std::min(unstarted, selection.skip);
    }
  }
  const uint64_t seen = journal.header.launches_seen;
  if (journal.header.full == 0) sum.unselected = seen - std::min(seen, selected);
  return sum;
}

void add_uncounted_notes(const Launches& launches, std::vector<std::string>& notes) {
  if (launches.tuning > 0) {
    notes.push_back(fmt::format("Left out {} that a compiler made to tune its kernels.",
                                report::count(launches.tuning, "launch", "launches")));
  }
  if (launches.spared_trials) {
    notes.emplace_back(
        "Under JAX a kernel is counted from its third launch, as the autotuner times each candidate twice. "
        "--launches 1 counts the first.");
  }
  if (launches.lost > 0) {
    notes.push_back(fmt::format(
        "The counts of {} were lost: the kernel faulted, the process ended first, or they were mixed with "
        "another launch's.",
        report::count(launches.lost, "launch", "launches")));
  }
}

void add_graph_note(const Journal& journal, Via via, std::vector<std::string>& notes) {
  if (journal.header.launches_spared == 0) return;
  const std::string launches = report::count(journal.header.launches_spared, "launch", "launches");
  notes.push_back(
      via == Via::trace
          ? fmt::format("Left {} uncounted, as instrumenting their code would have made a CUDA graph fault. "
                        "That graph has a conditional node, is launched from the GPU, or was changed while "
                        "the code was not instrumented.",
                        launches)
          : fmt::format("Left {} uncounted in or beside CUDA graphs, which CUPTI's counting can crash or "
                        "corrupt. --via trace counts them.",
                        launches));
}

void add_time_note(const std::vector<Result>& results, Via via, std::vector<std::string>& notes) {
  const auto untimed =
      std::ranges::count_if(results, [](const Result& result) { return !result.kernel_time; });
  if (untimed == 0) return;
  if (via == Via::counters) {
    notes.emplace_back("No kernel was timed, as counters slow every launch down. --via trace times kernels.");
    return;
  }
  notes.push_back(
      fmt::format("No time was measured for {} of {} result{}. A time needs a launch that isn't counted and "
                  "isn't in a graph, of a kernel whose launches at that shape are alike.",
                  untimed, results.size(), results.size() == 1 ? "" : "s"));
}

void add_unseen_note(const Journal& journal, Via via, std::vector<std::string>& notes) {
  if (via == Via::counters) {
    notes.emplace_back("Counters see no addresses, so they give no causes. --via trace does.");
    return;
  }
  const bool some_shared = std::ranges::any_of(journal.groups, [](const Journal::Group& group) {
    return (group.record.caveats & inject::kSharedUnseen) != 0;
  });
  notes.push_back(
      fmt::format("Not traced: {}local and constant memory.",
                  some_shared ? "the shared memory of libraries' and Triton's kernels, and " : ""));
}

void add_trouble_notes(const Journal& journal, std::vector<std::string>& notes) {
  for (const std::string& problem : journal.problems) notes.push_back(fmt::format("Warning: {}.", problem));
  if (journal.header.full != 0) {
    notes.emplace_back(
        "Records were dropped for want of room. Set TMPDIR to a folder with more, or use --kernel.");
  }
  if (journal.damaged) {
    notes.emplace_back("A process left a damaged record, so some of its counts are missing.");
  }
  if (journal.devices.size() > 1) {
    notes.emplace_back("The program used several kinds of GPU. Their counts are added up under the first.");
  }
}

}  // namespace

std::vector<Journal> read_journals(const fs::path& folder) {
  return transformed(files_starting(folder, inject::kJournalPrefix), [](const fs::path& path) {
    return inject::read_journal(read_file(path, inject::kMaxJournalBytes));
  });
}

Report collect(const fs::path& folder, Via via, const inject::Selection& selection,
               std::optional<timing::GpuModel> gpu, uint64_t measuring_seconds, capture::ProgramCode* code) {
  const std::vector<Journal> journals = read_journals(folder);
  const Journal journal = capture::merge_journals(journals);
  const Launches launches = launches_in(journal, selection);
  if (!gpu && !journal.devices.empty()) gpu = timing::closest_gpu(journal.devices.front());
  capture::SourceLines lines(folder);
  Report report{
      .kind = Report::Kind::program,
      .program = ProgramRun{.processes = journals.size(),
                            .launches_seen = journal.header.launches_seen,
                            .launches_counted = launches.counted,
                            .launches_left_out = launches.unselected + launches.passed_over + launches.tuning,
                            .processes_unfinished = journal.damaged ? 1U : 0U,
                            .launches_budgeted = journal.header.launches_budgeted}};
  if (!selection.launches) report.program->budget_percent = selection.budget();
  if (!journal.devices.empty()) report.device = journal.devices.front();
  add_trouble_notes(journal, report.notes);
  add_results(journal, via, lines, gpu, code, measuring_seconds, report);
  add_selection_notes(launches.unselected, launches.unrepresented, selection, report.notes);
  add_uncounted_notes(launches, report.notes);
  add_graph_note(journal, via, report.notes);
  add_time_note(report.results, via, report.notes);
  report.notes.insert(report.notes.end(), lines.notes().begin(), lines.notes().end());
  // Only a kernel that the CPU has executed has a hash of its code.
  const auto only_counted = [](const Result& result) { return result.code_hash.empty(); };
  if (std::ranges::any_of(report.results, only_counted)) add_unseen_note(journal, via, report.notes);
  return report;
}

}  // namespace coalcheck::pipeline
