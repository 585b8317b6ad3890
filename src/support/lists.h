// Short lists without repeats, in the order of first appearance.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace coalcheck {

template <class T>
void add_if_new(std::vector<T>& list, const std::type_identity_t<T>& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

template <class T>
void add_each_new(std::vector<T>& list, const std::vector<T>& items) {
  for (const T& item : items) add_if_new(list, item);
}

}  // namespace coalcheck
