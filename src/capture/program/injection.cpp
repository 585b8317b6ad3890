#include "capture/program/injection.h"

#include "inject/journal/options.h"
#include "support/error.h"
#include "support/process.h"

namespace coalcheck::capture {
namespace fs = std::filesystem;
namespace {

Injection injection_for(Via via, const fs::path& folder) {
  return {via, our_library(name_of(via), folder),
          via == Via::trace ? inject::find_sanitizer_library() : fs::path()};
}

}  // namespace

fs::path our_library(std::string_view name, const fs::path& folder) {
  const std::string file = fmt::format("libcoalcheck-{}.so", name);
  for (const fs::path& path : {folder / file, folder.parent_path() / "lib" / "coalcheck" / file}) {
    if (fs::exists(path)) return path;
  }
  throw CannotMeasure("{} is not beside coalcheck or in ../lib/coalcheck. {}", file,
                      name == name_of(Via::trace)
                          ? "It is built where the Compute Sanitizer API is installed, as scripts/setup does"
                          : "Install coalcheck again");
}

Injection find_injection(std::optional<Via> via, const fs::path& folder) {
  if (via) return injection_for(*via, folder);
  try {
    return injection_for(Via::trace, folder);
  } catch (const CannotMeasure& error) {
    Injection counters = injection_for(Via::counters, folder);
    counters.fallback = fmt::format("Used counters in place of trace, because {}.", error.what());
    return counters;
  }
}

fs::path executable_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

inject::Environment environment_for(const Injection& injection, const inject::Options& options) {
  const bool ours = inject::injection_is_for_python();
  if (!environment_variable(kCudaInjection).empty() && !ours) {
    throw CannotMeasure("{} is set, so another tool is attached to CUDA. Run without that tool",
                        kCudaInjection);
  }
  inject::Environment environment = inject::to_environment(options);
  environment[kCudaInjection] = injection.library;
  if (environment_variable(kNvtxInjection).empty() || ours) {
    environment[kNvtxInjection] = injection.library;
  }
  return environment;
}

}  // namespace coalcheck::capture
