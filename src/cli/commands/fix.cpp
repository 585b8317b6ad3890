#include "api/fix.h"

#include <algorithm>
#include <memory>

#include "cli/analysis.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

namespace coalcheck::cli {
namespace {

struct FixArguments {
  api::FixJob job;
  capture::Settings settings;
  Outputs outputs;
  bool applies = false;
};

// The operands are a file and nvcc's flags, and then perhaps "--" and a program's arguments or command.
void take_operands(const std::vector<std::string>& words, api::FixJob& job) {
  const auto dashes = std::ranges::find(words, "--");
  const bool has_file = dashes != words.begin() && !words.front().starts_with('-');
  if (has_file &&
      (dashes != words.end() || (job.kernel.launches.empty() && extension_of(words.front()) == ".cu"))) {
    job.command = words;
  } else if (has_file && !job.kernel.launches.empty()) {
    job.kernel.file = words.front();
    job.kernel.flags.assign(words.begin() + 1, words.end());
  } else if (words.end() - dashes > 1) {
    job.kernel.flags.assign(words.begin(), dashes);
    job.command.assign(dashes + 1, words.end());
  } else {
    throw BadInput(
        "give a file and --launch for a kernel, or a .cu file or -p BUILD -- PROGRAM for a program");
  }
}

ExitCode fix(FixArguments& arguments, const Invocation& invocation) {
  api::FixJob& job = arguments.job;
  const Outputs& outputs = arguments.outputs;
  take_operands(invocation.operands, job);
  job.run.gpu = arguments.settings.gpu;
  job.run.on_warning = complain;
  if (arguments.settings.via) job.run.via = arguments.settings.via == Via::cpu ? Via::cpu : Via::trace;
  Progress progress;
  job.on_progress = [&](std::string_view text) { progress.show(text); };
  api::Fixed fixed =
      api::fix(job, arguments.settings, [&](const auto& inputs) { check_outputs(outputs, inputs); });
  progress.erase();
  fixed.report.command = invocation.words;

  const bool is_interrupted = fixed.report.interrupted;
  const auto print_diff = [&] {
    if (!outputs.claims_stdout()) print(stdout, fixed.diff);
  };
  if (fixed.repairs.empty() && !is_interrupted) {
    fixed.notes.emplace_back("There is no patch, as no kernel of the project's was launched and recorded.");
  }
  if (is_interrupted && !fixed.diff.empty()) {
    fixed.notes.emplace_back("Interrupted. This is the best patch so far, and nothing was applied.");
  }
  if (!arguments.applies || is_interrupted) print_diff();
  print(stderr, report::to_text(fixed.repairs, fixed.notes, {wants_colour(stderr)}));
  if (arguments.applies && !is_interrupted) {
    try {
      fixed.patch.apply();
    } catch (const BadInput&) {
      print_diff();  // So that the work isn't lost.
      throw;
    }
  }
  write_files(fixed.report, outputs);
  return is_interrupted ? ExitCode::interrupted : ExitCode::ok;
}

Command fix_command() {
  auto arguments = std::make_shared<FixArguments>();
  api::FixJob& job = arguments->job;
  const std::vector<Option> own = {
      texts("--launch", "LINE|FILE", job.kernel.launches,
            "A launch line, as for `coalcheck kernel`, or a recorded launch"),
      {"-p", "BUILD", "Take the files and their flags from compile_commands.json in this folder",
       [&job](const std::string& folder) { job.kernel.build = folder.empty() ? "." : folder; }},
      flag("--apply", arguments->applies, "Edit the files, and print only the summary"),
      flag("--reorder-sums", job.may_reorder_sums,
           "Allow changes that add floating-point numbers in another order"),
      gpu_or_cpu_option(arguments->settings),
      number("--stop-after", "N", job.run.stop_after, 1, inject::kAllLaunches,
             "On the CPU, end the program once N launches have been counted"),
  };
  std::vector<std::string> no_sweeps;
  return {.name = "fix",
          .summary = "Print a patch that makes kernels faster and computes the same",
          .description =
              "Each change is compiled, compared with the old code as `coalcheck compare` does, and timed: "
              "on a GPU if there is "
              "one, and otherwise by estimate. The patch goes to stdout as a unified diff, and a summary to "
              "stderr. Flags that "
              "coalcheck doesn't know go to nvcc.\nExits 0 with or without a patch.",
          .operands = {"[FILE] [NVCC FLAGS] [-- ARGUMENT...]", 0, 1, Operands::Rest::pass_on_until_dashes},
          .options =
              own + only(input_options(no_sweeps, job.kernel.data), {"--data"}) +
              only(analysis_options(arguments->settings),
                   {"--arch", "--gpu", "--exact", "--max-steps", "--timeout"}) +
              only(selection_options(job.run.selection), {"--kernel", "--skip", "--launches", "--budget"}) +
              only(output_options(arguments->outputs), {"--json", "--csv", "--html", "--sarif"}),
          .examples = {"coalcheck fix blur.cu -- 4096 > blur.patch",
                       "coalcheck fix flip.cu --launch 'flip<<<dim3(64, 256), dim3(32, 8)>>>(out, in, 2048)'",
                       "coalcheck fix --apply -p build -- build/app input.dat"},
          .run = [arguments](const Invocation& invocation) { return fix(*arguments, invocation); }};
}

const Registration kFixCommand(fix_command);

}  // namespace
}  // namespace coalcheck::cli
