#include <memory>

#include "api/api.h"
#include "cli/outputs.h"

namespace coalcheck::cli {
namespace {

ExitCode render(const Outputs& outputs, const Invocation& invocation) {
  check_outputs(outputs, invocation.operands);
  const Report report = api::load(invocation.operands);
  return finish(report, outputs, api::conclude_saved(report, outputs.limits));
}

Command report_command() {
  auto outputs = std::make_shared<Outputs>();
  return {.name = "report",
          .summary = "Show saved reports again, in any format",
          .description =
              "Reads what --json saved, and needs neither the GPU nor the sources. Several reports, "
              "as from the ranks of a job, are merged into one.",
          .operands = {"FILE...", 1, Operands::kAny},
          .options = output_options(*outputs),
          .examples = {"coalcheck report saved.json --html report.html",
                       "coalcheck report rank*.json --json job.json"},
          .run = [outputs](const Invocation& invocation) { return render(*outputs, invocation); }};
}

const Registration kReportCommand(report_command);

}  // namespace
}  // namespace coalcheck::cli
