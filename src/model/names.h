// The words for the model's values, as reports spell them and as people type them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"

namespace coalcheck {

// In the order of the enumerators.
template <class Enum>
inline constexpr std::nullptr_t kNames{};
template <>
inline constexpr std::array kNames<Via> = {"cpu", "counters", "trace"};
template <>
inline constexpr std::array kNames<Op> = {"load", "store", "atomic"};
template <>
inline constexpr std::array kNames<Space> = {"global", "shared"};
template <>
inline constexpr std::array kNames<Verdict> = {"not_judged",  "coalesced",     "depends_on_data",
                                               "uncoalesced", "conflict_free", "bank_conflict"};
template <>
inline constexpr std::array kNames<Cause> = {
    "word_size",      "broadcast",    "lane_order",       "narrow_block", "row_pitch", "misaligned",
    "inactive_lanes", "swapped_axes", "chunk_per_thread", "struct_field", "strided",   "scattered"};
template <>
inline constexpr std::array kNames<Coverage::Unit> = {"blocks", "launches"};
template <>
inline constexpr std::array kNames<Report::Kind> = {"pattern", "kernel", "program"};

template <class Enum>
std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<size_t>(value));
}

template <class Enum>
std::optional<Enum> from_name(std::string_view name) {
  for (size_t index = 0; index < kNames<Enum>.size(); ++index) {
    if (name == kNames<Enum>[index]) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

std::string to_string(Arch arch);                    // "sm_90"
std::string to_string(Dim3 dim);                     // "(32, 8, 1)"
std::string to_string(const ParameterValue& value);  // "4", "true", "char"
std::string to_string(const SourceLine& source);     // "copy.cu:9", "an unknown line"

// What to type to give these buffers their data: "--data index=FILE".
std::string data_flags(const std::vector<std::string>& buffers);

// "sm_90" or "sm_90a". Throws BadInput for a generation that never existed.
Arch parse_arch(std::string_view text);

}  // namespace coalcheck
