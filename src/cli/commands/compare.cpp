#include "api/compare.h"

#include <algorithm>
#include <memory>

#include "cli/analysis.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

namespace coalcheck::cli {
namespace {

struct CompareArguments {
  api::CompareJob job;
  capture::Settings settings;
  Outputs outputs;
};

ExitCode compare_versions(CompareArguments& arguments, const Invocation& invocation) {
  api::CompareJob& job = arguments.job;
  const std::vector<std::string>& words = invocation.operands;
  job.old_file = words[0];
  job.new_file = words[1];
  const auto dashes = std::ranges::find(words, "--");
  job.flags.insert(job.flags.end(), words.begin() + 2, dashes);
  if (dashes != words.end()) job.arguments.emplace(dashes + 1, words.end());
  Report report = api::compare(job, arguments.settings,
                               [&](const auto& inputs) { check_outputs(arguments.outputs, inputs); });
  report.command = invocation.words;
  return finish(report, arguments.outputs, {api::exit_code(report.comparison.value())});
}

Option tolerance(const std::string& name, double& value, std::string help) {
  return {name, "X", std::move(help),
          [name, &value](const std::string& given) { value = real_number(name, given, 0, 1e30); }};
}

Command compare_command() {
  auto arguments = std::make_shared<CompareArguments>();
  api::CompareJob& job = arguments->job;
  capture::Settings& settings = arguments->settings;
  const std::vector<Option> own = {
      text("--launch", "LINE|FILE", job.launch,
           "A launch line, as for `coalcheck kernel`, or a recorded launch"),
      text("--new-launch", "LINE", job.new_launch,
           "The new version's, if it differs. Buffers of the same name get the same data"),
      tolerance("--rtol", job.tolerance.relative,
                "Let floating-point values differ by this share of the old one (default 0)"),
      tolerance("--atol", job.tolerance.absolute, "And by this much more (default 0)"),
      text("-p", "BUILD", job.build, "Take the files' flags from compile_commands.json in this folder"),
      gpu_or_cpu_option(settings),
  };
  std::vector<std::string> no_sweeps;
  return {
      .name = "compare",
      .summary = "Say whether two versions of a kernel or a program compute the same, and which is faster",
      .description =
          "Both versions run on the same inputs. For kernels, all that they write is compared, and buffers "
          "without --data get generated values. For programs, what they copy back from the GPU is compared. "
          "A race, a read of unwritten shared memory or a fault that only the new version has is a "
          "difference too. Flags that coalcheck doesn't know go to nvcc.\nExits 0 if the two are the same, 1 "
          "if they differ, and 3 if coalcheck can't tell.",
      .operands = {"OLD NEW [NVCC FLAGS] [-- ARGUMENT...]", 2, 2, Operands::Rest::pass_on_until_dashes},
      .options =
          own + only(input_options(no_sweeps, job.data), {"--data"}) +
          only(analysis_options(settings), {"--arch", "--gpu", "--exact", "--max-steps", "--timeout"}) +
          only(output_options(arguments->outputs), {"--json"}),
      .examples = {"coalcheck compare old.cu new.cu --launch 'scale<<<64, 256>>>(out, in, 16384)'",
                   "coalcheck compare old.cu new.cu --launch recorded/scale.launch --rtol 1e-5",
                   "coalcheck compare old.cu new.cu -- input.dat"},
      .run = [arguments](const Invocation& invocation) { return compare_versions(*arguments, invocation); }};
}

const Registration kCompareCommand(compare_command);

}  // namespace
}  // namespace coalcheck::cli
