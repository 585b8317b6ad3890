#include "launch/kernel/plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>

#include "launch/compile/ptxas.h"
#include "launch/kernel/swept_macros.h"
#include "launch/syntax/bind.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/parallel.h"
#include "support/symbols.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

constexpr size_t kMaxLaunches = 4096;
constexpr size_t kMaxCompilations = 256;

// What a sweep can vary about a compilation.
struct Compilation {
  Macros macros;
  Arch arch;
  std::string suffix;

  auto operator<=>(const Compilation&) const = default;
};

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

constexpr uint64_t kMaxVariableDataBytes = 16 << 20;

bool is_fillable(const ptx::Variable& variable) {
  const bool in_memory =
      variable.space == ptx::StateSpace::global || variable.space == ptx::StateSpace::constant;
  return in_memory && !variable.external && !variable.is_compilers_own();
}

std::string declaration(const ptx::Variable& variable, const Data& data) {
  Buffer buffer{variable_name(variable.name)};
  // PTX declares arrays as bytes, so only a scalar's type is known.
  const bool typed = variable.type.kind != ptx::Type::Kind::bits;
  data.fill(buffer, typed ? Pointee{variable.type.bytes(), variable.type} : Pointee{}, variable.size_bytes);
  const uint64_t size_bytes = buffer.contents ? buffer.size_bytes.value_or(variable.size_bytes) : 1;
  if (size_bytes > std::min(variable.size_bytes, kMaxVariableDataBytes)) {
    throw BadInput("'{}' can take {} B of data, not {} B", buffer.name,
                   std::min(variable.size_bytes, kMaxVariableDataBytes), size_bytes);
  }
  std::vector<uint8_t> bytes(size_bytes);
  if (buffer.contents) buffer.contents(0, std::as_writable_bytes(std::span(bytes)));
  return fmt::format("{} .align {} .b8 {}[{}] = {{{}}}",
                     variable.space == ptx::StateSpace::global ? ".global" : ".const",
                     variable.alignment_bytes, variable.name, variable.size_bytes, fmt::join(bytes, ","));
}

// The __device__ and __constant__ variables that --data can fill, as a program's host code would.
std::vector<std::string> fillable_variables(const ptx::Module& module) {
  std::vector<std::string> names;
  for (const ptx::Variable& variable : module.variables) {
    if (is_fillable(variable)) names.push_back(variable_name(variable.name));
  }
  return names;
}

// The PTX names of those that `data` does fill.
std::set<std::string> filled_variables(const ptx::Module& module, const DataByName& data) {
  std::set<std::string> names;
  for (const ptx::Variable& variable : module.variables) {
    if (is_fillable(variable) && data.contains(variable_name(variable.name))) names.insert(variable.name);
  }
  return names;
}

// `ptx` with the data as those variables' initializers, so that the CPU and the GPU start from the same.
std::string with_variable_data(std::string ptx, const ptx::Module& module, const DataByName& data) {
  for (size_t index = module.variables.size(); index-- > 0;) {  // Backwards, so that offsets stay valid.
    const ptx::Variable& variable = module.variables[index];
    const auto given = is_fillable(variable) ? data.find(variable_name(variable.name)) : data.end();
    if (given == data.end()) continue;
    ptx.replace(variable.text.begin, variable.text.end - variable.text.begin,
                declaration(variable, given->second));
  }
  return ptx;
}

}  // namespace

KernelPlan::KernelPlan(UserFile file, std::vector<LaunchGroup> groups, Sweep sweep)
    : file_(std::move(file)), groups_(std::move(groups)), sweep_(std::move(sweep)) {
  const std::vector<std::string> all = lines();
  for (const std::string& line : all) with_values(line, {});
  if (all.size() * sweep_.size() > kMaxLaunches) {
    throw BadInput("that is more than the limit of {} launches of one file", kMaxLaunches);
  }
  for (const Axis& axis : sweep_.axes()) {
    for (const std::string& value : axis.values) {
      if (axis.key == "arch") parse_compiler_arch(value);
      Tokens(value, "--sweep " + axis.key).require_one_expression();
    }
  }
}

