#include "api/api.h"

#include <algorithm>

#include "api/version.h"
#include "capture/kernel_workload.h"
#include "launch/kernel/checks.h"
#include "launch/pattern/plan.h"
#include "report/formats.h"
#include "report/merge.h"
#include "source/attach.h"
#include "support/lists.h"

namespace coalcheck::api {
namespace {

Report analyse(Report::Kind kind, const launch::Workload& workload, Settings settings,
               const launch::Sweep& sweep) {
  settings.sweeps_arch = sweep.find("arch") != nullptr;
  if (settings.sweeps_arch && settings.arch) throw BadInput("arch is both given and swept");
  Report report = pipeline::analyse(workload, std::move(settings));
  report.kind = kind;
  report.tool_version = version();
  return report;
}

launch::Recipe choose_recipe(const PatternJob& job) {
  if (!job.index) return launch::load_recipe(job.pattern.empty() ? "copy" : job.pattern);
  if (!job.pattern.empty()) {
    throw BadInput("--index is a pattern of its own, so it can't go with '{}'", job.pattern);
  }
  return launch::index_recipe(*job.index);
}

Report load_counted(const std::string& path) {
  Report loaded = report::load(path);
  if (std::ranges::all_of(loaded.results, counted_nothing)) {
    throw CannotMeasure("nothing was counted in '{}', so there is nothing to compare", path);
  }
  return loaded;
}

}  // namespace

Report analyse_pattern(PatternJob job, Settings settings, const OnInputs& on_inputs) {
  // `--pattern arch=sm_13` is `--arch sm_13`.
  std::erase_if(job.parameters, [&](const auto& parameter) {
    if (parameter.first != "arch") return false;
    if (settings.arch) throw BadInput("arch is given twice");
    settings.choose_arch(parameter.second);
    return true;
  });
  const launch::Sweep sweep(job.sweeps);
  launch::PatternRequest request{choose_recipe(job), job.parameters, sweep, launch::parse_data(job.data)};
  if (job.index) request.constants = {{"index", *job.index}};
  std::vector<std::string> inputs = launch::files_of(request.data);
  inputs.insert(inputs.end(), request.recipe.files.begin(), request.recipe.files.end());
  launch::PatternPlan plan(std::move(request));
  if (on_inputs) on_inputs(inputs);

  const auto workload = [&](const launch::Target& target) { return plan.points(target); };
  const launch::KernelSource& source = plan.recipe().source;
  settings.sources = [&](const std::string& file) {
    return file == source.path ? std::optional(source.text) : std::nullopt;
  };
  Report report = analyse(Report::Kind::pattern, workload, settings, sweep);
  report.swept = plan.swept();
  attach_sources(report, settings.sources);
  return report;
}

Report analyse_kernel(const KernelJob& job, const Settings& settings, const OnInputs& on_inputs) {
  std::vector<launch::UserFile> files = launch::UserFile(job.file, job.flags).as_built_in(job.build);
  const launch::Sweep sweep(job.sweeps);
  const std::vector<launch::LaunchGroup> groups = {{job.launches, launch::parse_data(job.data)}};
  const auto plans =
      transformed(files, [&](auto& file) { return launch::KernelPlan(std::move(file), groups, sweep); });
  if (on_inputs) on_inputs(plans.front().inputs());

  Report report = analyse(Report::Kind::kernel, capture::kernel_workload(plans), settings, sweep);
  for (const launch::Axis& axis : sweep.axes()) report.swept.push_back(axis.key);
  attach_sources(report);
  return report;
}

std::vector<ListedKernel> list_kernels(const KernelJob& job, const Settings& settings) {
  const launch::Target target{.arch = settings.arch.value_or(Arch{}), .suffix = settings.arch_suffix};
  std::vector<ListedKernel> kernels;
  for (const launch::UserFile& file : launch::UserFile(job.file, job.flags).as_built_in(job.build)) {
    add_each_new(kernels, capture::list_kernels(file, target));
  }
  if (kernels.empty()) throw BadInput("'{}' has no kernels", job.file);
  return kernels;
}

Checked check(const std::string& path, const Limits& defaults, Settings settings, const OnInputs& on_inputs) {
  const launch::Checks checks = launch::load_checks(path);
  std::vector<std::string> inputs = {path};
  for (const launch::KernelPlan& plan : checks.plans) {
    std::ranges::copy(plan.inputs(), std::back_inserter(inputs));
  }
  if (on_inputs) on_inputs(inputs);
  if (!settings.arch && checks.arch) settings.choose_arch(*checks.arch);

  Checked checked{
      analyse(Report::Kind::kernel, capture::kernel_workload(checks.plans), std::move(settings), {})};
  attach_sources(checked.report);
  for (const launch::Budget& budget : checks.budgets) {
    Limits& limits = checked.limits.emplace_back(defaults);
    if (budget.excess_percent) limits.excess_percent = budget.excess_percent;
    if (budget.slowdown) limits.slowdown = budget.slowdown;
    if (!limits.any()) limits.excess_percent = 0;
  }
  // An interrupted run lacks some results, and passes no gate in any case.
  checked.limits.resize(checked.report.results.size());
  return checked;
}

Report run_program(const std::vector<std::string>& command, const ProgramSettings& settings) {
  Report report = pipeline::profile_program(command, settings);
  report.tool_version = version();
  return report;
}

Report load(const std::vector<std::string>& paths) {
  Report merged = report::merge(transformed(paths, report::load));
  if (paths.size() > 1) merged.notes.push_back(fmt::format("Merged from {} reports.", paths.size()));
  return merged;
}

report::Diff diff(const std::string& before_path, const std::string& after_path, double tolerance_percent) {
  const Report before = load_counted(before_path);
  const Report after = load_counted(after_path);
  return report::compare(before, after, tolerance_percent);
}

}  // namespace coalcheck::api
