// Finds the part of a sequence that repeats, such as the step among a program's launches.
//
// A step needn't repeat exactly, as sizes vary and some steps log or save. So this looks for a token that
// comes at regular distances. A layer's tokens do too, so the longest distance counts, as long as it covers
// about as much of the sequence as any other does.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace coalcheck::trials {

struct Token {
  uint64_t kind = 0;  // Zero for one that can't mark a step.
  double weight = 1;  // Zero for one that may come and go, and doesn't count towards distances.
  // As a wait or a backward pass does. A repeating part that has such a token is a step, even within a longer
  // one.
  bool completes_step = false;
};

struct Stretch {
  size_t begin = 0;
  size_t end = 0;

  bool operator==(const Stretch&) const = default;
};

// In order, and at least two. Empty if nothing repeats.
std::vector<Stretch> find_repeats(std::span<const Token> tokens);

}  // namespace coalcheck::trials
