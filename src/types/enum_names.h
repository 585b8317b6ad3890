// How JSON and the command line spell an enumerator. Each enum lists its names beside its definition.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace coalcheck {

// Specialised as an array, in the order of the enumerators.
template <class Enum>
inline constexpr std::nullptr_t kNames{};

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
