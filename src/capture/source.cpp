#include "capture/source.h"

#include <cstdlib>
#include <future>

#include "gpu/cupti/cupti.h"
#include "launch/compile/flags.h"
#include "support/error.h"
#include "types/names.h"

namespace coalcheck::capture {
namespace {

constexpr Arch kOldestWithCounters{70};

void require_consistent(const Settings& settings) {
  if (settings.via == Via::trace) {
    throw BadInput("--via trace is for `coalcheck run`. Here, use auto, cpu or counters");
  }
  if (settings.quick && settings.time) throw BadInput("--quick leaves timing out, so it contradicts --time");
  if (settings.via == Via::cpu && (settings.time || settings.device)) {
    throw BadInput("--via cpu uses no GPU, so it contradicts {}", settings.time ? "--time" : "--device");
  }
  if (settings.arch && *settings.arch < kOldestWithCounters && settings.via == Via::counters) {
    throw BadInput("counters can be read only from {} on, so --arch {} contradicts --via counters",
                   to_string(kOldestWithCounters), to_string(*settings.arch));
  }
  if (settings.sweeps_arch && (settings.via == Via::counters || settings.time)) {
    throw BadInput("a sweep over arch is computed on the CPU, so it contradicts {}",
                   settings.time ? "--time" : "--via counters");
  }
}

gpu::Gpu start_gpu(int index) {
  // All work goes into one queue, and a context with one takes half the time to create.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  gpu::driver();
  // CUPTI takes nearly as long to load as the driver to start. If it fails, it will again where it is needed.
  [[maybe_unused]] const auto loading = std::async(std::launch::async, gpu::cupti_library);
  return gpu::open_gpu(index);
}

}  // namespace

void Settings::choose_arch(std::string_view name) {
  const launch::CompilerArch parsed = launch::parse_compiler_arch(name);
  arch = parsed.arch;
  arch_suffix = parsed.suffix;
}

Source choose_source(const Settings& settings) {
  require_consistent(settings);
  const Arch asked = settings.arch.value_or(Arch{});
  const bool needs_gpu = settings.via == Via::counters;
  if (settings.via == Via::cpu || settings.sweeps_arch) return {asked};
  if (asked < kOldestWithCounters && !settings.time) return {asked};

  gpu::Gpu gpu;
  try {
    gpu = start_gpu(settings.device.value_or(0));
  } catch (const CannotMeasure& error) {
    if (needs_gpu) throw;
    return {.arch = asked, .notes = {fallback_note(error.what())}};
  }
  if (!settings.arch || asked == gpu.device.arch) return {gpu.device.arch, gpu};

  const std::string mismatch = fmt::format("--arch is {}, and the {} is {}", to_string(asked),
                                           gpu.device.name, to_string(gpu.device.arch));
  if (needs_gpu || settings.time) {
    throw BadInput("{}: leave out --arch or {}", mismatch, needs_gpu ? "--via counters" : "--time");
  }
  return {.arch = asked, .notes = {fallback_note(mismatch)}};
}

std::string fallback_note(const std::string& reason) {
  return fmt::format("Counts were computed on the CPU, because {}.", reason);
}

}  // namespace coalcheck::capture
