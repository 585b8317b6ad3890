#include "pipeline/analyse.h"

#include <algorithm>
#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "capture/cpu_pass.h"
#include "capture/gpu_pass.h"
#include "capture/muted_stdout.h"
#include "capture/source.h"
#include "pipeline/conclude.h"
#include "pipeline/source_facts.h"
#include "report/wording/say.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/parallel.h"
#include "support/symbols.h"

namespace coalcheck::pipeline {
namespace {

// The GPU to estimate for, by architecture, which a sweep may vary. Any thread may ask.
class GpuModels {
 public:
  // `chosen` is what --gpu names, and `present` the GPU that takes part, if any.
  GpuModels(std::optional<timing::GpuModel> chosen, std::optional<GpuIdentity> present)
      : chosen_(std::move(chosen)), present_(std::move(present)) {}

  // Null for the old generations, which have no model.
  const timing::GpuModel* of(Arch arch) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = models_.try_emplace(arch);
    std::optional<timing::GpuModel>& model = entry->second;
    if (is_new) model = timing::closest_gpu(present_.value_or(GpuIdentity{"", arch}));
    return !model ? nullptr : chosen_ ? &*chosen_ : &*model;
  }

 private:
  std::optional<timing::GpuModel> chosen_;
  std::optional<GpuIdentity> present_;
  std::mutex mutex_;
  std::map<Arch, std::optional<timing::GpuModel>> models_;
};

Result result_of(const MeasuredLaunch& measured, const launch::Point& point, const capture::CpuPass& cpu,
                 const timing::GpuModel* gpu, const SourceFiles& files) {
  std::optional<timing::Kernel> kernel;
  if (gpu != nullptr) kernel.emplace(kernel_for(cpu.program(point), point.launch, measured.arch));
  Result result = conclude(measured, {source_facts(point.launch, files), gpu, kernel ? &*kernel : nullptr});
  result.name = point.name;
  result.label = point.label;
  result.launch = point.line;
  result.symbol = point.timed ? "" : stable_symbol(point.launch.symbol);
  result.parameters = point.parameters;
  report::say(result);
  return result;
}

// `gpu` may be null.
void analyse_points(const std::vector<launch::Point>& points, const capture::Settings& settings, Arch arch,
                    capture::GpuPass* gpu, GpuModels& models, Report& report) {
  const SourceFiles files(settings.sources);
  const capture::CpuPass cpu(points, settings, arch);
  const size_t steps_per_point = 1 + (gpu != nullptr ? gpu->finishing_steps() : 0);
  std::mutex mutex;
  size_t steps = 0;
  const auto on_step = [&] {
    const std::lock_guard lock(mutex);
    if (settings.on_progress) settings.on_progress(++steps / steps_per_point, points.size());
  };
  report.results.resize(points.size());
  try {
    parallel_for(points.size(), cpu.workers(), [&](size_t index, unsigned) {
      throw_if_interrupted();
      const auto run_on_cpu = [&] { return cpu.run(points[index]); };
      const MeasuredLaunch measured = gpu != nullptr ? gpu->count(index, run_on_cpu) : run_on_cpu().result;
      report.results[index] = result_of(measured, points[index], cpu, models.of(measured.arch), files);
      on_step();
    });
    if (gpu != nullptr) gpu->finish(report.results, on_step);
  } catch (const Interrupted&) {
    report.interrupted = true;
    std::erase_if(report.results, [](const Result& result) { return result.coverage.total == 0; });
  }
}

std::unique_ptr<capture::GpuPass> start_gpu_pass(capture::Source& source, const capture::Settings& settings) {
  try {
    return std::make_unique<capture::GpuPass>(*source.gpu, settings);
  } catch (const CannotMeasure& error) {
    if (settings.via == Via::counters) throw;
    source.notes.push_back(capture::fallback_note(error.what()));
    return nullptr;
  }
}

}  // namespace

std::optional<timing::GpuModel> load_chosen_gpu(capture::Settings& settings) {
  if (!settings.gpu) return std::nullopt;
  timing::GpuModel chosen = timing::load_gpu(*settings.gpu);
  if (!settings.arch && !settings.sweeps_arch) settings.arch = chosen.device.arch;
  return chosen;
}

Report analyse(const launch::Workload& workload, capture::Settings settings) {
  const std::optional<timing::GpuModel> chosen = load_chosen_gpu(settings);
  capture::Source source = capture::choose_source(settings);
  GpuModels models(chosen, source.gpu ? std::optional(source.gpu->device) : std::nullopt);
  // Until the modules are unloaded, which is when the driver prints.
  std::optional<capture::MutedStdout> muted;
  if (source.gpu) muted.emplace();
  std::future<std::unique_ptr<capture::GpuPass>> starting;
  if (source.gpu) starting = std::async(std::launch::async, [&] { return start_gpu_pass(source, settings); });
  const std::vector<launch::Point> points =
      workload({source.arch, source.gpu.has_value(), settings.arch_suffix, !settings.arch && !source.gpu});
  const std::unique_ptr<capture::GpuPass> gpu = source.gpu ? starting.get() : nullptr;

  Report report{.notes = source.notes};
  if (gpu) gpu->accept(points);
  analyse_points(points, settings, source.arch, gpu.get(), models, report);
  if (!gpu) return report;
  std::ranges::copy(gpu->notes(), std::back_inserter(report.notes));
  const auto measured = [](const Result& result) { return result.via == Via::counters || result.timing; };
  if (std::ranges::any_of(report.results, measured)) report.device = source.gpu->device;
  return report;
}

}  // namespace coalcheck::pipeline
