#include "inject/journal/options.h"

#include <unistd.h>

#include <array>

#include "support/error.h"
#include "support/process.h"
#include "support/symbols.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::inject {
namespace {

constexpr const char* kFolder = "COALCHECK_RUN_FOLDER";
constexpr const char* kSanitizer = "COALCHECK_RUN_SANITIZER";
constexpr const char* kKernel = "COALCHECK_RUN_KERNEL";
constexpr const char* kSkip = "COALCHECK_RUN_SKIP";
constexpr const char* kLaunches = "COALCHECK_RUN_LAUNCHES";
constexpr const char* kBudget = "COALCHECK_RUN_BUDGET";
constexpr const char* kExact = "COALCHECK_RUN_EXACT";
constexpr const char* kSnapshots = "COALCHECK_RUN_SNAPSHOTS";
constexpr const char* kImporter = "COALCHECK_RUN_IMPORTER";  // The process that imported the package.
constexpr const char* kGpu = "COALCHECK_RUN_GPU";
constexpr const char* kStopAfter = "COALCHECK_RUN_STOP_AFTER";
constexpr const char* kOutputsFile = "COALCHECK_RUN_OUTPUTS_FILE";
constexpr const char* kWorkingFolder = "COALCHECK_RUN_WORKING_FOLDER";

}  // namespace

Environment to_environment(const Options& options) {
  const Selection& selection = options.selection;
  return {{kFolder, options.folder},
          {kSanitizer, options.sanitizer_library},
          {kKernel, selection.kernel},
          {kSkip, std::to_string(selection.skip)},
          {kLaunches, selection.launches ? std::to_string(*selection.launches) : ""},
          {kBudget, selection.budget_percent ? fmt::to_string(*selection.budget_percent) : ""},
          {kExact, selection.exact ? "1" : ""},
          {kSnapshots, std::to_string(static_cast<int>(options.snapshots))},
          {kImporter, ""},
          {kGpu, options.gpu},
          {kStopAfter, std::to_string(options.stop_after)},
          {kWorkingFolder, options.working_folder},
          {kOutputsFile, options.outputs_file}};
}

std::filesystem::path run_folder() { return environment_variable(kFolder); }

Options options_from_environment() {
  if (environment_variable(kImporter) == std::to_string(getpid())) return {};
  if (environment_variable(kFolder).empty()) throw CannotMeasure("{} is not set", kFolder);
  return {environment_variable(kFolder),
          environment_variable(kSanitizer),
          {environment_variable(kKernel), parse_number<uint64_t>(environment_variable(kSkip)).value_or(0),
           parse_number<uint64_t>(environment_variable(kLaunches)),
           parse_number<double>(environment_variable(kBudget)), !environment_variable(kExact).empty()},
          static_cast<Snapshots>(parse_number<int>(environment_variable(kSnapshots)).value_or(0)),
          environment_variable(kGpu),
          parse_number<uint64_t>(environment_variable(kStopAfter)).value_or(kAllLaunches),
          environment_variable(kWorkingFolder),
          environment_variable(kOutputsFile)};
}

bool injection_is_for_python() { return !environment_variable(kImporter).empty(); }

std::filesystem::path find_sanitizer_library() {
  if (auto path = find_in_toolkit("libsanitizer-public.so")) return *path;
  std::error_code ignored;
  if (std::filesystem::exists(COALCHECK_BUILD_SANITIZER, ignored)) return COALCHECK_BUILD_SANITIZER;
  throw CannotMeasure(
      "the Compute Sanitizer API (libsanitizer-public.so) was not found. Install the CUDA toolkit's "
      "compute-sanitizer, or add a folder that has it to COALCHECK_CUDA_ROOT");
}

KernelFilter::KernelFilter(const std::string& pattern) : empty_(pattern.empty()) {
  const int failure = regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
  if (failure == 0) return;
  std::array<char, 128> reason{};
  regerror(failure, &compiled_, reason.data(), reason.size());
  throw BadInput("--kernel '{}' is no regular expression: {}", pattern, reason.data());
}

KernelFilter::~KernelFilter() { regfree(&compiled_); }

bool KernelFilter::matches(const std::string& symbol) const {
  const std::string name = kernel_name(symbol);
  return empty_ ? !name.starts_with("nccl") : regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace coalcheck::inject
