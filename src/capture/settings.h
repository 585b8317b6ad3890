// The options that say where the counts of a pattern or a kernel come from.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "simulate/simulate.h"
#include "source/source_files.h"

namespace coalcheck::capture {

struct Settings {
  std::optional<Via> via;    // Unset: `auto`.
  std::optional<Arch> arch;  // Unset: the GPU's, else sm_90.
  std::string arch_suffix;   // The "a" of sm_90a, which only compilers care about.
  // Whose speeds the estimate uses, as --gpu takes it. Unset: the GPU that takes part, else the usual one for
  // the architecture.
  std::optional<std::string> gpu;
  bool sweeps_arch = false;  // Points bring their own `arch`, so the CPU counts.
  std::optional<int> device;
  bool quick = false;
  bool time = false;
  bool exact = false;
  uint64_t max_steps = simulate::kDefaultMaxSteps;
  std::chrono::duration<double> timeout{10};                   // For one launch on the GPU.
  std::function<void(size_t done, size_t total)> on_progress;  // May be unset. Calls never overlap.
  SourceLookup sources;  // For source files that aren't on disk. May be unset.

  // Sets `arch` and its suffix from any spelling that --arch takes. Throws BadInput.
  void choose_arch(std::string_view name);
};

}  // namespace coalcheck::capture
