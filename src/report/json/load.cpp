#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "report/formats.h"
#include "report/json/fields.h"
#include "report/json/tree_builder.h"
#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kMaxReportBytes = uint64_t{2} << 30;
constexpr size_t kMaxDepth = 32;
constexpr uint32_t kMaxWidthBytes = 1024;

// What is wrong with a value, and the path to it, which grows as the exception travels up.
struct Flaw {
  std::string problem;
  std::string path;
};

void require(bool holds, const char* problem) {
  if (!holds) throw Flaw{problem};
}

void validate(const auto&) {}

void validate(const Access& access) {
  const Traffic& traffic = access.traffic;
  require(traffic.ideal_sectors <= traffic.sectors && traffic.ideal_bytes <= traffic.moved_bytes() &&
              traffic.ideal_wavefronts <= traffic.wavefronts,
          "has a minimum above its count");
  require(access.width_bytes <= kMaxWidthBytes, "is wider than any access");
}

void validate(const Remedy& remedy) {
  require(remedy.sample_width_bytes <= kMaxWidthBytes, "is wider than any access");
}

void validate(const Result& result) {
  for (const Finding& finding : result.findings) {
    require(std::ranges::all_of(finding.accesses, [&](uint32_t row) { return row < result.accesses.size(); }),
            "has a finding for an access that it lacks");
  }
}

void validate(const Coverage& coverage) {
  require(coverage.counted <= coverage.total, "counts more than its total");
  require(coverage.one_block_in > 0, "counts one block in none");
}

void validate(const OperatorCall& call) {
  require(call.strides.size() == call.shapes.size() && call.dtypes.size() == call.shapes.size(),
          "should have a shape, strides and a type for each operand");
}

class Loader {
 public:
  explicit Loader(const Json& object) : object_(object) {
    require(object.is_object(), "should be an object");
  }

  void always(std::string_view key, auto& value) {
    if (!object_.contains(key)) throw Flaw{fmt::format("lacks '{}'", key)};
    read_member(object_[key], value, key);
  }
  void nullable(std::string_view key, auto& value) {
    if (!object_.contains(key) || !object_[key].is_null()) always(key, value);
  }
  template <class T>
  void if_set(std::string_view key, T& value, const T& unset = {}) {
    value = unset;
    if (object_.contains(key)) nullable(key, value);
  }
  void added(std::string_view key, auto& value) {
    if (object_.contains(key)) always(key, value);
  }
  void derived(std::string_view, const auto&) {}
  void checked(std::string_view key, uint64_t expected) {
    uint64_t value = 0;
    always(key, value);
    if (value != expected) {
      throw Flaw{fmt::format("has '{}' {}, but its other counts give {}", key, value, expected)};
    }
  }

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::optional<T> named = from_name<T>(text_of(json));
      if (!named) throw Flaw{fmt::format("has the unknown value '{}'", text_of(json))};
      value = *named;
    } else if constexpr (std::is_unsigned_v<T>) {
      require(json.is_number_unsigned() && json.get<uint64_t>() <= std::numeric_limits<T>::max(),
              "should be a whole number in range");
      value = json.get<T>();
    } else {
      Loader loader(json);
      fields(loader, value);
      validate(value);
    }
  }

  static void read_member(const Json& json, auto& value, const auto& key_or_index) {
    try {
      read(json, value);
    } catch (Flaw& flaw) {
      flaw.path = fmt::format("/{}{}", key_or_index, flaw.path);
      throw;
    }
  }

 private:
  static const std::string& text_of(const Json& json) {
    require(json.is_string(), "should be a string");
    return json.get_ref<const std::string&>();
  }

  static void read(const Json& json, std::string& text) { text = text_of(json); }
  static void read(const Json& json, bool& value) {
    require(json.is_boolean(), "should be true or false");
    value = json.get<bool>();
  }
  static void read(const Json& json, double& value) {
    require(json.is_number(), "should be a number");
    value = json.get<double>();
  }
  static void read(const Json& json, Arch& arch) {
    const std::string& name = text_of(json);
    const auto sm = name.starts_with("sm_") ? parse_number<uint32_t>(name.substr(3)) : std::nullopt;
    require(sm.has_value(), "should be like 'sm_90'");
    arch = {*sm};
  }
  static void read(const Json& json, Dim3& dim) {
    std::array<uint32_t, 3> extents{};
    read(json, extents);
    dim = {extents[0], extents[1], extents[2]};
  }
  // Later versions may add causes. Their evidence and advice still read well.
  static void read(const Json& json, std::optional<Cause>& cause) {
    if (!json.is_null()) cause = from_name<Cause>(text_of(json));
  }
  static void read(const Json& json, Cause& cause) {
    cause = from_name<Cause>(text_of(json)).value_or(Cause::unknown);
  }
  static void read(const Json& json, RemedyKind& kind) {
    kind = from_name<RemedyKind>(text_of(json)).value_or(RemedyKind::other);
  }
  static void read(const Json& json, BusyTimes& busy_ns) {
    Loader loader(json);
    fields(loader, busy_ns);
  }

  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) read(json, value.emplace());
  }
  template <class T, size_t N>
  static void read(const Json& json, std::array<T, N>& items) {
    if (!json.is_array() || json.size() != N) throw Flaw{fmt::format("should be an array of {} numbers", N)};
    for (size_t index = 0; index < N; ++index) read(json[index], items[index]);
  }
  template <class T>
  static void read(const Json& json, std::vector<T>& items) {
    require(json.is_array(), "should be an array");
    for (size_t index = 0; index < json.size(); ++index) {
      read_member(json[index], items.emplace_back(), index);
    }
  }

  static void read(const Json& json, ParameterValue& value) {
    if (json.is_boolean()) {
      value = json.get<bool>();
    } else if (json.is_number_integer()) {
      value = json.get<int64_t>();
    } else {
      value = text_of(json);
    }
  }
  static void read(const Json& json, std::vector<Parameter>& parameters) {
    require(json.is_object(), "should be an object");
    for (const auto& member : json.items()) {
      read_member(member.value(), parameters.emplace_back(Parameter{member.key()}).value, member.key());
    }
  }
  template <class Key, class T>
  static void read(const Json& json, std::map<Key, T>& members) {
    require(json.is_object(), "should be an object");
    for (const auto& member : json.items()) {
      if constexpr (std::is_integral_v<Key>) {
        const std::optional<Key> line = parse_number<Key>(member.key());
        require(line.has_value(), "should have line numbers as keys");
        read_member(member.value(), members[*line], *line);
      } else {
        read_member(member.value(), members[member.key()], member.key());
      }
    }
  }

  const Json& object_;
};

