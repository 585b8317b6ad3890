#include "python/profiler.h"

#include <algorithm>

#include "api/version.h"
#include "capture/source.h"
#include "source/attach.h"
#include "support/lists.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::python {
namespace {

timing::GpuModel choose_gpu(const Settings& settings) {
  if (settings.via != "auto" && !from_name<Via>(settings.via)) {
    throw BadInput("via can't be '{}'. {}", settings.via,
                   suggest(settings.via, {"auto", "cpu", "counters", "trace"}));
  }
  const std::optional<Arch> arch = settings.arch ? std::optional(parse_arch(*settings.arch)) : std::nullopt;
  if (arch && *arch < launch::kOldestCompiledArch) {
    throw BadInput("Python's kernels are compiled for {} or later, so arch can't be {}",
                   to_string(launch::kOldestCompiledArch), to_string(*arch));
  }
  timing::GpuModel gpu = settings.gpu ? timing::load_gpu(*settings.gpu)
                                      : timing::closest_gpu({"", arch.value_or(Arch{})}).value();
  gpu.device.arch = arch.value_or(gpu.device.arch);
  return gpu;
}

// Both arguments must outlive the facts.
checks::SourceFacts source_facts(const Kernel& kernel, const SourceFiles& files) {
  const auto declaration = [&kernel](const MeasuredAccess& access) {
    const Array* array = access.space == Space::global ? kernel.array_in(access.buffer) : nullptr;
    if (array == nullptr) return Declaration{};
    return Declaration{array->has_fields ? Declaration::Kind::record : Declaration::Kind::number, array->type,
                       static_cast<uint32_t>(array->element_bytes)};
  };
  return {declaration, &files, &kernel};
}

}  // namespace

Profiler::Profiler(const Settings& settings)
    : settings_(settings), session_(choose_gpu(settings), settings.selection, *this) {}

Via Profiler::start() {
  if (settings_.via == "cpu" || (settings_.via == "auto" && settings_.arch)) return Via::cpu;
  if (settings_.arch) throw BadInput("arch is for via='cpu'. A GPU runs the code for its own");
  if (settings_.via == "counters") {
    throw CannotMeasure(
        "a block can't read counters. Use via='trace', or `coalcheck run --via counters -- python …`");
  }
  try {
    tracing_.emplace(settings_.selection, settings_.gpu ? std::optional(gpu()) : std::nullopt);
    return Via::trace;
  } catch (const CannotMeasure& error) {
    if (settings_.via != "auto") throw;
    notes_.push_back(capture::fallback_note(error.what()));
    return Via::cpu;
  }
}

void Profiler::finish() {
  try {
    if (tracing_) traced_ = tracing_->report();
  } catch (const Error&) {
    tracing_.reset();
    throw;
  }
  tracing_.reset();
}

void Profiler::untrace() {
  tracing_.reset();
  notes_.push_back(capture::fallback_note("a launch was given arrays of the host"));
}

size_t Profiler::add(Compiled compiled, std::vector<BlockAccess> blocks) {
  kernels_.push_back({std::move(compiled), std::move(blocks)});
  return kernels_.size() - 1;
}

size_t Profiler::use_of(const Call& call) {
  // A loop over the slices of an array makes one use, as long as they are aligned alike.
  std::vector<Array> arrays = call.arrays;
  for (Array& array : arrays) array.offset_bytes %= kSectorBytes;
  const auto known = std::ranges::find_if(uses_, [&](const Use& use) {
    return use.kernel == call.kernel && use.grid == call.grid && use.has_all_data == call.has_all_data() &&
           use.label == call.label && use.facts.arrays == arrays;
  });
  if (known != uses_.end()) return static_cast<size_t>(known - uses_.begin());
  const Loaded& loaded = kernels_.at(call.kernel);
  Kernel facts{loaded.compiled.language, std::move(arrays), {}, loaded.blocks};
  for (const Argument& argument : call.arguments) {
    facts.integers.push_back(argument.integer ? std::optional(Integer{argument.name, *argument.integer})
                                              : std::nullopt);
  }
  uses_.push_back({call.kernel, call.grid, call.has_all_data(), call.label, std::move(facts)});
  return uses_.size() - 1;
}

std::string Profiler::launch(const Call& call) {
  const Compiled& compiled = kernels_.at(call.kernel).compiled;
  launch::Launch trial = to_trial(call, compiled);
  const size_t use = use_of(call);
  const pipeline::Occasion occasion{
      .name = compiled.name, .label = std::to_string(use), .facts = [&](const SourceFiles& files) {
        return source_facts(uses_[use].facts, files);
      }};
  running_ = call.kernel;
  printed_.clear();
  if (call.has_all_data()) {
    session_.launch(Loan(call, std::move(trial), session_.device).launch, occasion);
  } else {
    session_.launch(trial, occasion);
  }
  return std::move(printed_);
}

Estimate Profiler::estimate(const Call& call) {
  const Compiled& compiled = kernels_.at(call.kernel).compiled;
  simulate::Host deaf;
  pipeline::Session session(gpu(), {}, deaf);
  if (call.has_all_data() && std::ranges::any_of(call.allocations, &Allocation::by_host_address)) {
    // A table of pointers leads to the arrays themselves, and never to a trial's copies.
    const Snapshot snapshot(call);
    session.launch(Loan(call, to_trial(call, compiled), session.device).launch, {.wants_advice = false});
  } else {
    session.launch(to_trial(call, compiled), {.wants_advice = false});
  }
  return session.report().results.at(0).estimate.value();
}

Report Profiler::report() const {
  Report report = traced_ ? *traced_ : tracing_ ? tracing_->report() : session_.report();
  report.tool_version = api::version();
  if (traced_ || tracing_) return report;
  for (Result& result : report.results) {
    const Use& use = uses_.at(parse_number<size_t>(result.label).value());
    result.label = use.label;
    if (!use.has_all_data) result.notes.emplace_back("An array has no data, so the launch wrote to none.");
  }
  add_each_new(report.notes, notes_);
  attach_sources(report);
  return report;
}

void Profiler::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  printed_ += text;
}

void Profiler::read_outside(uint32_t place, const Error& fault) {
  const std::lock_guard lock(mutex_);
  if (!strays_.emplace(running_, place).second) return;
  const std::string_view message = fault.what();
  notes_.push_back(fmt::format("Out of bounds in {}: {}. A GPU may let that pass. Here it read zeros.",
                               kernels_[running_].compiled.name, message.substr(0, message.find('\n'))));
}

}  // namespace coalcheck::python
