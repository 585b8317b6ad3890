#include "pipeline/compare/programs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "capture/program/compile_program.h"
#include "capture/source.h"
#include "pipeline/analyse.h"
#include "pipeline/compare/program_on_gpu.h"
#include "pipeline/compare/verdict.h"
#include "pipeline/program/profile_program.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/parallel.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;
using compare::Observed;

// The CPU is thousands of times slower, so it takes some seconds for kernels that take this long on a GPU.
constexpr double kMostNsForCpu = 500'000;

// Throws CannotMeasure if the stand-in can't run the program.
Observed run_on_cpu(const Command& command, const std::optional<std::string>& gpu,
                    const std::vector<uint64_t>& follow, std::vector<Result>* results) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "outputs";
  const std::string addresses = fmt::format("{} ", fmt::join(follow, " "));
  write_file(file, addresses);
  Report report = profile_program(command, {.via = Via::cpu, .gpu = gpu, .outputs_file = file});
  if (report.interrupted) throw Interrupted("interrupted");
  const ProgramRun& run = report.program.value();
  if (run.refusal) throw CannotMeasure("{}", *run.refusal);
  if (run.processes > 1) throw CannotMeasure("the program uses CUDA in several processes");
  const std::string saved = read_file(file, kMaxOutputsFileBytes);
  Observed observed = saved != addresses ? compare::decode(saved) : Observed{};
  add_failure(run.failure, observed);
  if (results != nullptr) *results = std::move(report.results);
  return observed;
}

bool has_fault(const Observed& observed) {
  return std::ranges::count(observed.hazards, HazardKind::fault, &Hazard::kind) != 0;
}

class ProgramComparer {
 public:
  ProgramComparer(Both<Command> commands, compare::Tolerance tolerance, Report& report)
      : commands_(std::move(commands)),
        tolerance_(tolerance),
        report_(report),
        comparison_(report.comparison.value()) {}

  // Returns the longer of the two times, or zero if they are unknown.
  double time_on_gpu(const gpu::Gpu& gpu) {
    warn_if_busy(gpu, report_);
    measure_gain(
        [&](size_t version) {
          const double ns = kernel_ns(commands_[version]);
          return VersionTime{ns, ns, ns};
        },
        report_);
    return std::max(comparison_.old_time.ns, comparison_.new_time.ns);
  }

  void on_cpu(const std::optional<std::string>& gpu) {
    Both<Observed> seen;
    Both<std::vector<Result>> results;
    for (size_t index = 0; index < 2; ++index) {
      seen[index] = run_on_cpu(commands_[index], gpu, {}, &results[index]);
    }
    for (size_t index = 0; index < 2; ++index) {
      for (Result& result : results[index]) {
        report_.results.emplace_back(std::move(result)).label = kVersionLabels[index];
      }
    }
    if (!comparison_.gain) estimate_gain(report_);
    const Both<std::vector<uint64_t>> follow = compare_outputs(seen, tolerance_, false, comparison_);
    if (!comparison_.differences.empty()) {
      Both<Observed> old_runs = {std::move(seen[0]), run_on_cpu(commands_[0], gpu, follow[0], nullptr)};
      const bool is_repeatable = repeats(old_runs, tolerance_);
      seen = {std::move(old_runs[1]), run_on_cpu(commands_[1], gpu, follow[1], nullptr)};
      compare_outputs(seen, tolerance_, false, comparison_);
      if (!is_repeatable) give_up_on_differences();
    }
    seen_ = std::move(seen);
  }

  // In place of on_cpu. `reason` is why that didn't run.
  void sample_kernels(Arch arch, const std::string& reason) {
    samples_.emplace(commands_[0], arch);
    const KernelSamples after(commands_[1], arch);
    seen_ = {samples_->observed, after.observed};
    report_.notes.push_back(fmt::format(
        "Hazards were looked for only in a sample of the blocks, in {} of the new version's {} kernels. "
        "The CPU didn't run the whole programs: {}.",
        after.executed, after.kernels, reason));
  }