std::vector<std::string> KernelPlan::lines() const {
  std::vector<std::string> all;
  for (const LaunchGroup& group : groups_) {
    for (const std::string& line : group.lines) all.push_back(split_label(line).line);
  }
  return all;
}

std::vector<std::string> KernelPlan::inputs() const {
  std::vector<std::string> files = {file_.path()};
  for (const LaunchGroup& group : groups_) std::ranges::copy(files_of(group.data), std::back_inserter(files));
  return files;
}

std::vector<Point> KernelPlan::points(const Target& target, const RunLauncher& run) const {
  const std::set<std::string> file_macros = swept_macros(file_, sweep_, lines(), target);
  const std::optional<Arch> own_arch = target.is_default ? file_.own_arch(target.arch) : std::nullopt;
  std::vector<Point> points;
  std::map<Compilation, std::vector<Job>> jobs;
  const auto add_point = [&](size_t group, const LabelledLine& typed, const std::vector<size_t>& chosen) {
    Point& point =
        points.emplace_back(Point{.arch = own_arch,
                                  .line = typed.line,
                                  .label = typed.label.empty() ? groups_[group].label : typed.label});
    point.label += (point.label.empty() || file_.variant().empty() ? "" : ", ") + file_.variant();
    Compilation compilation{.arch = target.arch, .suffix = target.suffix};
    Macros in_line;
    for (size_t n = 0; n < chosen.size(); ++n) {
      const std::string& key = sweep_.axes()[n].key;
      const std::string& value = sweep_.axes()[n].values[chosen[n]];
      if (key != "arch") {
        point.parameters.push_back({key, reported_value(value)});
        (file_macros.contains(key) ? compilation.macros : in_line)[key] = value;
        continue;
      }
      const auto [arch, suffix] = parse_compiler_arch(value);
      point.parameters.push_back({key, to_string(arch) + suffix});
      point.arch = arch;
      if (arch >= kOldestCompiledArch && !file_.own_arch(arch)) {
        compilation = {compilation.macros, arch, suffix};
      }
    }
    jobs[compilation].push_back({group, with_values(typed.line, in_line), points.size() - 1});
  };
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (const std::string& line : groups_[group].lines) {
      for (size_t point = 0; point < sweep_.size(); ++point) {
        add_point(group, split_label(line), sweep_.choices(point));
      }
    }
  }
  if (jobs.size() > kMaxCompilations) {
    throw BadInput("the sweep needs more than the limit of {} compilations", kMaxCompilations);
  }
  parallel_for(jobs.size(), available_cores(), [&](size_t index, unsigned) {
    const auto& [compilation, its_jobs] = *std::next(jobs.begin(), static_cast<ptrdiff_t>(index));
    build(compilation.macros, its_jobs, {compilation.arch, target.machine_code, compilation.suffix}, run,
          points);
  });
  require_data_used(points);
  return points;
}

void KernelPlan::build(const Macros& macros, const std::vector<Job>& jobs, const Target& target,
                       const RunLauncher& run, std::vector<Point>& points) const {
  std::vector<Launcher> launchers;
  for (size_t n = 0; n < jobs.size() && !file_.is_ptx(); ++n) launchers.emplace_back(jobs[n].line, n);
  const std::string plain_ptx =
      file_.require_ptx(compile_launchers(file_, macros, launchers, target), macros);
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
    if (!code) {
      code = file_.parse(module->first);
      code->filled_variables = filled_variables(*code->module, data);
    }

    auto [launch, pointees] = file_.is_ptx() ? bind_line(code, line) : launchers[n].evaluate(code, run);
    give_data(launch, pointees, data);
    add_if_new(symbols, launch.symbol);
    points[index].name = kernel_name(launch.symbol);
    points[index].launch = std::move(launch);
  }
  for (const auto& [ptx, used] : modules) {
    const auto& [code, symbols] = used;
    if (symbols.empty()) continue;
    code->text =
        std::make_shared<PtxText>(without_launchers(ptx, *code->module), file_.flags().words_for_ptxas());
    if (target.machine_code) code->cubin = code->text->assemble(symbols, target.arch);
  }
}

void KernelPlan::require_data_used(const std::vector<Point>& points) const {
  assert(points.size() == lines().size() * sweep_.size());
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
