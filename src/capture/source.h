// Decides, before anything is compiled, whether a GPU takes part.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/settings.h"
#include "gpu/driver/device.h"

namespace coalcheck::capture {

struct Source {
  Arch arch;                    // Whose rules apply.
  std::optional<gpu::Gpu> gpu;  // Unset: the CPU counts, and nothing is timed.
  std::vector<std::string> notes;
};

// Throws BadInput for settings that contradict each other, and CannotMeasure if a GPU that they ask for can't
// be had.
Source choose_source(const Settings& settings);

// The note that says why `auto` counted on the CPU.
std::string fallback_note(const std::string& reason);

}  // namespace coalcheck::capture
