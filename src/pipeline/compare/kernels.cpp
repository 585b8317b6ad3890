#include "pipeline/compare/kernels.h"

#include <algorithm>

#include "capture/source.h"
#include "launch/kernel/variable_data.h"
#include "pipeline/analyse.h"
#include "pipeline/compare/kernels_on_gpu.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/lists.h"
#include "support/parallel.h"
#include "support/symbols.h"
#include "timing/gpu_model.h"
#include "types/names.h"

namespace coalcheck::pipeline {
namespace {

using compare::Seed;

// A sample of a launch takes a few tenths of a second. The CPU executes a launch in full if that is at most
// so many times longer, or fewer where a GPU can do it instead.
constexpr double kMostSamples = 64;
constexpr double kMostSamplesBesideGpu = 4;

// Keeping and comparing 2 MiB of output takes about as long as a sample.
double cost_in_samples(const Result& result) {
  constexpr double kSectorsOfSample = 1 << 16;
  double sectors = 0;
  for (const Access& row : result.accesses) {
    if (row.space == Space::global && row.op == Op::store) {
      sectors += static_cast<double>(row.traffic.ideal_sectors);
    }
  }
  return result.coverage.scale() * std::max(1.0, sectors / kSectorsOfSample);
}

// Adds each version's counts and estimate. A version that fails here is left to fail again with real values.
void analyse_both(const Both<launch::Point>& points, const capture::Settings& settings, Report& report) {
  for (size_t version = 0; version < 2; ++version) {
    launch::Point point = points[version];
    point.label = kVersionLabels[version];
    try {
      const Report own = analyse([&](const launch::Target&) { return std::vector{point}; }, settings);
      if (own.interrupted) throw_if_interrupted();
      std::ranges::copy(own.results, std::back_inserter(report.results));
    } catch (const Error& error) {
      if (error.code() == ExitCode::interrupted) throw;
    }
  }
}

// Host code would fill the variables that a kernel only reads, so they need values as its buffers do.
std::vector<std::string> variables_to_seed(const launch::Point& point, const std::vector<Result>& results) {
  constexpr uint64_t kMostBytes = 1 << 20;
  const launch::Code& code = *point.launch.code;
  std::vector<std::string> assignments;
  for (const ptx::Variable& variable : code.module->variables) {
    const std::string name = variable_name(variable.name);
    bool is_read = variable.space == ptx::StateSpace::constant;
    bool is_written = false;
    for (const Result& result : results) {
      for (const Access& row : result.accesses) {
        if (row.space == Space::global && row.buffer == name) {
          (row.op == Op::load ? is_read : is_written) = true;
        }
      }
    }
    const bool is_unset = variable.initial.empty() && variable.pointers.empty() &&
                          !code.filled_variables.contains(variable.name) &&
                          std::ranges::count(point.launch.buffers, name, &launch::Buffer::name) == 0;
    if (is_read && !is_written && is_unset && variable.size_bytes <= kMostBytes &&
        std::ranges::count(launch::fillable_variables(*code.module), name) != 0) {
      assignments.push_back(name +
                            (variable.type.kind == ptx::Type::Kind::bits ? "=random:type=float" : "=random"));
    }
  }
  return assignments;
}

class KernelComparer {
 public:
  KernelComparer(Both<launch::Point> points, const simulate::Options& options, compare::Tolerance tolerance,
                 Report& report)
      : versions_{Version(std::move(points[0]), options), Version(std::move(points[1]), options)},
        tolerance_(tolerance),
        report_(report),
        comparison_(report.comparison.value()) {}

  // Any values of a float or a byte are plausible, even if a bin or a table entry is chosen by them. Wider
  // integers that reach an address may have to be in range, sorted or distinct.
  std::vector<std::string> missing_indices() const {
    std::vector<std::string> names;
    for (const Result& result : report_.results) {
      const bool is_new = result.label == kVersionLabels[1];
      for (const Access& row : result.accesses) {
        for (const std::string& name : row.missing_data) {
          const auto in_old = versions_[0].buffer_named(name);
          if (in_old && versions_[0].point.launch.buffers[*in_old].given) continue;
          const auto type = element_type_of(versions_[is_new && !in_old ? 1 : 0].facts(), name);
          if (!type || (!type->scalar.is_float() && type->scalar.bytes() > 1)) add_if_new(names, name);
        }
      }
    }
    return names;
  }

  void on_cpu(bool exact) {
    Seed seed = Seed::positive;
    Both<std::vector<uint64_t>> follow = run(seed, exact, comparison_);
    const bool has_seeds = !comparison_.seeded.empty() && !faulted();
    const std::vector<Difference> differences = comparison_.differences;
    if (has_seeds && (differences.empty() || only_rounding(comparison_))) {
      const Both<std::vector<uint64_t>> mixed = run(Seed::mixed, exact, comparison_);
      // If the old version fails on these values, they are not ones that it is meant for.
      if (!versions_[0].faulted() && (faulted() || differences.empty() || !comparison_.differences.empty())) {
        std::tie(seed, follow) = std::tuple(Seed::mixed, mixed);
      }
    }
    const bool is_settled = seed == Seed::mixed || !has_seeds;
    if (!is_settled || !comparison_.differences.empty()) run(seed, exact, comparison_, follow);
    if (versions_[0].faulted()) obstruct(comparison_, Obstacle::old_fails);
    if (!has_seeds || faulted() || !only_rounding(comparison_)) return;
    // The tolerance must pass both sets of values.
    Difference& first = comparison_.differences.front();
    for (const Difference& each : differences) {
      std::tie(first.rtol, first.atol) =
          std::pair(std::max(first.rtol, each.rtol), std::max(first.atol, each.atol));
    }
    Comparison whole;
    run(Seed::whole, exact, whole);
    comparison_.only_order_of_sums = !faulted() && whole.differences.empty();
    if (faulted()) run(seed, exact, whole);
  }