  // After on_cpu or sample_kernels.
  void on_gpu() {
    const bool ran_on_cpu = !samples_;
    Both<Observed> seen = {read_backs_on_gpu(commands_[0]), read_backs_on_gpu(commands_[1])};
    const bool has_unseen = seen[0].truncated || seen[1].truncated;
    for (size_t index = 0; index < 2; ++index) {
      seen[index].truncated = false;
      take_types(seen_[index], seen[index]);
      if (!has_fault(seen_[index])) add_each_new(seen_[index].hazards, seen[index].hazards);
    }
    if (samples_) samples_->give_types(seen[0]);
    Comparison there;
    compare_outputs(seen, tolerance_, false, there);
    for (Difference& difference : there.differences) difference.on_gpu = true;
    if (!there.differences.empty()) {
      const bool are_bytes = std::ranges::all_of(there.differences, [&](const Difference& difference) {
        return std::ranges::find(seen[0].outputs, difference.buffer, &compare::Output::name)->kinds.empty();
      });
      const auto run = [&](size_t version) {
        Observed again = read_backs_on_gpu(commands_[version]);
        again.truncated = false;
        return again;
      };
      // If results vary on the GPU, the CPU's answer stands.
      const bool is_repeatable = always_differ(std::move(seen[0]), run, tolerance_);
      if (!is_repeatable && !ran_on_cpu) obstruct(comparison_, Obstacle::not_repeatable);
      if (is_repeatable && are_bytes && !ran_on_cpu && (tolerance_.relative > 0 || tolerance_.absolute > 0)) {
        obstruct(comparison_, Obstacle::cannot_run,
                 "the bytes differ, and a tolerance needs their types, which only a run on the CPU shows");
      } else if (is_repeatable) {
        comparison_.differences = there.differences;
      }
    }
    if (ran_on_cpu) return;
    std::tie(comparison_.outputs, comparison_.elements) = std::tie(there.outputs, there.elements);
    if (there.obstacle) obstruct(comparison_, *there.obstacle, there.obstacle_detail);
    if (has_unseen) {
      obstruct(comparison_, Obstacle::cannot_run,
               "it may have results in managed or mapped memory or from a graph, which only a run on the CPU "
               "shows");
    }
  }

  void finish() {
    if (has_fault(seen_[0]) && comparison_.elements == 0) obstruct(comparison_, Obstacle::old_fails);
    decide(seen_, report_);
  }

 private:
  void give_up_on_differences() {
    comparison_.differences.clear();
    obstruct(comparison_, Obstacle::not_repeatable);
  }

  // A GPU's copies are bare bytes. The CPU's copy at the same position has their name and types.
  static void take_types(const Observed& on_cpu, Observed& on_gpu) {
    for (size_t index = 0; index < std::min(on_cpu.outputs.size(), on_gpu.outputs.size()); ++index) {
      const compare::Output& typed = on_cpu.outputs[index];
      compare::Output& bare = on_gpu.outputs[index];
      if (typed.bytes.size() != bare.bytes.size()) return;
      std::tie(bare.name, bare.offset_bytes, bare.kinds) =
          std::tie(typed.name, typed.offset_bytes, typed.kinds);
    }
  }

  Both<Command> commands_;
  compare::Tolerance tolerance_;
  Report& report_;
  Comparison& comparison_;
  Both<Observed> seen_;
  std::optional<KernelSamples> samples_;  // Of the old version, if the CPU didn't run it.
};

}  // namespace

Report compare_programs(const Both<Command>& commands, capture::Settings settings,
                        compare::Tolerance tolerance) {
  load_chosen_gpu(settings);
  const capture::Source source = capture::choose_source(settings);
  const Both<TemporaryFolder> folders;
  Both<Command> compiled;
  parallel_for(2, available_cores(), [&](size_t index, unsigned) {
    compiled[index] = capture::compile_program(commands[index], source.arch, folders[index].path());
  });
  Report report{.kind = Report::Kind::program,
                .comparison = Comparison{.name = fs::path(commands[0][0]).stem()}};
  ProgramComparer comparer(std::move(compiled), tolerance, report);
  if (source.gpu) report.device = source.gpu->device;
  const double gpu_ns = source.gpu ? comparer.time_on_gpu(*source.gpu) : 0;
  try {
    if (gpu_ns > kMostNsForCpu && !settings.exact) {
      throw CannotMeasure("that would take long. Give a smaller input, or --exact");
    }
    comparer.on_cpu(settings.gpu);
  } catch (const CannotMeasure& error) {
    if (source.gpu) {
      comparer.sample_kernels(source.arch, error.what());
    } else {
      obstruct(*report.comparison, Obstacle::cannot_run, error.what());
    }
  }
  if (source.gpu && report.comparison->differences.empty()) comparer.on_gpu();
  comparer.finish();
  return report;
}

}  // namespace coalcheck::pipeline
