#include "cli/analysis.h"

namespace coalcheck::cli {

std::vector<Option> analysis_options(capture::Settings& settings) {
  return {
      {"--via",
       "SOURCE",
       "Where counts come from: the GPU's counters, or executing the kernel on the CPU. auto tries them in "
       "that order, and is the default except for check",
       [&](const std::string& name) { settings.via = from_name<Via>(name); },
       {"auto", "cpu", "counters"}},
      {"--arch", "sm_NN",
       "Whose rules apply, from sm_10 on. By default the GPU's. Without one, that of nvcc's -arch or of the "
       "PTX, or else sm_90",
       [&](const std::string& name) { settings.choose_arch(name); }},
      text("--gpu", "NAME|FILE", settings.gpu,
           "Whose speeds the estimate uses: h100, h200, a100, b200, l4, t4, rtx3090, rtx4090, rtx5090, or a "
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
