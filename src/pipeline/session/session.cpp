#include "pipeline/session/session.h"

#include <bit>
#include <cfenv>

#include "inject/journal/records.h"
#include "pipeline/conclude.h"
#include "pipeline/program/summing.h"
#include "report/wording/say.h"
#include "support/parallel.h"
#include "timing/dram.h"
#include "timing/launch_time.h"
#include "trials/shared_layouts.h"
#include "types/omission_kind.h"

namespace coalcheck::pipeline {
namespace {

// A program's kernel may compute for long, and its user sees the progress.
constexpr uint64_t kMaxSteps = 100 * simulate::kDefaultMaxSteps;

// A program may round another way or flush small numbers to zero, as -ffast-math makes it. Its kernels don't.
class StandardFloats {
 public:
  StandardFloats() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;
  ~StandardFloats() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

class KeptOriginals {
 public:
  KeptOriginals(simulate::Device& device, bool keeps) : device_(keeps ? &device : nullptr) {
    if (device_ != nullptr) device_->keep_originals(true);
  }
  KeptOriginals(const KeptOriginals&) = delete;
  KeptOriginals& operator=(const KeptOriginals&) = delete;
  ~KeptOriginals() {
    if (device_ != nullptr) device_->keep_originals(false);
  }

 private:
  simulate::Device* device_;
};

// For a launch that isn't counted, and hasn't run yet.
double rough_ns(const timing::Kernel& kernel, const timing::GpuModel& gpu) {
  try {
    timing::Recording recording = timing::record(kernel, gpu);
    timing::work_out_dram(recording, gpu);
    return timing::time_of(timing::demand_of(recording, gpu), gpu).ns;
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    return gpu.speeds.launch_ns;
  }
}

}  // namespace

// The launches of a series with one label, in one range.
struct Session::Group {
  Dim3 grid;
  bool grids_vary = false;
  uint64_t launches = 0;
  CountedLaunches counted;
};

// The launches of a kernel at one shape.
struct Session::Series {
  Dim3 grid;
  bool grids_vary = false;
  uint64_t launches = 0;
  std::optional<double> ns;
  std::map<std::pair<std::string, std::string>, Group> groups;  // By label and range.
};

struct Session::Kernel {
  // Past the limit, a series holds all grids of about one size.
  Series& series_of(const launch::Launch& launch) {
    const inject::Shape shape{launch.grid, launch.block};
    if (by_shape.size() < inject::kMaxShapes || by_shape.contains(shape)) {
      return by_shape.try_emplace(shape, Series{launch.grid}).first->second;
    }
    const std::pair size(launch.block, std::bit_width(launch.grid.volume()));
    return by_size.try_emplace(size, Series{launch.grid, true}).first->second;
  }

