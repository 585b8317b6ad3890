// Helpers that build vectors.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

namespace coalcheck {

// `make(item)` for each of `items`. `make` may also be a pointer to a member.
auto transformed(auto&& items, auto make) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(make, *std::begin(items)))>> made;
  made.reserve(std::size(items));
  for (auto&& item : items) made.push_back(std::invoke(make, item));
  return made;
}

// These two keep a short list free of repeats, in the order of first appearance.
template <class T>
void add_if_new(std::vector<T>& list, const std::type_identity_t<T>& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

template <class T>
void add_each_new(std::vector<T>& list, const std::vector<T>& items) {
  for (const T& item : items) add_if_new(list, item);
}

}  // namespace coalcheck
