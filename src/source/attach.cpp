#include "source/attach.h"

#include <algorithm>
#include <set>

#include "support/lists.h"
#include "support/text.h"

namespace coalcheck {
namespace {

constexpr uint32_t kContextLines = 8;
constexpr size_t kMaxLineBytes = 400;

using Lines = std::map<uint32_t, std::string>;

Lines excerpt(std::string_view text, const std::set<uint32_t>& wanted) {
  const std::vector<std::string_view> all = split(text.substr(0, text.find_last_not_of('\n') + 1), '\n');
  Lines lines;
  for (const uint32_t centre : wanted) {
    const uint64_t last = std::min<uint64_t>(all.size(), uint64_t{centre} + kContextLines);
    for (uint32_t line = centre - std::min(centre - 1, kContextLines); line <= last; ++line) {
      lines.emplace(line, all[line - 1].substr(0, kMaxLineBytes));
    }
  }
  return lines;
}

std::optional<std::string> reason_for(const Finding& finding, const Result& result,
                                      const SourceFiles& files) {
  if (finding.accesses.empty()) return files.accepted(finding.stack);
  const bool all = std::ranges::all_of(
      finding.accesses, [&](uint32_t row) { return result.accesses[row].accepted.has_value(); });
  return all ? result.accesses[finding.accesses.front()].accepted : std::nullopt;
}

}  // namespace

void attach_sources(Report& report, const SourceLookup& lookup) {
  std::map<std::string, std::set<uint32_t>> wanted;
  const auto want = [&](const auto& items) {
    for (const auto& item : items) {
      if (item.source.line != 0) wanted[item.source.file].insert(item.source.line);
    }
  };
  const auto want_stacks = [&](const auto& items) {
    for (const auto& item : items) {
      for (const SourceLine& frame : item.stack) {
        if (frame.line != 0) wanted[frame.file].insert(frame.line);
      }
    }
  };
  for (const Result& result : report.results) {
    want(result.accesses);
    want(result.findings);
    want_stacks(result.accesses);
    want_stacks(result.findings);
    want(result.not_judged);
    want(result.unreached);
  }
  const SourceFiles files(lookup);
  for (const auto& [file, lines] : wanted) {
    if (files.text(file).empty()) continue;
    report.sources[file] = excerpt(files.text(file), lines);
    add_each_new(report.notes, files.comments(file).notes(lines));
  }
  for (Result& result : report.results) {
    add_each_new(report.notes, files.mark_accepted(result.accesses));
    for (std::vector<Omission>* omissions : {&result.not_judged, &result.unreached}) {
      for (Omission& omission : *omissions) omission.accepted = files.accepted({omission.source});
    }
    for (Finding& finding : result.findings) finding.accepted = reason_for(finding, result, files);
  }
}

}  // namespace coalcheck