  bool faulted() const { return versions_[0].faulted() || versions_[1].faulted(); }

  // How much of the old version's launch the CPU executed, if that or the new one was only a sample.
  std::optional<Coverage> sample() const {
    for (const Version& version : versions_) {
      if (version.outcome && version.outcome->result.coverage.sampled()) {
        return version.outcome->result.coverage;
      }
    }
    return std::nullopt;
  }

  bool on_gpu(const gpu::Gpu& gpu, capture::Seconds timeout) {
    return compare_on_gpu({versions_, outputs_[0], sample()}, gpu, timeout, tolerance_, report_);
  }

  void finish(bool for_patch) {
    versions_[0].observed.has_barrier |= for_patch;
    decide({versions_[0].observed, versions_[1].observed}, report_);
  }

 private:
  Both<std::vector<uint64_t>> run(Seed seed, bool exact, Comparison& comparison,
                                  const Both<std::vector<uint64_t>>& follow = {}) {
    for (Version& version : versions_) add_each_new(comparison.seeded, version.seed(seed, versions_[0]));
    parallel_for(2, available_cores(),
                 [&](size_t index, unsigned) { versions_[index].run(exact, follow[index]); });
    comparison.differences.clear();
    if (faulted()) return {};
    std::map<std::string, std::set<uint64_t>> written = versions_[0].written_pages();
    for (auto& [name, pages] : versions_[1].written_pages()) {
      // What only the new version has is its own scratch space.
      if (written.contains(name) || versions_[0].address_of(name)) written[name].merge(pages);
    }
    outputs_ = {};
    for (const auto& each : written) {
      if (!versions_[1].address_of(each.first)) {
        obstruct(comparison, Obstacle::unlike_outputs, each.first);
        continue;
      }
      parallel_for(2, available_cores(), [&](size_t index, unsigned) {
        versions_[index].add_outputs(each.first, each.second, outputs_[index]);
      });
    }
    return compare_outputs(outputs_, tolerance_, sample().has_value(), comparison);
  }

  Both<Version> versions_;
  Both<compare::Observed> outputs_;  // Of the last run on the CPU.
  compare::Tolerance tolerance_;
  Report& report_;
  Comparison& comparison_;
};

}  // namespace

Comparison compare_on_cpu(Both<launch::Point> points, const simulate::Options& options) {
  Report report{.comparison = Comparison{}};
  KernelComparer comparer(std::move(points), options, {}, report);
  comparer.on_cpu(options.exact);
  if (comparer.sample()) obstruct(*report.comparison, Obstacle::sampled);
  comparer.finish(true);
  return *report.comparison;
}

Report compare_kernels(const CompileVersion& compile, capture::Settings settings,
                       compare::Tolerance tolerance, bool for_patch) {
  load_chosen_gpu(settings);
  const capture::Source source = capture::choose_source(settings);
  const launch::Target target{source.arch, source.gpu.has_value(), settings.arch_suffix,
                              !settings.arch && !source.gpu};
  Both<launch::Point> points;
  parallel_for(2, available_cores(),
               [&](size_t index, unsigned) { points[index] = compile(index, target, {}); });

  Report report{.kind = Report::Kind::kernel, .comparison = Comparison{.name = points[0].name}};
  Comparison& comparison = *report.comparison;
  analyse_both(points,
               {.via = Via::cpu, .arch = source.arch, .gpu = settings.gpu, .max_steps = settings.max_steps},
               report);
  estimate_gain(report);
  parallel_for(2, available_cores(), [&](size_t index, unsigned) {
    const std::vector<std::string> variables = variables_to_seed(points[index], report.results);
    if (!variables.empty()) points[index] = compile(index, target, variables);
  });
  const double most = source.gpu || for_patch ? kMostSamplesBesideGpu : kMostSamples;
  const bool exact = settings.exact || std::ranges::all_of(report.results, [&](const Result& result) {
                       return cost_in_samples(result) <= most;
                     });

  const Arch arch = points[0].arch.value_or(source.arch);
  KernelComparer comparer(std::move(points), {.arch = arch, .max_steps = settings.max_steps}, tolerance,
                          report);
  if (const std::vector<std::string> indices = comparer.missing_indices(); !indices.empty()) {
    obstruct(comparison, Obstacle::missing_indices, data_flags(indices));
    return report;
  }
  try {
    comparer.on_cpu(exact);
    const bool covered = source.gpu && !comparer.faulted() && comparer.on_gpu(*source.gpu, settings.timeout);
    if (const std::optional<Coverage> sample = comparer.sample()) {
      const std::string blocks = fmt::format("{} of {} blocks", sample->counted, sample->total);
      if (covered) {
        report.notes.push_back(
            fmt::format("The GPU ran the whole launch. Hazards were looked for in {}.", blocks));
      } else {
        obstruct(comparison, Obstacle::sampled, blocks);
      }
    }
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    obstruct(comparison, Obstacle::cannot_run, error.what());
  }
  comparer.finish(for_patch);
  return report;
}

}  // namespace coalcheck::pipeline