// Up to version 0.2.0, an omission was saved with its words alone. Gates must know those that are harmless.
void restore_kind(Omission& omission) {
  if (omission.kind) return;
  if (omission.what == "local memory") omission.kind = OmissionKind::local_memory;
  if (omission.what == "kernel") omission.kind = OmissionKind::no_access;
}

// Takes each result out of the parser's hands as soon as it is whole, so that no tree of them all is built.
class ResultSink {
 public:
  static void on_open(size_t depth) { require(depth <= kMaxDepth, "is nested too deeply"); }

  void on_key(size_t depth, const std::string& key) {
    if (depth == 1) in_results_ = key == "results";
    if (depth == 3) in_parameters_ = key == "parameters";
    if (depth == 4 && in_parameters_) parameter_order_.emplace(key, parameter_order_.size());
  }

  bool takes(size_t depth, const Json& object) {
    if (depth != 2 || !in_results_) return false;
    throw_if_interrupted();
    if (!flaw_) add(object);
    return true;
  }

  std::vector<Result> take() {
    if (flaw_) throw Flaw(*flaw_);
    return std::move(results_);
  }

 private:
  void add(const Json& parsed) try {
    const std::string place = fmt::format("results/{}", results_.size());
    Loader::read_member(parsed, results_.emplace_back(), place);
    std::ranges::sort(results_.back().parameters, {},
                      [&](const Parameter& parameter) { return parameter_order_[parameter.name]; });
    parameter_order_.clear();
    std::ranges::for_each(results_.back().not_judged, restore_kind);
  } catch (const Flaw& found) {
    flaw_ = found;
  }

  std::vector<Result> results_;
  // Kept for later: that the file is foreign or newer would be the better message.
  std::optional<Flaw> flaw_;
  std::map<std::string, size_t> parameter_order_;  // The parser sorts keys, but titles follow the file.
  bool in_results_ = false;
  bool in_parameters_ = false;
};

void require_known_version(const Json& json, const std::string& name) {
  if (!json.contains("schema_version") || !json.contains("tool_version")) {
    throw BadInput("'{}' is not a coalcheck report. Save one with --json", name);
  }
  if (!json["schema_version"].is_number_unsigned()) {
    throw BadInput("'{}' is not a valid report: /schema_version should be a whole number", name);
  }
  if (const auto version = json["schema_version"].get<uint64_t>(); version > kSchemaVersion) {
    throw BadInput("'{}' has schema version {}, but this coalcheck reads only up to {}. Upgrade coalcheck",
                   name, version, kSchemaVersion);
  }
}

}  // namespace

Report from_json(std::string_view text, const std::string& name) {
  try {
    ResultSink sink;
    Json json;
    TreeBuilder builder(json, sink);
    Json::sax_parse(text, &builder);
    require_known_version(json, name);
    Report report;
    Loader::read(json, report);
    report.results = sink.take();
    return report;
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) {
      throw BadInput("'{}' is {}", name, trim(text).empty() ? "empty" : "truncated");
    }
    throw BadInput("'{}' is not a coalcheck report: it is not valid JSON at byte {}", name, error.byte);
  } catch (const Json::out_of_range&) {
    throw BadInput("'{}' is not a valid report: it has a number out of range", name);
  } catch (const Flaw& flaw) {
    throw BadInput("'{}' is not a valid report: {} {}", name, flaw.path.empty() ? "it" : flaw.path,
                   flaw.problem);
  }
}

Report load(const std::string& path) { return from_json(read_text(path, kMaxReportBytes), path); }

}  // namespace coalcheck::report