  std::shared_ptr<const simulate::Program> program;
  bool selected = false;
  std::map<inject::Shape, Series> by_shape;
  std::map<std::pair<Dim3, uint64_t>, Series> by_size;
};

Session::Session(timing::GpuModel model, const inject::Selection& selection, simulate::Host& host,
                 SourceLookup sources)
    : gpu(std::move(model)),
      host_(host),
      selection_(selection),
      filter_(selection.kernel),
      files_(std::move(sources)) {}

Session::~Session() = default;

Session::Kernel& Session::kernel_of(const launch::Launch& launch) {
  std::unique_ptr<Kernel>& kernel = kernels_[{launch.code, launch.symbol}];
  if (!kernel) {
    const StandardFloats floats;
    kernel = std::make_unique<Kernel>(
        Kernel{simulate::lower(*launch.code, launch.symbol), filter_.matches(launch.symbol)});
  }
  return *kernel;
}

const simulate::Program& Session::program(const launch::Launch& launch) { return *kernel_of(launch).program; }

Session::Group& Session::group_of(Series& series, const Occasion& occasion) {
  // A range may be named for each step of a loop.
  constexpr size_t kMaxGroups = 64;
  std::pair key(occasion.label, occasion.nvtx_range);
  if (series.groups.size() >= kMaxGroups && !series.groups.contains(key)) key.second = "(other ranges)";
  const auto [entry, is_new] = series.groups.try_emplace(key, Group{series.grid, series.grids_vary});
  if (is_new) groups_.push_back(&entry->second);
  return entry->second;
}

Session::Launched Session::launch(const launch::Launch& launch, const Occasion& occasion) {
  const StandardFloats floats;
  Kernel& kernel = kernel_of(launch);
  Series& series = kernel.series_of(launch);
  Group* group = kernel.selected ? &group_of(series, occasion) : nullptr;
  const bool counts = group != nullptr && series.launches >= selection_.skip &&
                      series.launches - selection_.skip < selection_.launches.value_or(inject::kAllLaunches);
  const bool is_trial = !launch.buffers.empty();
  const auto to_estimate = [&] {
    timing::Kernel estimated = kernel_for(*kernel.program, launch, gpu.device.arch);
    if (!is_trial) estimated.device = &device;
    return estimated;
  };
  if (!counts && !series.ns) series.ns = rough_ns(to_estimate(), gpu);

  const KeptOriginals originals(device, counts && !is_trial);
  simulate::Options options{.arch = gpu.device.arch, .workers = available_cores(), .counts = counts};
  simulate::Outcome outcome;
  if (!is_trial) {
    options.exact = true;
    options.max_steps = kMaxSteps;
    options.host = &host_;
    if (occasion.prepare) occasion.prepare(*kernel.program, files_, options);
    outcome = simulate::run(device, *kernel.program, launch, options);
  } else if (counts) {
    outcome = simulate::run(*kernel.program, launch, options);
  }

  ++run_.launches_seen;
  Launched launched{.children = std::move(outcome.children)};
  if (counts) {
    const CountedLaunches::Added added = add_counts(*group, std::move(outcome), to_estimate(), occasion);
    launched.is_new = added.was_estimated;
    series.ns = added.ns;
    ++run_.launches_counted;
  }
  if (group != nullptr) ++group->launches;
  ++series.launches;
  launched.ns = *series.ns;
  return launched;
}

CountedLaunches::Added Session::add_counts(Group& group, simulate::Outcome outcome,
                                           const timing::Kernel& kernel, const Occasion& occasion) {
  MeasuredLaunch& measured = outcome.result;
  if (measured.accesses.empty() && measured.not_judged.empty()) {
    measured.not_judged.push_back({.kind = OmissionKind::no_access});
  }
  return group.counted.add(outcome, [&] {
    const checks::SourceFacts source =
        occasion.facts ? occasion.facts(files_) : checks::SourceFacts{.files = &files_};
    Result result = conclude(
        measured, {.source = source, .gpu = &gpu, .kernel = &kernel, .wants_advice = occasion.wants_advice});
    result.name = occasion.name;
    result.label = occasion.label;
    result.nvtx_range = occasion.nvtx_range;
    result.grid = group.grid;
    if (kernel.device != nullptr) result.coverage = {Coverage::Unit::launches, 1, 1};
    if (group.grids_vary) result.notes.emplace_back(kGridsVarySentence);
    return result;
  });
}

Report Session::report() const {
  Report report{.kind = Report::Kind::program, .program = run_};
  report.program->launches_left_out = run_.launches_seen - run_.launches_counted;
  uint64_t selected = 0;
  uint64_t unrepresented = 0;
  std::vector<trials::Allocations> allocations;
  for (const Group* group : groups_) {
    selected += group->launches;
    std::vector<Coverage*> coverages;
    const size_t first = report.results.size();
    group->counted.report(report.results, allocations);
    if (report.results.size() == first) unrepresented += group->launches;
    for (Result& result : std::span(report.results).subspan(first)) {
      if (result.coverage.unit == Coverage::Unit::launches) coverages.push_back(&result.coverage);
    }
    share_out(group->launches, coverages);
  }
  add_short_names(report.results);
  trials::weigh_shared_layouts(report.results, allocations);
  for (Result& result : report.results) report::say(result);
  name_and_rank(report.results);
  add_selection_notes(run_.launches_seen - selected, unrepresented, selection_, report.notes);
  return report;
}

}  // namespace coalcheck::pipeline
