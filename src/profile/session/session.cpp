#include "profile/session/session.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "diagnose/judge.h"
#include "estimate/dram.h"
#include "estimate/launch_time.h"
#include "inject/journal/records.h"
#include "model/omission_kind.h"
#include "profile/estimator.h"
#include "profile/program/summing.h"
#include "profile/session/shared_layouts.h"
#include "report/merge.h"
#include "support/parallel.h"

namespace coalcheck::profile {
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
double rough_ns(const estimate::Kernel& kernel, const estimate::GpuModel& gpu) {
  try {
    estimate::Recording recording = estimate::record(kernel, gpu);
    estimate::work_out_dram(recording, gpu);
    return estimate::time_of(estimate::demand_of(recording, gpu), gpu).ns;
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    return gpu.speeds.launch_ns;
  }
}

void note_allocations(const simulate::Outcome& outcome, Allocations& allocations) {
  constexpr size_t kMostForAName = 64;  // A loop may allocate anew for each launch.
  for (size_t index = 0; index < outcome.origins.size(); ++index) {
    if (outcome.origins[index].allocation == 0) continue;
    std::set<uint64_t>& known = allocations[outcome.result.accesses[index].buffer];
    if (known.size() < kMostForAName) known.insert(outcome.origins[index].allocation);
  }
}

}  // namespace

// The launches of a series with one label, in one range.
struct Session::Group {
  Dim3 grid;
  bool grids_vary = false;
  uint64_t launches = 0;
  std::vector<Result> variants;          // Each of counted launches that are alike.
  std::vector<Allocations> allocations;  // For each variant.
};

// The launches of a kernel at one shape.
struct Session::Series {
  Dim3 grid;
  bool grids_vary = false;
  inject::Pace pace;
  inject::ArgumentHistory arguments;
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

Session::Session(estimate::GpuModel model, const inject::Selection& selection, simulate::Host& host,
                 SourceLookup sources)
    : gpu(std::move(model)),
      host_(host),
      selection_(selection),
      filter_(selection.kernel),
      schedule_(selection),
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

// The schedule's clock is the time that a GPU would have taken, so that every run counts the same launches.
bool Session::is_counted(Series& series, const Group& group, const launch::Launch& launch) {
  inject::Arguments arguments;
  arguments.add(launch.parameters);
  const inject::Traits traits{.new_group = group.variants.empty(),
                              .new_arguments = !series.arguments.knows(arguments)};
  if (schedule_.next(series.pace, traits, inject::Clock::time_point(elapsed_)) == inject::Reason::none) {
    return false;
  }
  series.arguments.learn(arguments);
  return true;
}

Session::Launched Session::launch(const launch::Launch& launch, const Occasion& occasion) {
  const StandardFloats floats;
  Kernel& kernel = kernel_of(launch);
  Series& series = kernel.series_of(launch);
  Group* group = kernel.selected ? &group_of(series, occasion) : nullptr;
  const bool counts = group != nullptr && is_counted(series, *group, launch);
  const bool is_trial = !launch.buffers.empty();
  const auto to_estimate = [&] {
    estimate::Kernel estimated = kernel_for(*kernel.program, launch, gpu.device.arch);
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
    outcome = simulate::run(device, *kernel.program, launch, options);
  } else if (counts) {
    outcome = simulate::run(*kernel.program, launch, options);
  }

  ++run_.launches_seen;
  Launched launched{.children = std::move(outcome.children)};
  if (counts) {
    series.pace.requests = global_total(outcome.result.accesses).requests;
    const auto [result, is_new] = add_counts(*group, std::move(outcome), to_estimate(), occasion);
    launched.is_new = is_new;
    series.ns = result.estimate->ns;
    ++run_.launches_counted;
  }
  if (group != nullptr) ++group->launches;
  elapsed_ += std::chrono::nanoseconds(std::llround(*series.ns));
  launched.ns = *series.ns;
  return launched;
}

std::pair<const Result&, bool> Session::add_counts(Group& group, simulate::Outcome outcome,
                                                   const estimate::Kernel& kernel, const Occasion& occasion) {
  MeasuredLaunch& measured = outcome.result;
  if (measured.accesses.empty() && measured.not_judged.empty()) {
    measured.not_judged.push_back({.kind = OmissionKind::no_access});
  }
  Result result = diagnose::judge(
      measured, occasion.facts ? occasion.facts(files_) : diagnose::SourceFacts{.files = &files_});
  result.name = occasion.name;
  result.label = occasion.label;
  result.nvtx_range = occasion.nvtx_range;
  result.grid = group.grid;
  const bool is_trial = kernel.device == nullptr;
  const Coverage coverage = is_trial ? measured.coverage : Coverage{Coverage::Unit::launches, 1, 1};
  for (Result& variant : group.variants) {
    if (variant.coverage.unit != coverage.unit || !report::are_alike(result, variant)) continue;
    result.coverage = coverage;
    if (!is_trial) {
      report::add_launches(variant, result);
      note_allocations(outcome, group.allocations[&variant - group.variants.data()]);
    }
    return {variant, false};
  }
  add_estimate(result, measured, kernel, gpu, files_);
  result.coverage = coverage;
  if (std::ranges::any_of(result.accesses, &Access::pinned_host)) {
    result.notes.emplace_back(
        "It accesses pinned host memory, which is far slower than the estimate takes it to be.");
  }
  if (group.grids_vary) result.notes.emplace_back(kGridsVarySentence);
  group.allocations.emplace_back();
  if (!is_trial) note_allocations(outcome, group.allocations.back());
  return {group.variants.emplace_back(std::move(result)), true};
}

Report Session::report() const {
  Report report{.kind = Report::Kind::program, .program = run_};
  report.program->launches_left_out = run_.launches_seen - run_.launches_counted;
  uint64_t selected = 0;
  uint64_t unrepresented = 0;
  std::vector<Allocations> allocations;
  for (const Group* group : groups_) {
    selected += group->launches;
    if (group->variants.empty()) unrepresented += group->launches;
    std::vector<Coverage*> coverages;
    report.results.insert(report.results.end(), group->variants.begin(), group->variants.end());
    allocations.insert(allocations.end(), group->allocations.begin(), group->allocations.end());
    for (Result& result : std::span(report.results).last(group->variants.size())) {
      if (result.coverage.unit == Coverage::Unit::launches) coverages.push_back(&result.coverage);
    }
    share_out(group->launches, coverages);
  }
  add_short_names(report.results);
  weigh_shared_layouts(report.results, allocations);
  name_and_rank(report.results);
  add_selection_notes(run_.launches_seen - selected, unrepresented, selection_, report.notes);
  return report;
}

}  // namespace coalcheck::profile
