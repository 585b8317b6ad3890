#include "launch/pattern/plan.h"

#include <algorithm>
#include <set>

#include "launch/contents.h"
#include "launch/element_types.h"
#include "launch/syntax/bind.h"
#include "support/counts.h"
#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

constexpr size_t kMaxKernels = 1024;

void apply_rule(const BufferRule& rule, const Variables& variables, Buffer& buffer) {
  const int64_t size_bytes = rule.size_bytes ? (*rule.size_bytes)(variables, 0) : 0;
  if (size_bytes != 0) buffer.size_bytes = size_bytes;
  buffer.given = !rule.fill.empty();
  if (rule.fill == "iota") buffer.contents = iota_contents(rule.type);
  if (rule.fill == "random") {
    buffer.contents = random_contents(rule.type, rule.max ? (*rule.max)(variables, 1) : 1,
                                      rule.seed ? (*rule.seed)(variables) : 1);
  }
}

// Nothing if a buffer has no size.
std::optional<double> footprint_bytes(const Launch& launch) {
  double total = 0;
  for (const Buffer& buffer : launch.buffers) {
    if (!buffer.size_bytes) return std::nullopt;
    total += static_cast<double>(*buffer.size_bytes);
  }
  return total;
}

// `block=32x8` stands for `block=32,block_y=8`.
std::vector<std::pair<std::string, std::string>> by_axis(
    const std::vector<std::pair<std::string, std::string>>& settings) {
  constexpr std::array kSuffixes = {"", "_y", "_z"};
  std::vector<std::pair<std::string, std::string>> single;
  for (const auto& [key, value] : settings) {
    const auto sizes =
        key == "block" || key == "grid" ? split_shape(value) : std::vector<std::string_view>{value};
    if (sizes.size() > kSuffixes.size()) throw BadInput("{} {}: there are only three dimensions", key, value);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      single.emplace_back(key + kSuffixes.at(axis), sizes[axis]);
    }
  }
  return single;
}

std::string baseline_name(const Recipe& recipe) {
  std::string name;
  for (const auto& [key, value] : recipe.baseline) {
    name += (name.empty() ? "" : ", ") + (key == "variant" ? value : fmt::format("{} {}", key, value));
  }
  return name;
}

}  // namespace

std::string parse_pattern_option(std::string_view text,
                                 std::vector<std::pair<std::string, std::string>>& settings) {
  std::string name;
  const std::vector<std::string_view> items = split(text, ',');
  for (size_t n = 0; n < items.size(); ++n) {
    const size_t equals = items[n].find('=');
    if (n == 0 && !items[n].empty() &&
        (equals == std::string_view::npos || extension_of(items[n]) == ".json")) {
      name = trim(items[n]);
    } else if (equals == std::string_view::npos) {
      throw BadInput("--pattern {}: expected KEY=VALUE, not '{}'. To try several values, use --sweep", text,
                     items[n]);
    } else {
      settings.emplace_back(normal_key(items[n].substr(0, equals)), trim(items[n].substr(equals + 1)));
    }
  }
  return name;
}

PatternPlan::PatternPlan(PatternRequest request) : request_(std::move(request)) {
  std::set<std::string> taken;
  const auto take = [&](const std::string& key) {
    std::string name = resolve_key(recipe(), key);
    if (!taken.insert(name).second) {
      throw BadInput("{} is given twice, or both given and swept",
                     name == "type" ? "the element type" : name);
    }
    return name;
  };
  for (const auto& [key, value] : by_axis(request_.settings)) {
    fixed_[take(key)] = parse_value(recipe(), key, value);
  }
  for (const Axis& axis : request_.sweep.axes()) take(axis.key);
  if (recipe().has_variants() && !taken.contains("variant")) choose_variants();
  for (const Axis& axis : request_.sweep.axes()) {
    std::vector<ParameterValue>& values = axis_values_.emplace_back();
    for (const std::string& value : axis.values) values.push_back(parse_value(recipe(), axis.key, value));
  }
}

// All of them, or with --data, those that are there for it.
void PatternPlan::choose_variants() {
  const auto wants_data = [&](const Variant& variant) { return request_.data.contains(variant.needs_data); };
  const bool for_data = std::ranges::any_of(recipe().variants, wants_data);
  Axis axis{"variant"};
  for (const Variant& variant : recipe().variants) {
    if (for_data ? wants_data(variant) : variant.needs_data.empty()) axis.values.push_back(variant.name);
  }
  if (axis.values.size() > 1) return request_.sweep.add(std::move(axis));
  fixed_["variant"] = axis.values.empty() ? recipe().variants.front().name : axis.values.front();
}

std::vector<std::string> PatternPlan::swept() const {
  std::vector<std::string> keys;
  for (const Axis& axis : request_.sweep.axes()) {
    keys.push_back(axis.key == "element_size" ? axis.key : resolve_key(recipe(), axis.key));
  }
  return keys;
}

Choices PatternPlan::choices_at(size_t point) const {
  Choices choices = fixed_;
  const std::vector<size_t> chosen = request_.sweep.choices(point);
  for (size_t axis = 0; axis < chosen.size(); ++axis) {
    choices[resolve_key(recipe(), request_.sweep.axes()[axis].key)] = axis_values_[axis][chosen[axis]];
  }
  return choices;
}

Choices PatternPlan::baseline_of(Choices choices) const {
  for (const auto& [key, value] : recipe().baseline) choices[key] = parse_value(recipe(), key, value);
  return choices;
}

