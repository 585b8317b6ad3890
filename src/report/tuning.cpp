#include "report/tuning.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/json/writer.h"
#include "report/page.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "support/lists.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

std::string spelled(const ParameterValue& value) {
  const bool* on = std::get_if<bool>(&value);
  return on == nullptr ? to_string(value) : *on ? "True" : "False";
}

std::string value_of(const Configuration& configuration, const std::string& name) {
  const auto found = std::ranges::find(configuration.parameters, name, &Parameter::name);
  return found == configuration.parameters.end() ? "" : spelled(found->value);
}

std::vector<std::string> varying_names(const Tuning& tuning) {
  std::vector<std::string> names;
  for (const Configuration& one : tuning.configurations) {
    for (const Parameter& parameter : one.parameters) {
      const auto differs = [&](const Configuration& other) {
        return value_of(other, parameter.name) != spelled(parameter.value);
      };
      if (std::ranges::any_of(tuning.configurations, differs)) add_if_new(names, parameter.name);
    }
  }
  return names;
}

void write_tuning(Page& page, const Tuning& tuning) {
  const std::optional<Estimate>& best = tuning.configurations.front().estimate;
  page.heading(fmt::format("Autotuned {}{}{}", tuning.kernel,
                           tuning.key.empty() ? "" : " for " + as_keywords(tuning.key),
                           best ? ", by the time estimated for " + gpu_name(*best) : ""));
  const std::vector<std::string> names = varying_names(tuning);
  Table table{transformed(names, right)};
  table.columns.insert(table.columns.end(),
                       {right("estimate"), right("against best"), left("limit"), left("")});
  for (const Configuration& configuration : tuning.configurations) {
    std::vector<Cell>& row = table.rows.emplace_back();
    for (const std::string& name : names) row.push_back({value_of(configuration, name)});
    if (const std::optional<Estimate>& estimate = configuration.estimate; estimate && best) {
      row.insert(row.end(),
                 {duration(estimate->ns), factor(estimate->ns / best->ns),
                  std::string(part_name(estimate->limit)), Cell(configuration.chosen ? "chosen" : "")});
    } else {
      row.insert(row.end(), {{}, {}, {}, {configuration.failure}});
    }
  }
  page.table(table);
  if (best && best->doubt) {
    page.paragraph(fmt::format("The choice is a rough one, as {}.", doubt_text(*best->doubt)));
  }
  if (best && !best->fills_gpu) {
    page.paragraph(
        "The launch is too small to fill the GPU. Tune at the real size, for which meta tensors will do.");
  }
}

}  // namespace

std::string as_keywords(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", parameter.name, spelled(parameter.value));
  }
  return text;
}

std::string to_text(std::span<const Tuning> tunings) {
  Page page;
  for (const Tuning& tuning : tunings) write_tuning(page, tuning);
  return page.take();
}

std::string to_json(std::span<const Tuning> tunings) {
  JsonWriter json;
  json.objects(tunings, [&](const Tuning& tuning) {
    json.key("kernel").string(tuning.kernel);
    json.key("key").parameters(tuning.key);
    json.key("configurations").objects(tuning.configurations, [&](const Configuration& configuration) {
      const std::optional<Estimate>& estimate = configuration.estimate;
      json.key("parameters").parameters(configuration.parameters);
      json.key("chosen").boolean(configuration.chosen);
      estimate ? json.key("ns").real(estimate->ns) : json.key("ns").null();
      estimate ? json.key("limit").string(name_of(estimate->limit)) : json.key("limit").null();
      estimate ? json.key("failure").null() : json.key("failure").string(configuration.failure);
    });
  });
  return json.take();
}

}  // namespace coalcheck::report
