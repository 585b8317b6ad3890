#include "api/compare.h"

#include "api/version.h"
#include "capture/kernel_workload.h"
#include "pipeline/compare/kernels.h"
#include "pipeline/compare/programs.h"
#include "source/attach.h"
#include "support/files.h"

namespace coalcheck::api {
namespace {

launch::KernelPlan plan_for(const CompareJob& job, size_t version, const std::vector<std::string>& data) {
  const std::string& path = version == 0 ? job.old_file : job.new_file;
  std::vector<launch::UserFile> files = launch::UserFile(path, job.flags).as_built_in(job.build.value_or(""));
  const std::string& line = version == 1 && job.new_launch ? *job.new_launch : job.launch.value();
  return {std::move(files.front()), {{{line}, launch::parse_data(data)}}, {}};
}

Report compare_kernels(const CompareJob& job, const Settings& settings, const OnInputs& on_inputs) {
  const std::array plans = {plan_for(job, 0, job.data), plan_for(job, 1, job.data)};
  for (const launch::KernelPlan& plan : plans) on_inputs(plan.inputs());
  const auto compile = [&](size_t version, const launch::Target& target, std::vector<std::string> variables) {
    if (variables.empty()) return capture::kernel_workload({&plans[version], 1})(target).front();
    std::ranges::copy(job.data, std::back_inserter(variables));
    const launch::KernelPlan plan = plan_for(job, version, variables);
    return capture::kernel_workload({&plan, 1})(target).front();
  };
  return pipeline::compare_kernels(compile, settings, job.tolerance);
}

Report compare_programs(const CompareJob& job, const Settings& settings, const OnInputs& on_inputs) {
  if (job.launch || job.new_launch || !job.data.empty() || job.build) {
    throw BadInput(
        "--launch, --new-launch, --data and -p are for kernels, and -- is for programs. Give one or the "
        "other");
  }
  on_inputs({job.old_file, job.new_file});
  std::array<std::vector<std::string>, 2> commands = {{{job.old_file}, {job.new_file}}};
  for (std::vector<std::string>& command : commands) {
    if (extension_of(command.front()) != ".cu") {
      throw BadInput("'{}' is not a .cu file, so it can't be built as a program", command.front());
    }
    std::ranges::copy(job.flags, std::back_inserter(command));
    command.emplace_back("--");
    std::ranges::copy(*job.arguments, std::back_inserter(command));
  }
  return pipeline::compare_programs(commands, settings, job.tolerance);
}

}  // namespace

Report compare(const CompareJob& job, const Settings& settings, const OnInputs& on_inputs) {
  if (!job.arguments && !job.launch) {
    throw BadInput("give --launch to compare two kernels, or -- and any arguments to compare two programs");
  }
  const OnInputs tell = on_inputs ? on_inputs : [](const std::vector<std::string>&) {};
  Report report = (job.arguments ? compare_programs : compare_kernels)(job, settings, tell);
  report.tool_version = version();
  attach_sources(report);
  return report;
}

ExitCode exit_code(const Comparison& comparison) {
  return !comparison.same   ? ExitCode::cannot_measure
         : *comparison.same ? ExitCode::ok
                            : ExitCode::gate_failed;
}

}  // namespace coalcheck::api
