#include "capture/program/shared_names.h"

#include <algorithm>
#include <map>
#include <regex>

#include "launch/kernel/shared_arrays.h"
#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::capture {
namespace {

constexpr size_t kLongestLineBytes = 400;

// Those that the access's line indexes, from left to right.
std::vector<std::string> arrays_beside(MeasuredAccess access, const SourceFiles& files) {
  static const std::regex kIndexed(R"((\w+)\s*\[)");
  const std::vector<std::string_view> lines = split(files.text(access.source.file), '\n');
  if (access.source.line == 0 || access.source.line > lines.size()) return {};
  const std::string line(lines[access.source.line - 1].substr(0, kLongestLineBytes));
  std::vector<std::string> arrays;
  for (std::sregex_iterator match(line.begin(), line.end(), kIndexed); match != std::sregex_iterator();
       ++match) {
    access.buffer = (*match)[1];
    if (launch::shared_declaration(access, files) != Declaration{}) add_if_new(arrays, access.buffer);
  }
  return arrays;
}

uint64_t lowest_address(const MeasuredAccess& access) {
  uint64_t lowest = ~uint64_t{0};
  for (const Request& sample : access.samples) {
    for (const uint32_t lane : EachLane{sample.active}) lowest = std::min(lowest, sample.addresses[lane]);
  }
  return lowest;
}

}  // namespace

void name_shared_arrays(MeasuredLaunch& launch, const SourceFiles& files) {
  std::vector<MeasuredAccess*> shared;
  for (std::vector<MeasuredAccess>* list : {&launch.accesses, &launch.landings}) {
    for (MeasuredAccess& access : *list) {
      if (access.space == Space::shared && !access.samples.empty()) shared.push_back(&access);
    }
  }
  std::map<SourceLine, std::vector<std::string>> by_line;  // Unrolling makes many copies of an access.
  std::map<std::string, uint64_t> starts;
  for (MeasuredAccess* access : shared) {
    const auto [line, is_new] = by_line.try_emplace(access->source);
    std::vector<std::string>& arrays = line->second;
    if (is_new) arrays = arrays_beside(*access, files);
    // Of several, a store is to the first.
    if (arrays.size() == 1 || (!arrays.empty() && access->op == Op::store)) access->buffer = arrays.front();
    uint64_t& start = starts.try_emplace(access->buffer, ~uint64_t{0}).first->second;
    start = std::min(start, lowest_address(*access));
  }
  // And a load is from the one that starts last below it.
  for (MeasuredAccess* access : shared) {
    access->buffer_start = starts.at(access->buffer);
    if (!access->buffer.empty()) continue;
    for (const std::string& name : by_line.at(access->source)) {
      const auto start = starts.find(name);
      if (start == starts.end() || start->second > lowest_address(*access)) continue;
      if (access->buffer.empty() || start->second > access->buffer_start) {
        std::tie(access->buffer, access->buffer_start) = *start;
      }
    }
  }
}

}  // namespace coalcheck::capture