PatternValues PatternPlan::settle(const Choices& choices) const {
  Variables lengths;
  for (const Variant& variant : recipe().variants) {
    const auto data = request_.data.find(variant.needs_data);
    const auto rule = variant.buffers.find(variant.needs_data);
    const uint32_t element_bytes = rule != variant.buffers.end() ? rule->second.type.bytes() : 1;
    if (variant.needs_data.empty()) continue;
    lengths[variant.needs_data + "_length"] =
        data != request_.data.end() ? static_cast<int64_t>(data->second.length(element_bytes)) : 0;
  }
  PatternValues values(recipe(), choices, std::move(lengths));
  const Variant& variant = *values.variant;
  if (!variant.needs_data.empty() && !request_.data.contains(variant.needs_data)) {
    throw BadInput("the variant '{}' needs --data {}=FILE", variant.name, variant.needs_data);
  }
  return values;
}

std::vector<std::string> PatternPlan::macros_of(const PatternValues& values) const {
  std::vector<std::string> options;
  for (const auto& [name, formula] : recipe().macros) {
    options.push_back(fmt::format("-D{}={}", name, formula(values.variables)));
  }
  return options;
}

void PatternPlan::compile(const Target& target) {
  std::map<std::vector<std::string>, std::set<std::string>> kernels;
  std::set<std::string> headers;
  size_t count = 0;
  const auto need = [&](const PatternValues& values) {
    count += kernels[macros_of(values)].insert(values.kernel()).second ? 1 : 0;
    if (count > kMaxKernels) {
      throw BadInput("the sweep needs more than the limit of {} kernels compiled", kMaxKernels);
    }
    if (!values.type.empty()) headers.insert(element_type(values.type).header);
  };
  for (size_t point = 0; point < request_.sweep.size(); ++point) {
    need(settle(choices_at(point)));
    if (target.machine_code) need(settle(baseline_of(choices_at(point))));
  }
  headers.erase("");
  for (const auto& [macros, names] : kernels) {
    throw_if_interrupted();
    std::vector<std::string> options = macros;
    for (const std::string& header : headers) options.push_back("--pre-include=" + header);
    compiled_[macros] = compile_with_nvrtc(recipe().source, {names.begin(), names.end()}, options, target);
  }
}

Launch PatternPlan::make_launch(const PatternValues& values) const {
  const Variant& variant = *values.variant;
  const Compiled& compiled = compiled_.at(macros_of(values));
  Launch launch{.code = compiled.code, .symbol = compiled.symbols.at(values.kernel())};
  bind_shape(launch, variant.launch, values.variables);
  const std::vector<Pointee> pointees = bind_arguments(launch, variant.launch, values.variables);
  std::vector<std::string> names;
  for (Buffer& buffer : launch.buffers) {
    names.push_back(buffer.name);
    const auto rule = variant.buffers.find(buffer.name);
    if (rule != variant.buffers.end() && !request_.data.contains(buffer.name)) {
      apply_rule(rule->second, values.variables, buffer);
    }
  }
  give_data(launch, pointees, request_.data);
  require_known_names(request_.data, names);
  return launch;
}

std::optional<TimedLaunch> PatternPlan::make_timed(size_t point, uint64_t memory_bytes) const {
  Choices choices = choices_at(point);
  const Variables counted = settle(choices).variables;
  if (!request_.data.empty()) return std::nullopt;
  // The first parameter with a timed value is the size, which is halved until the buffers fit.
  const auto size = std::ranges::find_if(recipe().parameters,
                                         [](const ParameterRule& rule) { return rule.timed.has_value(); });
  for (int halvings = 0;; ++halvings) {
    bool can_shrink = false;
    if (size != recipe().parameters.end()) {
      const int64_t value = ((*size->timed)(counted, 0) >> halvings) / size->multiple_of * size->multiple_of;
      can_shrink = value > counted.at(size->name) && value > 0;
      choices[size->name] = std::max(value, counted.at(size->name));
    }
    const PatternValues values = settle(choices);
    TimedLaunch timed{make_launch(values)};
    if (!recipe().baseline.empty()) timed.baseline = make_launch(settle(baseline_of(choices)));
    const auto own = footprint_bytes(timed.launch);
    const auto other = footprint_bytes(timed.baseline.value_or(timed.launch));
    if (!own || !other) return std::nullopt;
    if (can_shrink && std::max(*own, *other) > static_cast<double>(memory_bytes) / 2) continue;
    if (recipe().useful_bytes) timed.useful_bytes = (*recipe().useful_bytes)(values.variables, 0);
    timed.baseline_name = baseline_name(recipe());
    return timed;
  }
}

std::vector<Point> PatternPlan::points(const Target& target) {
  compile(target);
  std::vector<Point> points(request_.sweep.size());
  for (size_t index = 0; index < points.size(); ++index) {
    throw_if_interrupted();
    const Choices choices = choices_at(index);
    const PatternValues values = settle(choices);
    Point& point = points[index] = {
        .name = recipe().name, .parameters = request_.constants, .launch = make_launch(values)};
    point.parameters.insert(point.parameters.end(), values.reported.begin(), values.reported.end());
    if (request_.sweep.find("element_size") != nullptr) {
      point.parameters.push_back({"element_size", values.variables.at("element_size")});
    }
    if (choices.contains("arch")) point.arch = parse_arch(std::get<std::string>(choices.at("arch")));
    point.timed = [this, index](uint64_t memory_bytes) { return make_timed(index, memory_bytes); };
  }
  return points;
}

}  // namespace coalcheck::launch
