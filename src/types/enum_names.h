// How JSON and the command line spell an enumerator. These names are part of the formats.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace coalcheck {

// Specialised as an array, in the order of the enumerators.
template <class Enum>
inline constexpr std::nullptr_t kNames{};

template <size_t kCount>
constexpr std::array<std::string_view, kCount> split_names(std::string_view list) {
  std::array<std::string_view, kCount> names;
  for (std::string_view& name : names) {
    name = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), name.size() + 2));
  }
  return names;
}

// Defines an enum and its kNames from one list.
#define COALCHECK_NAMED_ENUM(Name, ...)      \
  enum class Name : uint8_t { __VA_ARGS__ }; \
  template <>                                \
  inline constexpr auto kNames<Name> = split_names<std::ranges::count(#__VA_ARGS__, ',') + 1>(#__VA_ARGS__)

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

}  // namespace coalcheck
