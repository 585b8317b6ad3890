#include "launch/kernel/plan.h"

#include <algorithm>

#include "launch/compile/nvcc.h"
#include "launch/kernel/listing.h"
#include "launch/kernel/variable_data.h"
#include "launch/shape.h"
#include "launch/syntax/bind.h"
#include "model/names.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/parallel.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

constexpr size_t kMaxLaunches = 4096;
constexpr size_t kMaxCompilations = 256;

LaunchLine with_values(const std::string& text, const Macros& values) {
  const Tokens tokens(text, "--launch");
  std::string replaced = text;
  for (size_t index = tokens.size(); index-- > 0;) {
    const auto value = values.find(tokens[index].text);
    if (value != values.end()) replaced.replace(tokens[index].offset, value->first.size(), value->second);
  }
  return {replaced, "--launch"};
}

ParameterValue reported_value(const std::string& text) {
  const auto number = parse_number<int64_t>(text);
  return number ? ParameterValue(*number) : text;
}

}  // namespace

KernelPlan::KernelPlan(UserFile file, std::vector<LaunchGroup> groups, Sweep sweep)
    : file_(std::move(file)), groups_(std::move(groups)), sweep_(std::move(sweep)) {
  size_t lines = 0;
  for (const LaunchGroup& group : groups_) {
    for (const std::string& line : group.lines) with_values(line, {});
    lines += group.lines.size();
  }
  if (lines * sweep_.size() > kMaxLaunches) {
    throw BadInput("that is more than the limit of {} launches of one file", kMaxLaunches);
  }
  size_t compilations = 1;
  for (const Axis& axis : sweep_.axes()) {
    classify(axis);
    compilations *= file_macros_.contains(axis.key) ? axis.values.size() : 1;
  }
  if (compilations > kMaxCompilations) {
    throw BadInput("the sweep needs more than the limit of {} compilations", kMaxCompilations);
  }
}

void KernelPlan::classify(const Axis& axis) {
  for (const std::string& value : axis.values) {
    if (axis.key == "arch") parse_arch(value);
    Tokens(value, "--sweep " + axis.key).require_one_expression();
  }
  if (axis.key == "arch") return;
  std::set<std::string> in_lines;
  for (const LaunchGroup& group : groups_) {
    for (const std::string& line : group.lines) {
      const Tokens tokens(line, "");
      for (size_t index = 0; index < tokens.size(); ++index) {
        in_lines.insert(tokens.is_name(index) ? tokens[index].text : "");
      }
    }
  }
  const std::optional<SourceScan>& scan = file_.scan();
  const bool declared = scan && scan->declared.contains(axis.key);
  if (scan && !declared && (scan->macro_names.contains(axis.key) || scan->names.contains(axis.key))) {
    file_macros_.insert(axis.key);
  } else if (scan && (scan->constants.contains(axis.key) || (declared && !in_lines.contains(axis.key)))) {
    throw BadInput(
        "--sweep {0}: in '{1}', {0} is a constant or a variable, not a macro. Make it one: #define {0} …",
        axis.key, file_.path());
  } else if (!in_lines.contains(axis.key)) {
    if (scan) in_lines.insert(scan->macro_names.begin(), scan->macro_names.end());
    in_lines.erase("");
    throw BadInput("--sweep {}: neither the file nor a launch line uses it. {}", axis.key,
                   suggest(axis.key, {in_lines.begin(), in_lines.end()}));
  }
}

std::vector<std::string> KernelPlan::inputs() const {
  std::vector<std::string> files = file_.files();
  for (const LaunchGroup& group : groups_) std::ranges::copy(files_of(group.data), std::back_inserter(files));
  return files;
}

std::vector<Point> KernelPlan::points(const Target& target, const RunLauncher& run) const {
  std::vector<Point> points;
  std::map<Macros, std::vector<Job>> jobs;
  const auto add_point = [&](size_t group, const std::string& line, const std::vector<size_t>& chosen) {
    Point& point = points.emplace_back();
    Macros in_file;
    Macros in_line;
    for (size_t n = 0; n < chosen.size(); ++n) {
      const auto& [key, values] = sweep_.axes()[n];
      point.parameters.push_back({key, reported_value(values[chosen[n]])});
      if (key == "arch") point.arch = parse_arch(values[chosen[n]]);
      if (key != "arch") (file_macros_.contains(key) ? in_file : in_line)[key] = values[chosen[n]];
    }
    jobs[in_file].push_back({group, with_values(line, in_line), points.size() - 1});
  };
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (const std::string& line : groups_[group].lines) {
      for (size_t point = 0; point < sweep_.size(); ++point) add_point(group, line, sweep_.choices(point));
    }
  }
  parallel_for(jobs.size(), available_cores(), [&](size_t index, unsigned) {
    const auto job = std::next(jobs.begin(), index);
    build(job->first, job->second, target, run, points);
  });
  require_data_used(points);
  return points;
}

void KernelPlan::build(const Macros& macros, const std::vector<Job>& jobs, const Target& target,
                       const RunLauncher& run, std::vector<Point>& points) const {
  std::vector<Launcher> launchers;
  std::string appendix = jobs.empty() || !file_.scan() ? "" : Launcher::prelude();
  for (size_t n = 0; n < jobs.size() && file_.scan(); ++n) {
    appendix += launchers.emplace_back(jobs[n].line, n, *file_.scan()).source();
  }
  const std::string plain_ptx = file_.compile(macros, appendix, target);
  const std::shared_ptr<Code> plain = file_.parse(plain_ptx);

  // Groups whose data fills no variable share one module.
  std::map<std::string, std::pair<std::shared_ptr<Code>, std::vector<std::string>>> modules = {
      {plain_ptx, {plain, {}}}};
  auto module = modules.begin();
  for (size_t n = 0; n < jobs.size(); ++n) {
    const auto& [group, line, index] = jobs[n];
    const DataByName& data = groups_[group].data;
    if (n == 0 || group != jobs[n - 1].group) {
      module = modules.try_emplace(with_variable_data(plain_ptx, *plain->module, data)).first;
    }
    auto& [code, symbols] = module->second;
    if (!code) code = file_.parse(module->first);

    Launch launch{.code = code};
    std::vector<Pointee> pointees;
    if (file_.scan()) {
      std::tie(launch, pointees) = launchers[n].evaluate(code, run);
      check_shape(launch.grid, launch.block);
    } else {
      launch.symbol = find_kernel(*code->module, line);
      bind_shape(launch, line, {});
      pointees = bind_arguments(launch, line, {});
    }
    give_data(launch, pointees, data);
    add_if_new(symbols, launch.symbol);
    points[index].name = kernel_name(launch.symbol);
    points[index].launch = std::move(launch);
  }
  for (const auto& [ptx, used] : modules) {
    const auto& [code, symbols] = used;
    if (target.machine_code && !symbols.empty()) {
      code->cubin = assemble(without_launchers(ptx, *code->module), symbols, target.arch);
    }
  }
}

void KernelPlan::require_data_used(const std::vector<Point>& points) const {
  auto point = points.begin();
  for (const LaunchGroup& group : groups_) {
    std::set<std::string> names;
    for (const auto end = point + group.lines.size() * sweep_.size(); point != end; ++point) {
      for (const Buffer& buffer : point->launch.buffers) names.insert(buffer.name);
      for (const std::string& name : fillable_variables(*point->launch.code->module)) names.insert(name);
    }
    require_known_names(group.data, {names.begin(), names.end()});
  }
}

}  // namespace coalcheck::launch
