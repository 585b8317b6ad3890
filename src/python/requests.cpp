#include "python/requests.h"
#include "gpu/lines/listing.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "api/gate.h"
#include "python/profiler.h"
#include "python/ttgir.h"
#include "report/formats.h"
#include "report/wording/python_flags.h"
#include "types/names.h"

namespace coalcheck::python {
namespace {

using Json = nlohmann::json;

template <class T>
std::optional<T> optional_at(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null() ? std::optional(json[key].get<T>()) : std::nullopt;
}

Dim3 to_dim(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

// From a list of pairs, which keeps their order.
std::vector<Parameter> to_parameters(const Json& pairs) {
  std::vector<Parameter> parameters;
  for (const Json& pair : pairs) {
    const Json& value = pair.at(1);
    parameters.push_back({pair.at(0), value.is_boolean()  ? ParameterValue(value.get<bool>())
                                      : value.is_number() ? ParameterValue(value.get<int64_t>())
                                                          : ParameterValue(value.get<std::string>())});
  }
  return parameters;
}

// Its dimensions come as CUDA lists them, with the contiguous one first.
simulate::TensorMap to_tensor_map(const Json& json) {
  using simulate::TensorMap;
  TensorMap map{
      .element = TensorMap::Element{json.at("element").get<uint32_t>()},
      .rank = static_cast<uint32_t>(json.at("sizes").size()),
      .swizzle = TensorMap::Swizzle{json.at("swizzle").get<uint32_t>()},
      .fill = json.at("fills_with_nan").get<bool>() ? TensorMap::Fill::nan : TensorMap::Fill::zeros};
  for (uint32_t axis = 0; axis < std::min(map.rank, simulate::kMaxTensorRank); ++axis) {
    map.sizes[axis] = json["sizes"][axis];
    map.box[axis] = json.at("box").at(axis);
    if (axis > 0) map.strides_bytes[axis - 1] = json.at("strides_bytes").at(axis);
  }
  return map;
}

Argument to_argument(const Json& json) {
  Argument argument{json.at("name"), optional_at<int64_t>(json, "integer")};
  for (const Json& byte : json.at("bytes")) argument.bytes.push_back(std::byte{byte.get<uint8_t>()});
  if (json.contains("tensor_map")) argument.tensor_map = to_tensor_map(json["tensor_map"]);
  for (const Json& pointer : json.at("pointers")) {
    argument.pointers.push_back({pointer.at(0), pointer.at(1), pointer.at(2)});
  }
  return argument;
}

Call to_call(const Json& json) {
  Call call{.kernel = json.at("kernel"),
            .grid = to_dim(json.at("grid")),
            .block = to_dim(json.at("block")),
            .cluster = to_dim(json.at("cluster")),
            .shared_bytes = json.at("shared_bytes"),
            .label = report::as_keywords(to_parameters(json.at("configuration")))};
  for (const Json& each : json.at("allocations")) {
    call.allocations.push_back({each.at("name"), each.at("size_bytes"),
                                std::bit_cast<std::byte*>(each.at("address").get<uintptr_t>()),
                                each.at("by_host_address")});
  }
  for (const Json& each : json.at("arrays")) {
    call.arrays.push_back({each.at("name"), call.allocations.at(each.at("allocation")).name, each.at("type"),
                           each.at("element_bytes"), each.at("has_fields"), each.at("offset_bytes"),
                           each.at("shape"), each.at("strides_bytes")});
  }
  for (const Json& each : json.at("arguments")) call.arguments.push_back(to_argument(each));
  return call;
}

Json open(std::unique_ptr<Profiler>& profiler, const Json& json) {
  profiler = std::make_unique<Profiler>(
      Settings{json.at("via"),
               optional_at<std::string>(json, "gpu"),
               optional_at<std::string>(json, "arch"),
               {json.at("kernel"), json.at("skip"), optional_at<uint64_t>(json, "launches"),
                optional_at<double>(json, "budget"), json.at("exact")}});
  const timing::GpuModel& gpu = profiler->gpu();
  // From sm_80 on, the driver keeps 1 KiB of each block's shared memory for itself.
  const uint32_t reserved_bytes = gpu.device.arch.sm >= 80 ? 1024 : 0;
  return {{"name", gpu.name},
          {"sm", gpu.device.arch.sm},
          {"sms", gpu.sms},
          {"registers_per_sm", gpu.registers_per_sm},
          {"shared_bytes_per_block", gpu.shared_bytes_per_sm - reserved_bytes}};
}

size_t add_kernel(Profiler& profiler, const Json& json) {
  const std::string name = json.at("language");
  const Language language = name == "triton"  ? Language::triton
                            : name == "numba" ? Language::numba
                                              : Language::warp;
  std::optional<launch::KernelResources> resources;
  if (const auto registers = optional_at<uint32_t>(json, "registers")) {
    const std::vector<char> cubin = json.at("cubin");
    const std::string symbol = json.at("symbol");
    resources = {.registers = *registers,
                 .stack_frame_bytes = json.at("stack_bytes"),
                 .listing = std::make_shared<const Listing>(
                     gpu::list_kernel({cubin.data(), cubin.size()}, symbol, profiler.gpu().device.arch))};
  }
  return profiler.add(
      load({language, json.at("compiler"), json.at("name"), json.at("symbol")},
           json.at("ptx").get_ref<const std::string&>(), profiler.gpu().device.arch, resources),
      read_block_accesses(json.value("ttgir", "")));
}

void add_tuning(Profiler& profiler, const Json& json) {
  report::Tuning tuning{json.at("kernel"), to_parameters(json.at("key"))};
  for (const Json& each : json.at("configurations")) {
    const auto number = optional_at<size_t>(each, "estimate");
    tuning.configurations.push_back({to_parameters(each.at("parameters")),
                                     number ? std::optional(profiler.estimates.at(*number)) : std::nullopt,
                                     each.at("failure"), each.at("chosen")});
  }
  std::ranges::stable_sort(tuning.configurations, {}, [](const report::Configuration& each) {
    return each.estimate ? each.estimate->ns : std::numeric_limits<double>::infinity();
  });
  if (!tuning.configurations.empty()) profiler.tunings.push_back(std::move(tuning));
}

// A block with few kernels was written to look at those, so each is shown in full and not as a ranking.
constexpr size_t kMostShownInFull = 5;

std::string render_with_flags(const Profiler& profiler, Report report, std::string_view format,
                              const report::TextStyle& style) {
  if (format == "json") return report::to_json(report);
  // A call of PyTorch may launch several, which only the ranking puts together.
  const bool has_calls = std::ranges::any_of(report.results, &Result::library_kernel);
  if (report.results.size() <= kMostShownInFull && !has_calls) report.kind = Report::Kind::kernel;
  const std::string tunings = report::to_text(profiler.tunings);
  if (format == "html") return report::to_html_with_appendix(report, tunings);
  return report::to_text(report, style) + (tunings.empty() ? "" : "\n") + tunings;
}

// `format` is "text", "html", "json", or "autotune" for the JSON of the tunings.
std::string render(const Profiler& profiler, std::string_view format, const report::TextStyle& style,
                   std::vector<std::string> command) {
  if (format == "autotune") return report::to_json(profiler.tunings);
  Report report = profiler.report();
  report.command = std::move(command);
  return report::with_flags_for_python(render_with_flags(profiler, std::move(report), format, style));
}

// Why the report fails, a line for each reason. Empty if it passes. With no limit, no excess is allowed, as
// for `coalcheck check`.
std::string check(const Profiler& profiler, api::Limits limits) {
  if (!limits.any()) limits.excess_percent = 0;
  std::string reasons;
  for (const std::string& reason : api::conclude(profiler.report(), limits).reasons) reasons += reason + '\n';
  return report::with_flags_for_python(reasons);
}

}  // namespace

std::string serve(std::unique_ptr<Profiler>& profiler, std::string_view function, std::string_view request) {
  const Json json = Json::parse(request);
  if (function == "open") return open(profiler, json).dump();
  if (!profiler) throw BadInput("the profiler is not open");
  if (function == "start") return std::string(name_of(profiler->start()));
  if (function == "finish" || function == "untrace") {
    function == "finish" ? profiler->finish() : profiler->untrace();
    return "";
  }
  if (function == "load") return std::to_string(add_kernel(*profiler, json));
  if (function == "launch") return profiler->launch(to_call(json));
  if (function == "try") {
    const Estimate& estimate = profiler->estimates.emplace_back(profiler->estimate(to_call(json)));
    return Json{{"ns", estimate.ns}, {"estimate", profiler->estimates.size() - 1}}.dump();
  }
  if (function == "tuned") {
    add_tuning(*profiler, json);
    return "";
  }
  if (function == "render") {
    const report::TextStyle style{
        .top = optional_at<size_t>(json, "top"),
        .detail = json.at("verbose") ? report::Detail::full : report::Detail::brief};
    return render(*profiler, json.at("format").get<std::string>(), style, json.at("command"));
  }
  if (function == "check") {
    api::Limits limits{optional_at<double>(json, "fail_above"), optional_at<double>(json, "fail_slowdown")};
    if (const auto list = optional_at<std::string>(json, "accept_unjudged")) {
      limits.accepted = report::parse_levels(*list);
    }
    return check(*profiler, limits);
  }
  throw BadInput("the library has no function '{}'. The package and the library are of different versions",
                 function);
}

}  // namespace coalcheck::python
