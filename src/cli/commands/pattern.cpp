// The command that runs when none is named.
#include <memory>

#include "cli/analysis.h"
#include "cli/outputs.h"
#include "launch/pattern/plan.h"
#include "model/names.h"
#include "model/sources.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

struct Arguments {
  std::string pattern;
  std::optional<std::string> index;
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::string> sweeps;
  std::vector<std::string> data;
  profile::Settings analysis;
  Outputs outputs;
};

launch::Recipe choose_recipe(const Arguments& arguments) {
  if (!arguments.index) return launch::load_recipe(arguments.pattern.empty() ? "copy" : arguments.pattern);
  if (!arguments.pattern.empty()) {
    throw BadInput("--index is a pattern of its own, so it can't go with '{}'", arguments.pattern);
  }
  return launch::index_recipe(*arguments.index);
}

ExitCode run_pattern(Arguments& arguments, const Invocation& invocation) {
  // `--pattern arch=sm_13` is `--arch sm_13`.
  std::erase_if(arguments.settings, [&](const auto& setting) {
    if (setting.first != "arch") return false;
    if (arguments.analysis.arch) throw BadInput("arch is given twice");
    arguments.analysis.arch = parse_arch(setting.second);
    return true;
  });
  const launch::Sweep sweep(arguments.sweeps);
  launch::PatternRequest request{choose_recipe(arguments), arguments.settings, sweep,
                                 launch::parse_data(arguments.data)};
  if (arguments.index) request.labels = {{"index", *arguments.index}};
  std::vector<std::string> inputs = launch::files_of(request.data);
  inputs.insert(inputs.end(), request.recipe.files.begin(), request.recipe.files.end());
  launch::PatternPlan plan(std::move(request));
  check_outputs(arguments.outputs, inputs);

  Report report =
      analyse([&](const launch::Target& target) { return plan.points(target); }, arguments.analysis, sweep);
  report.swept = plan.swept();
  const launch::Source& source = plan.recipe().source;
  attach_sources(report, [&](const std::string& file) {
    return file == source.path ? std::optional(source.text) : std::nullopt;
  });
  return finish(std::move(report), arguments.outputs, invocation);
}

std::vector<Option> pattern_options(Arguments& arguments) {
  const auto set = [&](const char* key) {
    return [&arguments, key](const std::string& value) { arguments.settings.emplace_back(key, value); };
  };
  const auto set_extent = [&](const std::string& key) {
    return [&arguments, key](const std::string& value) {
      constexpr std::array kSuffixes = {"", "_y", "_z"};
      const std::vector<std::string_view> sizes = split(value, ',');
      if (sizes.size() > kSuffixes.size()) {
        throw BadInput("--{} {}: there are only three dimensions", key, value);
      }
      for (size_t axis = 0; axis < sizes.size(); ++axis) {
        arguments.settings.emplace_back(key + kSuffixes.at(axis), trim(sizes[axis]));
      }
    };
  };
  return {
      {"--pattern", "[NAME,]KEY=VALUE,...",
       "The pattern, by name or as a .json file, and its parameters. Without a name it is copy",
       [&](const std::string& given) {
         arguments.pattern = launch::parse_pattern_option(given, arguments.settings);
       }},
      text("--index", "EXPR", arguments.index,
           "Copy the elements at a CUDA expression over tid, threadIdx, blockIdx, blockDim and gridDim"),
      {"--type", "T", "The element type: char, float, uint16_t, half, float3 and so on", set("type")},
      {"--element-size", "BYTES", "The element's size, in place of its type", set("element_size")},
      {"--in-place", "", "Write back to the array that was read",
       [&](const std::string&) { arguments.settings.emplace_back("in_place", "true"); }},
      {"--elements", "N", "How many elements to count on", set("elements")},
      {"--block", "X[,Y[,Z]]", "Threads in a block", set_extent("block")},
      {"--grid", "X[,Y[,Z]]", "Blocks in the grid", set_extent("grid")},
  };
}

Command pattern_command() {
  auto arguments = std::make_shared<Arguments>();
  return {
      .summary = "Find the memory accesses of CUDA kernels that are not coalesced, why, and what to change",
      .description =
          "Without a command, it launches a parameterized access pattern. On a GPU it measures with CUPTI. "
          "Without one it executes the same kernel on the CPU.",
      .options = pattern_options(*arguments) + input_options(arguments->sweeps, arguments->data) +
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

const Registration kRegistered(pattern_command);

}  // namespace
}  // namespace coalcheck::cli
