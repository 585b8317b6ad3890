// Pairs the items of two lists by a series of keys, from the most reliable to the least.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

namespace coalcheck::report {

// Points into the lists, which must outlive it.
template <class Item>
class Pairing {
 public:
  // At least one of the two is set.
  struct Pair {
    const Item* before = nullptr;
    const Item* after = nullptr;
  };

  Pairing(const std::vector<Item>& before, const std::vector<Item>& after) {
    for (const Item& item : before) unpaired_.push_back(&item);
    for (const Item& item : after) pairs_.push_back({.after = &item});
  }

  // Pairs those still alone that have equal keys, first with first. `key_of(item)` returns an optional, which
  // is empty for an item that has no such key.
  void pair_by(auto key_of) {
    pair_by(key_of, [](const Item&) { return 0; });
  }

  // The same, where the first is the one of least `rank_of(item)`.
  template <class KeyOf, class RankOf>
  void pair_by(KeyOf key_of, RankOf rank_of) {
    using Key = std::invoke_result_t<KeyOf, const Item&>::value_type;
    std::map<Key, std::pair<std::vector<const Item**>, std::vector<Pair*>>> alike;
    for (const Item*& item : unpaired_) {
      if (std::optional<Key> key = key_of(*item)) alike[std::move(*key)].first.push_back(&item);
    }
    for (Pair& pair : pairs_) {
      std::optional<Key> key = pair.before == nullptr ? key_of(*pair.after) : std::nullopt;
      if (key) alike[std::move(*key)].second.push_back(&pair);
    }
    for (auto& [key, sides] : alike) {
      auto& [olds, news] = sides;
      std::ranges::stable_sort(olds, {}, [&](const Item** old) { return rank_of(**old); });
      std::ranges::stable_sort(news, {}, [&](const Pair* pair) { return rank_of(*pair->after); });
      for (size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
        std::swap(news[index]->before, *olds[index]);
      }
    }
    std::erase(unpaired_, nullptr);
  }

  // In the order of `after`, followed by the items that only `before` has.
  std::vector<Pair> pairs() const {
    std::vector<Pair> all = pairs_;
    for (const Item* item : unpaired_) all.push_back({.before = item});
    return all;
  }

 private:
  std::vector<const Item*> unpaired_;  // Of `before`.
  std::vector<Pair> pairs_;
};

}  // namespace coalcheck::report
