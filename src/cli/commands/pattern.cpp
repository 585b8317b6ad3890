// The command that runs when none is named.
#include <memory>

#include "api/api.h"
#include "cli/analysis.h"
#include "cli/outputs.h"
#include "launch/pattern/plan.h"

namespace coalcheck::cli {
namespace {

struct PatternArguments {
  api::PatternJob job;
  capture::Settings analysis;
  Outputs outputs;
};

ExitCode run_pattern(const PatternArguments& arguments, const Invocation& invocation) {
  const Outputs& outputs = arguments.outputs;
  Progress progress;
  Report report = api::analyse_pattern(arguments.job, with_progress(arguments.analysis, progress),
                                       [&](const auto& inputs) { check_outputs(outputs, inputs); });
  progress.erase();
  report.command = invocation.words;
  return finish(report, outputs, api::conclude(report, outputs.limits));
}

std::vector<Option> pattern_options(api::PatternJob& job) {
  const auto set = [&](const char* key) {
    return [&job, key](const std::string& value) { job.parameters.emplace_back(key, value); };
  };
  return {
      {"--pattern", "[NAME,]KEY=VALUE,...",
       "The pattern, by name or as a .json file, and its parameters. Without a name it is copy",
       [&](const std::string& given) { job.pattern = launch::parse_pattern_option(given, job.parameters); }},
      text("--index", "EXPR", job.index,
           "Copy the elements at a CUDA expression over tid, threadIdx, blockIdx, blockDim and gridDim"),
      {"--type", "T", "The element type: char, float, uint16_t, half, float3 and so on", set("type")},
      {"--element-size", "BYTES", "The element's size, in place of its type", set("element_size")},
      {"--in-place", "", "Write back to the array that was read",
       [&](const std::string&) { job.parameters.emplace_back("in_place", "true"); }},
      {"--elements", "N", "How many elements to count on", set("elements")},
      {"--block", "X[,Y[,Z]]", "Threads in a block, as 32,8 or 32x8", set("block")},
      {"--grid", "X[,Y[,Z]]", "Blocks in the grid", set("grid")},
  };
}

Command pattern_command() {
  auto arguments = std::make_shared<PatternArguments>();
  return {
      .summary = "Find the memory accesses of CUDA kernels that cost time, their lines, and what to change",
      .description =
          "Without a command, it launches a parameterized access pattern. On a GPU it measures with CUPTI. "
          "Without one it executes the same kernel on the CPU.",
      .options = pattern_options(arguments->job) + input_options(arguments->job.sweeps, arguments->job.data) +
                 analysis_options(arguments->analysis) + output_options(arguments->outputs),
      .examples = {"coalcheck --pattern stride=4 --type char",
                   "coalcheck --pattern stride=2,offset=1 --type float --in-place",
                   "coalcheck --pattern transpose", "coalcheck --index 'tid * 17 + 1' --type float",
                   "coalcheck --pattern offset=1 --sweep arch=sm_11,sm_13,sm_20,sm_35,sm_90",
                   "coalcheck --sweep stride=1..32 --sweep type=char,float --json sweep.json",
                   "coalcheck kernel scale.cu --launch 'scale<<<64, 256>>>(data, 2.0f)'",
                   "coalcheck run -- python train.py"},
      .run = [arguments](const Invocation& invocation) { return run_pattern(*arguments, invocation); }};
}

const Registration kPatternCommand(pattern_command);

}  // namespace
}  // namespace coalcheck::cli
