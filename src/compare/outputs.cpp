#include "compare/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#include "ptx/small_float.h"
#include "support/error.h"

namespace coalcheck::compare {
namespace {

using Json = nlohmann::json;
using TypeKind = ptx::Type::Kind;

constexpr std::array<ptx::Type, kF64 + 1> kTypes = {{{TypeKind::unsigned_int, 8},
                                                     {TypeKind::unsigned_int, 8},
                                                     {TypeKind::signed_int, 8},
                                                     {TypeKind::unsigned_int, 16},
                                                     {TypeKind::signed_int, 16},
                                                     ptx::kU32,
                                                     ptx::kS32,
                                                     ptx::kU64,
                                                     {TypeKind::signed_int, 64},
                                                     ptx::kF16,
                                                     ptx::kBf16,
                                                     ptx::kF32,
                                                     ptx::kF64}};

uint8_t kind_at(const Output& output, uint64_t byte) {
  return byte < output.kinds.size() ? output.kinds[byte] : uint8_t{kUnwritten};
}

uint64_t bits_at(const Output& output, uint64_t byte, ptx::Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, &output.bytes[byte], type.bytes());
  return bits;
}

double real_of(uint64_t bits, ptx::Type type) {
  if (type == ptx::kF64) return std::bit_cast<double>(bits);
  if (type == ptx::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type == ptx::kF16 ? ptx::from_half(bits) : ptx::from_bfloat(bits);
}

std::string text_of(uint64_t bits, ptx::Type type) {
  if (type == ptx::kF64) return fmt::format("{}", real_of(bits, type));
  if (type.is_float()) return fmt::format("{}", static_cast<float>(real_of(bits, type)));
  const uint32_t spare = 64 - type.bits();
  return type.is_signed() ? std::to_string(static_cast<int64_t>(bits << spare) >> spare)
                          : std::to_string(bits);
}

// Tells whether an output's differences could all be rounding errors: they leave half of the digits alone.
class Errors {
 public:
  void add_value(double value) {
    if (std::isfinite(value)) largest_value_ = std::max(largest_value_, std::abs(value));
  }
  void add_error(double before, double after, ptx::Type type) {
    const int digits = type == ptx::kF64 ? 53 : type == ptx::kF32 ? 24 : type == ptx::kF16 ? 11 : 8;
    const double error = std::isfinite(after - before) ? std::abs(after - before) : HUGE_VAL;
    limit_ = std::min(limit_, type.is_float() ? std::exp2(-digits / 2.0) : 0);
    absolute_ = std::max(absolute_, error);
    relative_ = std::max(relative_, error / std::abs(before));
  }
  // A sum that cancels to nearly zero has a large relative error, so it needs an absolute tolerance.
  void suggest(Difference& difference) const {
    if (limit_ == 0) return;
    if (relative_ <= limit_) {
      difference.rtol = rounded_up(relative_);
    } else if (absolute_ <= limit_ * largest_value_) {
      difference.atol = rounded_up(absolute_);
    }
  }

 private:
  static double rounded_up(double value) {
    const double power = std::pow(10, std::floor(std::log10(value)));
    return std::stod(fmt::format("{:.0e}", (std::floor(value / power) + 1) * power));
  }

  double limit_ = 1;
  double largest_value_ = 0;
  double absolute_ = 0;
  double relative_ = 0;
};

// Calls `visit(byte, type, old_kind, new_kind)`. An element has the type that was stored to it, or is a byte.
template <class Visit>
void each_element(const Output& before, const Output& after, uint64_t end, Visit visit) {
  for (uint64_t byte = 0; byte < std::min(end, before.bytes.size());) {
    const uint8_t old_kind = kind_at(before, byte);
    const uint8_t new_kind = kind_at(after, byte);
    ptx::Type type = kTypes.at((old_kind != kUnwritten ? old_kind : new_kind) & ~kByAtomic);
    if (((before.offset_bytes + byte) & (type.bytes() - 1)) != 0 ||
        byte + type.bytes() > before.bytes.size()) {
      type = kTypes[kU8];
    }
    visit(byte, type, old_kind, new_kind);
    byte += type.bytes();
  }
}

bool are_close(double was, double now, Tolerance tolerance) {
  return (std::isnan(was) && std::isnan(now)) ||
         (std::isfinite(was) &&
          std::abs(now - was) <= tolerance.absolute + tolerance.relative * std::abs(was));
}

std::optional<Writer> writer_of(const Output& output, uint64_t byte) {
  const auto found = output.writers.find(output.address + byte);
  return found != output.writers.end() ? std::optional(found->second) : std::nullopt;
}

void compare_part(const Output& before, const Output& after, Tolerance tolerance, bool sample, Errors& errors,
                  Compared& result) {
  Difference& difference = result.difference;
  const bool is_identical =
      before.bytes.empty() || std::memcmp(before.bytes.data(), after.bytes.data(), before.bytes.size()) == 0;
  const uint64_t end =
      is_identical && !before.kinds.empty() ? std::max(before.kinds.size(), after.kinds.size()) : UINT64_MAX;
  each_element(before, after, end, [&](uint64_t byte, ptx::Type type, uint8_t old_kind, uint8_t new_kind) {
    if (sample &&
        (old_kind == kUnwritten || new_kind == kUnwritten || ((old_kind | new_kind) & kByAtomic) != 0)) {
      return;
    }
    const uint64_t old_bits = is_identical ? 0 : bits_at(before, byte, type);
    const uint64_t new_bits = is_identical ? 0 : bits_at(after, byte, type);
    // A GPU doesn't tell which bytes a program wrote, so there all count.
    if ((old_kind | new_kind) != kUnwritten || old_bits != new_bits || before.kinds.empty()) {
      ++difference.compared;
    }
    if (old_bits == new_bits) return;
    const double was = type.is_float() ? real_of(old_bits, type) : 0;
    const double now = type.is_float() ? real_of(new_bits, type) : 0;
    if (type.is_float() && are_close(was, now, tolerance)) return;
    errors.add_error(was, now, type);
    if (difference.differing++ != 0) return;
    result.addresses = {before.address + byte, after.address + byte};
    difference.element = (before.offset_bytes + byte) / type.bytes();
    difference.old_value = text_of(old_bits, type);
    difference.new_value = text_of(new_bits, type);
    difference.old_writer = writer_of(before, byte);
    difference.new_writer = writer_of(after, byte);
  });
}

Json to_json(const SourceLine& line) { return {line.file, line.line, line.column}; }
SourceLine line_from(const Json& json) { return {json[0], json[1], json[2]}; }
Json to_json(Dim3 dim) { return {dim.x, dim.y, dim.z}; }
Dim3 dim_from(const Json& json) { return {json[0], json[1], json[2]}; }

}  // namespace

Kind kind_of(ptx::Type scalar) {
  scalar = scalar.element();
  if (scalar.kind == TypeKind::bits) scalar.kind = TypeKind::unsigned_int;
  const auto* const found = std::find(kTypes.begin() + 1, kTypes.end(), scalar);
  return found == kTypes.end() ? kU8 : static_cast<Kind>(found - kTypes.begin());
}

Compared compare(std::span<const Output> old_parts, std::span<const Output> new_parts, Tolerance tolerance,
                 bool sample) {
  Compared result{{.buffer = old_parts.front().name}};
  Errors errors;
  for (size_t index = 0; index < old_parts.size(); ++index) {
    compare_part(old_parts[index], new_parts[index], tolerance, sample, errors, result);
  }
  if (result.difference.differing == 0) return result;
  for (const Output& part : old_parts) {
    each_element(part, part, part.kinds.size(), [&](uint64_t byte, ptx::Type type, uint8_t, uint8_t) {
      if (type.is_float()) errors.add_value(real_of(bits_at(part, byte, type), type));
    });
  }
  errors.suggest(result.difference);
  return result;
}

std::vector<Hazard> match_hazards(const std::vector<Hazard>& before, const std::vector<Hazard>& after) {
  // A fault's message has its line, so all faults are of one sort.
  const auto sort_of = [](const Hazard& hazard) {
    return std::pair(hazard.kind, hazard.kind == HazardKind::fault ? "" : hazard.subject);
  };
  std::vector<Hazard> matched;
  for (Hazard hazard : after) {
    const auto in_old = std::ranges::count(before, sort_of(hazard), sort_of);
    hazard.in_new = true;
    hazard.in_old = std::ranges::count(after, sort_of(hazard), sort_of) <= in_old;
    matched.push_back(std::move(hazard));
  }
  for (Hazard hazard : before) {
    hazard.in_old = true;
    if (std::ranges::count(after, sort_of(hazard), sort_of) == 0) matched.push_back(std::move(hazard));
  }
  std::ranges::stable_partition(matched, [](const Hazard& hazard) { return !hazard.in_old; });
  return matched;
}

std::string encode(const Observed& observed) {
  Json json = {{"races_unchecked", observed.races_unchecked},
               {"has_barrier", observed.has_barrier},
               {"truncated", observed.truncated}};
  for (const Output& output : observed.outputs) {
    Json writers = Json::array();
    for (const auto& [address, writer] : output.writers) {
      writers.push_back({address, to_json(writer.source), to_json(writer.thread), to_json(writer.block)});
    }
    json["outputs"].push_back({output.name, output.address, output.offset_bytes, output.bytes.size(),
                               output.kinds.size(), writers});
  }
  for (const Hazard& hazard : observed.hazards) {
    json["hazards"].push_back({hazard.kind, hazard.subject, to_json(hazard.source), to_json(hazard.earlier)});
  }
  std::string encoded;
  Json::to_cbor(json, encoded);
  // The bytes and kinds follow as they are, since CBOR would read them one at a time.
  const uint64_t head_bytes = encoded.size();
  encoded.insert(0, reinterpret_cast<const char*>(&head_bytes), sizeof head_bytes);
  for (const Output& output : observed.outputs) {
    encoded.append(reinterpret_cast<const char*>(output.bytes.data()), output.bytes.size());
    encoded.append(reinterpret_cast<const char*>(output.kinds.data()), output.kinds.size());
  }
  return encoded;
}

Observed decode(std::string_view encoded) {
  const auto take = [&](uint64_t size_bytes) {
    if (size_bytes > encoded.size()) throw CannotMeasure("the file of the program's results is cut short");
    return std::exchange(encoded, encoded.substr(size_bytes)).substr(0, size_bytes);
  };
  uint64_t head_bytes = 0;
  std::memcpy(&head_bytes, take(sizeof head_bytes).data(), sizeof head_bytes);
  Json json = Json::from_cbor(take(head_bytes));
  Observed observed{.races_unchecked = json["races_unchecked"],
                    .has_barrier = json["has_barrier"],
                    .truncated = json["truncated"]};
  for (const Json& each : json["outputs"]) {
    const std::span bytes = std::as_bytes(std::span(take(each[3])));
    const std::string_view kinds = take(each[4]);
    Output& output = observed.outputs.emplace_back(
        Output{each[0], each[1], each[2], {bytes.begin(), bytes.end()}, {kinds.begin(), kinds.end()}});
    for (const Json& writer : each[5]) {
      output.writers[writer[0]] = {line_from(writer[1]), dim_from(writer[2]), dim_from(writer[3])};
    }
  }
  for (const Json& each : json["hazards"]) {
    observed.hazards.push_back({each[0], each[1], line_from(each[2]), line_from(each[3])});
  }
  return observed;
}

}  // namespace coalcheck::compare
