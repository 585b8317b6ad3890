#include "report/text/picture.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

constexpr size_t kMostRows = 5;

// The bytes used in a sector, or the banks used in a pass.
struct Row {
  uint64_t index = 0;
  uint32_t used = 0;
};

// Rows that are alike and evenly spaced.
struct Run {
  Row first;
  uint64_t length = 1;
  uint64_t step = 1;

  uint64_t last_index() const { return first.index + (length - 1) * step; }
};

std::vector<Row> sector_rows(const Request& request, uint32_t width_bytes) {
  std::map<uint64_t, uint32_t> sectors;
  for (const uint32_t lane : EachLane{request.active}) {
    for (uint32_t byte = 0; byte < width_bytes; ++byte) {
      const uint64_t address = request.addresses[lane] + byte;
      sectors[address / kSectorBytes] |= 1U << address % kSectorBytes;
    }
  }
  return transformed(sectors, [](const auto& sector) { return Row{sector.first, sector.second}; });
}

// Wide accesses are served a half or a quarter of a warp at a time, so only lanes of one such group share a
// pass.
std::vector<Row> bank_rows(const Request& request, uint32_t width_bytes) {
  std::map<uint32_t, std::set<uint64_t>> words_by_group;
  for (const uint32_t lane : EachLane{request.active}) {
    for (uint32_t byte = 0; byte < width_bytes; byte += kBankBytes) {
      words_by_group[lane * width_bytes / (kBanks * kBankBytes)].insert((request.addresses[lane] + byte) /
                                                                        kBankBytes);
    }
  }
  std::vector<Row> rows;
  for (const auto& group : words_by_group) {
    std::array<size_t, kBanks> passes{};
    passes.fill(rows.size());
    for (const uint64_t word : group.second) {
      const size_t pass = passes[word % kBanks]++;
      if (pass == rows.size()) rows.push_back({pass});
      rows[pass].used |= 1U << word % kBanks;
    }
  }
  return rows;
}

std::vector<Run> fold(const std::vector<Row>& rows) {
  std::vector<Run> runs;
  for (const Row& row : rows) {
    Run* run = runs.empty() ? nullptr : &runs.back();
    const uint64_t step = run != nullptr ? row.index - run->last_index() : 0;
    if (run != nullptr && run->first.used == row.used && (run->length == 1 || run->step == step)) {
      run->step = step;
      ++run->length;
    } else {
      runs.push_back({row});
    }
  }
  return runs;
}

std::string draw(const Run& run, uint64_t skipped_sectors) {
  std::string text = "|";
  for (uint32_t bit = 0; bit < kSectorBytes; ++bit) text += (run.first.used >> bit & 1) != 0 ? '#' : '.';
  text += '|';
  if (run.length > 1) text += fmt::format(" × {}", run.length);
  if (run.step > 1) text += fmt::format(", {} apart", format_bytes(run.step * kSectorBytes));
  if (skipped_sectors > 0) {
    text += fmt::format("{} after a gap of {}", run.length > 1 ? "," : "",
                        format_bytes(skipped_sectors * kSectorBytes));
  }
  return text;
}

}  // namespace

std::vector<std::string> draw_request(const Access& access) {
  if (access.samples.empty()) return {};
  const bool global = access.space == Space::global;
  const std::vector<Row> rows = (global ? sector_rows : bank_rows)(access.samples[0], access.width_bytes);
  const std::vector<Run> runs = fold(rows);
  const size_t shown = runs.size() <= kMostRows ? runs.size() : kMostRows - 1;
  std::vector<std::string> lines;
  uint64_t left = rows.size();
  for (size_t i = 0; i < shown; ++i) {
    lines.push_back(draw(runs[i], i == 0 ? 0 : runs[i].first.index - runs[i - 1].last_index() - 1));
    left -= runs[i].length;
  }
  if (left > 0) lines.push_back(fmt::format("and {} more {}", left, global ? "sectors" : "passes"));
  return lines;
}

}  // namespace coalcheck::report
