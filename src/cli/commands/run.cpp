#include <memory>

#include "api/api.h"
#include "cli/analysis.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "pipeline/program/steps.h"

namespace coalcheck::cli {
namespace {

struct RunOptions {
  std::string via = "auto";
  std::optional<std::string> gpu;
  inject::Selection selection;
  std::optional<uint64_t> stop_after;
  std::optional<std::string> record;
  std::optional<uint64_t> measuring_seconds;
  Outputs outputs{.text_on_stderr = true};
};

ExitCode run_program(const RunOptions& options, const Invocation& invocation) {
  check_outputs(options.outputs, invocation.operands);
  inject::Selection selection = options.selection;
  if (options.outputs.limits.any()) {
    selection.exact = true;
    if (!selection.has_schedule()) selection.launches = inject::kAllLaunches;
  }
  pipeline::ProgramSettings settings{
      from_name<Via>(options.via), selection,     options.outputs.claims_stdout(), options.gpu, complain,
      options.stop_after,          options.record};
  settings.measuring_seconds = options.measuring_seconds.value_or(pipeline::kDefaultMeasuringSeconds);
  Report report = api::run_program(invocation.operands, settings);
  report.command = invocation.words;
  return finish(report, options.outputs, api::conclude(report, options.outputs.limits));
}

Command run_command() {
  auto options = std::make_shared<RunOptions>();
  const Option via = choice("--via", {"auto", "trace", "counters", "cpu"}, options->via,
                            "Count real addresses on the GPU, read CUPTI's counters, or execute the kernels "
                            "on the CPU (default: trace, and cpu where there is no GPU)");
  const Option gpu = text("--gpu", "NAME|FILE", options->gpu,
                          "The GPU to estimate times for, such as h100 or a file from `coalcheck calibrate` "
                          "(default: the shipped description closest to the program's GPU). On the CPU, it "
                          "is also the GPU that the program sees");
  const Option stop = number("--stop-after", "N", options->stop_after, 1, inject::kAllLaunches,
                             "On the CPU, end the program once N launches have been counted");
  const Option record =
      text("--record", "DIR", options->record,
           "Save a launch of each kernel and launch shape, with its memory, as DIR/NAME.launch for --launch");
  const Option measure =
      number("--measure", "SECONDS", options->measuring_seconds, 0, 3600,
             "The most time for timing changes to PyTorch's calls, once the program has ended (default: 15)");
  return {
      .name = "run",
      .summary = "Run an unmodified program, with or without a GPU, and rank the lines that lose time",
      .description =
          "The program runs once, with its own input and output, and so do the processes that it starts. "
          "The report goes to stderr. If a format is sent to stdout, the program's stdout moves to stderr.\n"
          "Compile with -lineinfo to get source lines, and for the CPU also with -cudart shared. In place of "
          "a program, name .cu files and flags for nvcc, with the program's arguments after --. "
          "coalcheck's own flags may then stand anywhere before that.",
      .operands = {"-- PROGRAM [ARGUMENT]...", 1, Operands::kAny, Operands::Rest::is_program},
      .options = std::vector{via, gpu} + selection_options(options->selection) +
                 std::vector{stop, record, measure} + output_options(options->outputs),
      .examples = {"coalcheck run -- ./app", "coalcheck run --via cpu main.cu -- input.dat",
                   "coalcheck run --html report.html -- python train.py",
                   "coalcheck run --kernel transpose --launches all --fail-above 10 -- ./app"},
      .run = [options](const Invocation& invocation) { return run_program(*options, invocation); }};
}

const Registration kRunCommand(run_command);

}  // namespace
}  // namespace coalcheck::cli
