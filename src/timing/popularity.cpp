#include "timing/popularity.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace coalcheck::timing {
namespace {

constexpr size_t kSamplesInZone = 128;

struct Zone {
  size_t table = 0;
  double lines = 0;
  double lookups = 0;

  // The share of its lines that aren't looked up in this share of the launch.
  double unused_in(double time) const { return std::exp(-lookups * time / lines); }
};

// Adds a stretch of `width` lines. If its samples repeat far more than chance would have it, the lines that
// do make a zone of their own. Each sample stands for `weight` lookups.
void add_zones(size_t table, std::span<const uint64_t> sorted, double width, double weight,
               std::vector<Zone>& zones) {
  Zone popular{table};
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    end = std::upper_bound(first, sorted.end(), *first);
    if (end - first > 1) {
      popular = {table, popular.lines + 1, popular.lookups + weight * static_cast<double>(end - first)};
    }
  }
  const auto samples = static_cast<double>(sorted.size());
  const double repeats = popular.lookups / weight - popular.lines;
  if (repeats < 2 + 2 * samples * samples / width) popular = {};
  if (popular.lines != 0) zones.push_back(popular);
  if (samples * weight > popular.lookups + weight / 2) {
    zones.push_back({table, width, samples * weight - popular.lookups});
  }
}

}  // namespace

std::vector<Misses> misses_of(std::vector<Lookups> tables, double capacity_lines) {
  std::vector<Misses> misses(tables.size());
  std::vector<Zone> zones;
  for (size_t table = 0; table < tables.size(); ++table) {
    auto& [lines, count, spacing, span_lines] = tables[table];
    if (lines.empty()) continue;
    std::ranges::sort(lines);
    const size_t parts = std::max<size_t>(lines.size() / kSamplesInZone, 1);
    // The sample may come from a few stretches of the table, which stand for all of it.
    const double stretch = std::max(1.0, span_lines / static_cast<double>(lines.back() - lines.front() + 1));
    for (size_t part = 0; part < parts; ++part) {
      const size_t first = part * lines.size() / parts;
      const size_t end = (part + 1) * lines.size() / parts;
      const double width =
          static_cast<double>(lines[std::min(end, lines.size() - 1)] - lines[first] + 1) * stretch;
      add_zones(table, std::span(lines).subspan(first, end - first), width,
                count / static_cast<double>(lines.size()), zones);
    }
    misses[table].touched = 0;
  }
  for (const Zone& zone : zones) {
    misses[zone.table].touched += std::min(zone.lines, zone.lookups) / tables[zone.table].span_lines;
  }

  for (Zone& zone : zones) {
    const auto spacing = static_cast<double>(std::max<uint64_t>(tables[zone.table].spacing, 1));
    zone.lines = std::max(1.0, zone.lines / spacing);
  }
  const auto fills_cache = [&](double time) {
    double lines = 0;
    for (const Zone& zone : zones) lines += zone.lines * (1 - zone.unused_in(time));
    return lines > capacity_lines;
  };
  if (!fills_cache(1)) return misses;
  double kept_time = 1;
  for (int step = 0; step < 16; ++step) {
    const double factor = std::exp2(std::ldexp(16, -step));
    if (fills_cache(kept_time / factor)) kept_time /= factor;
  }
  for (const Zone& zone : zones) {
    misses[zone.table].once_full += zone.lookups * zone.unused_in(kept_time) / tables[zone.table].count;
  }
  return misses;
}

}  // namespace coalcheck::timing
