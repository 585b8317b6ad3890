#include "trials/steps/repeats.h"

#include <algorithm>
#include <map>

#include "support/lists.h"

namespace coalcheck::trials {
namespace {

// Of all tokens before some place.
struct Sums {
  size_t length = 0;
  double weight = 0;
  size_t completions = 0;
};

struct Candidate {
  std::vector<Stretch> stretches;
  size_t length = 0;  // The median.
  double weight = 0;
  bool is_complete = false;
};

Candidate between(std::span<const size_t> places, std::span<const Sums> before) {
  const auto length_of = [&](Stretch each) { return before[each.end].length - before[each.begin].length; };
  Candidate found;
  for (size_t index = 1; index < places.size(); ++index) {
    found.stretches.push_back({places[index - 1], places[index]});
  }
  std::vector<size_t> lengths = transformed(found.stretches, length_of);
  std::erase(lengths, 0);
  if (lengths.size() < 2) return {};
  std::ranges::sort(lengths);
  found.length = lengths[lengths.size() / 2];
  std::erase_if(found.stretches, [&](Stretch each) {
    return 20 * std::max(length_of(each), found.length) > 21 * std::min(length_of(each), found.length);
  });
  if (found.stretches.size() < 2) return {};
  size_t complete = 0;
  for (const auto [begin, end] : found.stretches) {
    found.weight += before[end].weight - before[begin].weight;
    complete += before[end].completions > before[begin].completions ? 1 : 0;
  }
  found.is_complete = 2 * complete > found.stretches.size();
  return found;
}

}  // namespace

std::vector<Stretch> find_repeats(std::span<const Token> tokens) {
  std::map<uint64_t, std::vector<size_t>> places;
  std::vector<Sums> before(1);
  for (const Token& token : tokens) {
    if (token.kind != 0) places[token.kind].push_back(before.size() - 1);
    const Sums last = before.back();
    before.push_back({last.length + (token.weight > 0 ? 1 : 0), last.weight + token.weight,
                      last.completions + (token.completes_step ? 1 : 0)});
  }
  std::vector<Candidate> candidates =
      transformed(places, [&](const auto& each) { return between(each.second, before); });
  if (candidates.empty()) return {};
  // Of four steps, a token that comes once in each covers only three.
  const double most_weight = std::ranges::max_element(candidates, {}, &Candidate::weight)->weight;
  std::erase_if(candidates, [&](const Candidate& each) { return each.weight < 0.7 * most_weight; });
  std::ranges::sort(candidates, std::greater{},
                    [](const Candidate& each) { return std::pair(each.length, each.weight); });
  const Candidate* chosen = &candidates.front();
  for (const Candidate& each : candidates) {
    if (each.is_complete && 2 * each.length <= chosen->length && each.weight >= 0.95 * chosen->weight) {
      chosen = &each;
    }
  }
  return chosen->stretches;
}

}  // namespace coalcheck::trials
