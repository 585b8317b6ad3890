// Finds the library to inject, and the library of NVIDIA's that it needs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "inject/journal/options.h"
#include "types/measured.h"

namespace coalcheck::capture {

inline constexpr const char* kCudaInjection = "CUDA_INJECTION64_PATH";
inline constexpr const char* kNvtxInjection = "NVTX_INJECTION64_PATH";

struct Injection {
  Via via = Via::trace;
  std::filesystem::path library;
  std::filesystem::path sanitizer_library;  // Only for `trace`.
  std::string fallback;                     // A sentence that says why `auto` didn't get `trace`.
};

// Looks in `folder`, that of the executable, and in ../lib/coalcheck from there. Without `via`, tries `trace`
// and then `counters`. Throws CannotMeasure with what is missing.
Injection find_injection(std::optional<Via> via, const std::filesystem::path& folder);

// libcoalcheck-NAME.so, from the same places. Throws CannotMeasure.
std::filesystem::path our_library(std::string_view name, const std::filesystem::path& folder);

std::filesystem::path executable_folder();

// What makes the driver load the library in a program. Throws CannotMeasure if another tool is attached.
inject::Environment environment_for(const Injection& injection, const inject::Options& options);

}  // namespace coalcheck::capture
