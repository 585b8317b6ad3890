#include <memory>

#include "api/api.h"
#include "cli/analysis.h"
#include "cli/outputs.h"

namespace coalcheck::cli {
namespace {

struct CheckArguments {
  capture::Settings analysis{.via = Via::cpu};  // A gate should give the same answer on every machine.
  Outputs outputs;
};

ExitCode run_checks(const CheckArguments& arguments, const Invocation& invocation) {
  const Outputs& outputs = arguments.outputs;
  Progress progress;
  auto [report, limits] = api::check(invocation.operands.empty() ? "coalcheck.json" : invocation.operands[0],
                                     outputs.limits, with_progress(arguments.analysis, progress),
                                     [&](const auto& inputs) { check_outputs(outputs, inputs); });
  progress.erase();
  report.command = invocation.words;
  return finish(report, outputs, api::conclude_each(report, limits));
}

Command check_command() {
  auto arguments = std::make_shared<CheckArguments>();
  return {.name = "check",
          .summary = "Check every launch that coalcheck.json lists against its limits",
          .description =
              "Counts on the CPU unless --via says otherwise, and exits with 1 if a launch exceeds a limit. "
              "Where the file sets none, --fail-above and --fail-slowdown apply. Without any limit, a launch "
              "must have no excess.",
          .operands = {"[FILE]", 0, 1},
          .options = analysis_options(arguments->analysis) + output_options(arguments->outputs),
          .examples = {"coalcheck check", "coalcheck check ci/coalcheck.json --sarif coalcheck.sarif"},
          .run = [arguments](const Invocation& invocation) { return run_checks(*arguments, invocation); }};
}

const Registration kCheckCommand(check_command);

}  // namespace
}  // namespace coalcheck::cli
