// How often scattered lookups miss a cache, given that some parts of a table are more popular than others.
//
// A table is cut into zones that get equal shares of a sample of its lookups. A cache keeps each line for
// about the same time after its last use (Che's approximation), which gives each zone's misses.
#pragma once

#include <cstdint>
#include <vector>

namespace coalcheck::timing {

// Those in one table.
struct Lookups {
  std::vector<uint64_t> sampled_lines;
  double count = 0;       // In the whole launch.
  uint64_t spacing = 0;   // Blocks that run together use only one line in so many, as a band of columns does.
  double span_lines = 0;  // The table's size.
};

struct Misses {
  double once_full = 0;  // The share of lookups that miss after the cache has filled. Zero if it never does.
  double touched = 1;    // The share of the table that lookups go to.
};

// For tables that share one cache.
std::vector<Misses> misses_of(std::vector<Lookups> tables, double capacity_lines);

}  // namespace coalcheck::timing
