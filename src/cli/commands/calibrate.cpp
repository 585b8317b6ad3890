#include <memory>

#include "api/calibration.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "support/files.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

ExitCode calibrate(const std::string& file, int device) {
  require_writable(file);
  if (std::filesystem::is_regular_file(file) && !std::filesystem::is_empty(file) &&
      !api::describes_gpu(file)) {
    throw BadInput("'{}' exists and is not a GPU's description, so it won't be replaced. Name another file",
                   file);
  }
  write_file(file, api::calibrate(device));
  print(stderr,
        printable(fmt::format("Saved the GPU's description. Estimate for it with --gpu {}\n", file), true));
  return ExitCode::ok;
}

Command calibrate_command() {
  auto device = std::make_shared<int>(0);
  return {
      .name = "calibrate",
      .summary = "Measure this GPU's speeds, for estimates with --gpu FILE",
      .description =
          "Times small benchmark kernels for a few seconds, and saves the GPU's description as JSON. "
          "Nothing else should be using the GPU. No counters are read, and no setting is changed.",
      .operands = {"FILE", 1, 1},
      .options = {number("--device", "N", *device, 0, INT32_MAX, "The GPU to measure")},
      .examples = {"coalcheck calibrate mine.json"},
      .run = [device](const Invocation& invocation) { return calibrate(invocation.operands[0], *device); }};
}

const Registration kCalibrateCommand(calibrate_command);

}  // namespace
}  // namespace coalcheck::cli
