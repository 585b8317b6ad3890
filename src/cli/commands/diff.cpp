#include <memory>

#include "api/api.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace coalcheck::cli {
namespace {

constexpr double kDefaultTolerancePercent = 2;

ExitCode diff(const Invocation& invocation, double tolerance_percent) {
  const report::Diff changes = api::diff(invocation.operands[0], invocation.operands[1], tolerance_percent);
  print(stdout, report::to_text(changes, wants_colour(stdout)));
  return changes.exit_code();
}

Command diff_command() {
  auto tolerance = std::make_shared<double>(kDefaultTolerancePercent);
  const auto take_tolerance = [tolerance](const std::string& given) {
    *tolerance = percentage("--tolerance", given);
  };
  return {.name = "diff",
          .summary = "Show what improved and what regressed between two saved reports",
          .description =
              "Exits 1 if a launch got slower for its work; if an access got worse or narrower, unless its "
              "launch is clearly faster; or if less could be judged than before. Where a run did not finish, "
              "it exits as that run did. Lines may have moved, and the problem size may differ.",
          .operands = {"BEFORE AFTER", 2, 2},
          .options = {{"--tolerance", "PERCENT",
                       fmt::format("Ignore changes in cost up to this, where the verdict stays (default {})",
                                   *tolerance),
                       take_tolerance}},
          .examples = {"coalcheck diff before.json after.json"},
          .run = [tolerance](const Invocation& invocation) { return diff(invocation, *tolerance); }};
}

const Registration kDiffCommand(diff_command);

}  // namespace
}  // namespace coalcheck::cli
