#include "harness/harness.h"

#include "launch/embedded_files.h"
#include "launch/syntax/bind.h"
#include "pipeline/conclude.h"
#include "pipeline/source_facts.h"
#include "ptx/parse.h"
#include "report/wording/say.h"

namespace coalcheck::test {
namespace {

Result judged_with(const launch::Launch& launch, Arch arch, const SourceFiles& files) {
  return judged(execute(launch, {.arch = arch, .exact = true}).result, pipeline::source_facts(launch, files));
}

}  // namespace

launch::Launch Kernels::launch(const std::string& line, const std::vector<std::string>& data) {
  const launch::LaunchLine parsed(line, "test");
  const std::string kernel = parsed.tokens.text(parsed.kernel);
  if (!compiled_.contains(kernel)) {
    const launch::KernelSource source{
        "test.cu", source_, {{"common.cuh", *launch::embedded_file("common.cuh")}}};
    compiled_[kernel] = launch::compile_with_nvrtc(source, {kernel}, {"--pre-include=common.cuh"}, {});
  }
  launch::Launch result{.code = compiled_[kernel].code, .symbol = compiled_[kernel].symbols[kernel]};
  launch::bind_shape(result, parsed, {});
  launch::give_data(result, launch::bind_arguments(result, parsed, {}), launch::parse_data(data));
  return result;
}

simulate::Outcome Kernels::run(const std::string& line, const std::vector<std::string>& data) {
  return execute(launch(line, data));
}

Result Kernels::judge(const std::string& line, const std::vector<std::string>& data, Arch arch) {
  return judged_with(launch(line, data), arch, SourceFiles([&](const std::string& file) {
                       return file == "test.cu" ? std::optional(source_) : std::nullopt;
                     }));
}

launch::Launch launch_of_ptx(const std::string& ptx, const std::string& line) {
  const launch::LaunchLine parsed(line, "test");
  const auto module = std::make_shared<ptx::Module>(ptx::parse(ptx, "test.ptx"));
  launch::Launch result{.code = std::make_shared<launch::Code>(
                            launch::Code{module, "", [](const std::string& file) { return file; }}),
                        .symbol = launch::find_kernel(*module, parsed)};
  launch::bind_shape(result, parsed, {});
  launch::bind_arguments(result, parsed, {});
  return result;
}

simulate::Outcome execute(const launch::Launch& launch, const simulate::Options& options) {
  return simulate::run(*simulate::lower(*launch.code, launch.symbol), launch, options);
}

Result judged(const MeasuredLaunch& measured, const checks::SourceFacts& source) {
  Result result = pipeline::conclude(measured, {source});
  report::say(result);
  return result;
}

Result judged(const launch::Launch& launch, Arch arch) { return judged_with(launch, arch, SourceFiles()); }

std::vector<launch::Launch> pattern_launches(const std::string& option,
                                             const std::vector<std::string>& sweeps) {
  launch::PatternRequest request{.sweep = launch::Sweep(sweeps)};
  request.recipe = launch::load_recipe(launch::parse_pattern_option(option, request.settings));
  std::vector<launch::Launch> launches;
  for (launch::Point& point : launch::PatternPlan(std::move(request)).points({})) {
    launches.push_back(std::move(point.launch));
  }
  return launches;
}

Access row(const Result& result, const std::string& buffer, Op op) {
  for (const Access& access : result.accesses) {
    if (access.buffer == buffer && access.op == op) return access;
  }
  ADD_FAILURE() << "no such access to " << buffer;
  return {};
}

Access row(const MeasuredLaunch& measured, const std::string& buffer, Op op) {
  return row(judged(measured), buffer, op);
}

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return fmt::format("exit {}: {}", static_cast<int>(error.code()), error.what());
  }
  return "no error";
}

}  // namespace coalcheck::test
