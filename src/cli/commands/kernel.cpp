#include <memory>

#include "api/api.h"
#include "cli/analysis.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

struct KernelArguments {
  api::KernelJob job;
  capture::Settings analysis;
  Outputs outputs;
};

std::string listing(const std::string& file, const std::vector<api::ListedKernel>& kernels) {
  std::string runnable;
  std::string others;
  for (const auto& [name, line, obstacle] : kernels) {
    if (obstacle.empty()) {
      runnable += fmt::format("  --launch '{}'\n", line);
    } else {
      others += line.empty() ? fmt::format("  {}: {}\n", name, obstacle)
                             : fmt::format("  {}\n    {}\n", line, obstacle);
    }
  }
  std::string text;
  if (!runnable.empty()) {
    text =
        fmt::format("The kernels of {}, each with a launch line to start from. Put in your own sizes.\n\n{}",
                    file, runnable);
  }
  if (others.empty()) return text;
  return fmt::format(
      "{}{}No launch line that runs was found for these kernels of {}:\n\n{}\n"
      "`coalcheck run -- PROGRAM` checks every kernel that a program launches, with its real arguments.\n",
      text, text.empty() ? "" : "\n", file, others);
}

ExitCode list_kernels(const KernelArguments& arguments) {
  const api::KernelJob& job = arguments.job;
  const Outputs& outputs = arguments.outputs;
  if (!outputs.files.empty() || outputs.limits.any() || !job.sweeps.empty() || !job.data.empty()) {
    throw BadInput(
        "there is nothing to analyse without --launch. `coalcheck kernel {}` alone suggests launch lines",
        job.file);
  }
  print(stdout, printable(listing(job.file, api::list_kernels(job, arguments.analysis)), true));
  return ExitCode::ok;
}

ExitCode check_kernel(KernelArguments& arguments, const Invocation& invocation) {
  api::KernelJob& job = arguments.job;
  job.file = invocation.operands[0];
  job.flags.insert(job.flags.end(), invocation.passed_on.begin(), invocation.passed_on.end());
  if (job.launches.empty()) return list_kernels(arguments);

  const Outputs& outputs = arguments.outputs;
  Progress progress;
  Report report = api::analyse_kernel(job, with_progress(arguments.analysis, progress),
                                      [&](const auto& inputs) { check_outputs(outputs, inputs); });
  progress.erase();
  report.command = invocation.words;
  return finish(report, outputs, api::conclude(report, outputs.limits));
}

Option nvcc_flag(const std::string& name, std::string value, KernelArguments& arguments, std::string help) {
  const auto take = [name, &arguments](const std::string& given) {
    arguments.job.flags.push_back(name + given);
  };
  return {.name = name, .value = std::move(value), .help = std::move(help), .take = take, .repeatable = true};
}

Command kernel_command() {
  auto arguments = std::make_shared<KernelArguments>();
  const std::vector<Option> own = {
      texts("--launch", "LINE", arguments->job.launches,
            "A launch in CUDA's own syntax, after an optional 'label:'. A bare name for a pointer is a "
            "zero-filled buffer. Or a FILE.launch from `coalcheck run --record`"),
      {"-p", "BUILD", "Take the file's flags from compile_commands.json in this folder",
       [&job = arguments->job](const std::string& folder) { job.build = folder.empty() ? "." : folder; }},
      nvcc_flag("-I", "DIR", *arguments, "Look for headers there"),
      nvcc_flag("-D", "NAME[=VALUE]", *arguments, "Define a macro"),
  };
  return {
      .name = "kernel",
      .summary = "Check your own kernel, line by line, with or without a GPU",
      .description =
          "FILE is a .cu or .cuh file as it is, or a .ptx file. Without --launch, this lists its kernels. "
          "Flags that coalcheck doesn't know, such as -std=c++20, go to nvcc. --sweep varies a macro of the "
          "file or a name in the launch line.",
      .operands = {"FILE [NVCC FLAGS]", 1, 1, Operands::Rest::pass_on},
      .options = own + input_options(arguments->job.sweeps, arguments->job.data) +
                 analysis_options(arguments->analysis) + output_options(arguments->outputs),
      .examples =
          {"coalcheck kernel transpose.cu",
           "coalcheck kernel transpose.cu --launch 'transpose<<<dim3(32,32), dim3(32,8)>>>(out, in, 1024)'",
           "coalcheck kernel gather.cu --launch 'gather<<<16, 256>>>(out, in, index)' --data index=order.npy",
           "coalcheck kernel blur.cu --launch 'blur<<<dim3(512/X, 2*X), dim3(X, 256/X)>>>(image)' --sweep "
           "X=4..64:x2"},
      .run = [arguments](const Invocation& invocation) { return check_kernel(*arguments, invocation); }};
}

const Registration kKernelCommand(kernel_command);

}  // namespace
}  // namespace coalcheck::cli
