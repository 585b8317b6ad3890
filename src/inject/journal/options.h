// What coalcheck tells the library that it injects. It travels in the environment, so that every process
// which the program starts gets it too.
#pragma once

#include <regex.h>

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>

namespace coalcheck::inject {

inline constexpr uint64_t kAllLaunches = std::numeric_limits<uint64_t>::max();
inline constexpr double kDefaultBudgetPercent = 2;

// Which launches are counted. `skip` and `launches` apply to each kernel and launch shape.
struct Selection {
  std::string kernel;  // For KernelFilter.
  uint64_t skip = 0;
  std::optional<uint64_t> launches;      // Unset: the first few, and later ones as the budget allows.
  std::optional<double> budget_percent;  // Of the program's time, for those later ones.
  bool exact = false;                    // Count all blocks of even the largest launch.

  double budget() const { return budget_percent.value_or(kDefaultBudgetPercent); }
  bool has_schedule() const { return launches || budget_percent; }  // The user chose one.
  bool is_exact() const { return exact || launches; }
  bool operator==(const Selection&) const = default;
};

// Which snapshots of its launches a process leaves. See snapshot/taker.h.
enum class Snapshots { none, for_estimates, whole };

struct Options {
  // For journals and cubins. Empty after `import coalcheck`, where a process profiles only its own blocks.
  std::filesystem::path folder;
  std::string sanitizer_library;
  Selection selection;
  Snapshots snapshots = Snapshots::none;
  // The rest are for the stand-in runtime.
  std::string gpu;                       // As --gpu names it. Empty for the usual one.
  uint64_t stop_after = kAllLaunches;    // Counted launches.
  std::filesystem::path working_folder;  // coalcheck's own, from which the report names files.
  // For `compare`: the file in which to leave what the program reads back. On the CPU, it starts with the
  // addresses whose writers are wanted, separated by spaces.
  std::filesystem::path outputs_file;

  bool operator==(const Options&) const = default;
};

using Environment = std::map<std::string, std::string>;

Environment to_environment(const Options& options);

// Throws CannotMeasure in a process that coalcheck didn't start, and that hasn't imported it.
Options options_from_environment();

// Options::folder alone. Empty where options_from_environment would throw.
std::filesystem::path run_folder();

// Whether CUDA_INJECTION64_PATH was set by `import coalcheck`, in this process or in one that started it.
bool injection_is_for_python();

// Many toolkits lack this library, so the build may have taken it from elsewhere. Throws CannotMeasure.
std::filesystem::path find_sanitizer_library();

// Searches kernels' demangled names for an extended regular expression, as `grep -E` does. An empty one
// matches all but NCCL's kernels, whose loads mostly poll other GPUs.
class KernelFilter {
 public:
  explicit KernelFilter(const std::string& pattern);  // Throws BadInput.
  KernelFilter(const KernelFilter&) = delete;
  KernelFilter& operator=(const KernelFilter&) = delete;
  ~KernelFilter();

  bool matches(const std::string& symbol) const;

 private:
  bool empty_;
  regex_t compiled_{};  // Not std::regex, which overflows the stack on the longest template names.
};

}  // namespace coalcheck::inject
