#include "cli/analysis.h"

#include "support/counts.h"
#include "support/text.h"
namespace coalcheck::cli {
namespace {

uint64_t parse_launches(const std::string& text) {
  if (text == "all") return inject::kAllLaunches;
  const std::optional<int64_t> launches = parse_count(text);
  if (launches.value_or(0) <= 0) throw BadInput("--launches takes a number from 1, or 'all', not '{}'", text);
  return *launches;
}

double parse_budget(const std::string& text) {
  const double percent = parse_number<double>(text.substr(0, text.size() - text.ends_with('%'))).value_or(-1);
  if (percent >= 0 && percent <= 100) return percent;
  throw BadInput("--budget takes a percentage from 0 to 100, not '{}'", text);
}

}  // namespace

std::vector<Option> selection_options(inject::Selection& selection) {
  return {
      {"--kernel", "REGEX", "Count only kernels whose name matches, as in grep -E",
       [&selection](const std::string& pattern) { selection.kernel = pattern; }},
      number("--skip", "N", selection.skip, 0, inject::kAllLaunches,
             "Skip the first N launches of each kernel and launch shape"),
      {"--launches", "N|all",
       "Count this many launches of each kernel and launch shape (default: all on the CPU or under a gate, "
       "and otherwise the first 3, and later ones as the budget allows)",
       [&selection](const std::string& text) { selection.launches = parse_launches(text); }},
      {"--budget", "PERCENT",
       "The share of the program's time that counting later launches may take (default: 2)",
       [&selection](const std::string& text) { selection.budget_percent = parse_budget(text); }},
      flag("--exact", selection.exact, "On a GPU, count every block of a large launch, as --launches does"),
  };
}

std::vector<Option> analysis_options(capture::Settings& settings) {
  return {
      {"--via",
       "SOURCE",
       "Where counts come from: the GPU's counters, or executing the kernel on the CPU. auto tries them in "
       "that order, and is the default except for check",
       [&](const std::string& name) { settings.via = from_name<Via>(name); },
       {"auto", "cpu", "counters"}},
      {"--arch", "sm_NN",
       "The architecture whose coalescing rules apply, from sm_10 on (default: the GPU's, or else that of "
       "nvcc's -arch or of the PTX, or else sm_90)",
       [&](const std::string& name) { settings.choose_arch(name); }},
      text("--gpu", "NAME|FILE", settings.gpu,
           "The GPU to estimate times for: h100, h200, a100, b200, l4, t4, rtx3090, rtx4090, rtx5090, or a "
           "file from `coalcheck calibrate`. It implies its --arch"),
      number("--device", "N", settings.device, 0, INT32_MAX, "The GPU to use"),
      flag("--quick", settings.quick, "Count each access, without the hardware's totals or timing"),
      flag("--time", settings.time,
           "Time every point, also in sweeps of more than 64, and measure DRAM traffic"),
      flag("--exact", settings.exact, "Execute every block on the CPU, and not a sample of a large launch"),
      number(
          "--max-steps", "N", settings.max_steps, 1, INT64_MAX,
          fmt::format("Warp instructions in one block on the CPU, beyond which a loop counts as endless ({})",
                      settings.max_steps)),
      {"--timeout", "SECONDS",
       fmt::format("How long one launch on the GPU may take ({})", settings.timeout.count()),
       [&](const std::string& given) {
         settings.timeout = std::chrono::duration<double>(real_number("--timeout", given, 0.001, 86400));
       }},
  };
}

Option gpu_or_cpu_option(capture::Settings& settings) {
  return {
      "--via",
      "SOURCE",
      "cpu uses no GPU, counters and trace require one, and auto uses one if there is one (default: auto)",
      [&settings](const std::string& name) {
        settings.via = name == "trace" ? Via::counters : from_name<Via>(name);
      },
      {"auto", "cpu", "counters", "trace"}};
}

std::vector<Option> input_options(std::vector<std::string>& sweeps, std::vector<std::string>& data) {
  return {
      texts("--sweep", "KEY=VALUES", sweeps,
            "Try each of a,b,c or 1..32 or 0..64:4 or 1..1024:x2. Repeated, it gives the cross product"),
      texts(
          "--data", "NAME=FILE", data,
          "Fill a buffer from a .npy, .npz, text or raw file, or with zeros, iota or random[:seed=N,max=N]"),
  };
}

capture::Settings with_progress(capture::Settings settings, Progress& progress) {
  settings.on_progress = [&](size_t done, size_t total) { progress.update(done, total); };
  return settings;
}

}  // namespace coalcheck::cli
