// The text of `compare`.
#include <ranges>

#include "report/text/sections.h"
#include "report/wording/comparison.h"
#include "report/wording/estimates.h"

namespace coalcheck::report {

void write_versions(Page& page, const Report& report) {
  const Comparison& comparison = report.comparison.value();
  const Cell verdict = !comparison.same   ? Cell{"CAN'T TELL", Tone::doubtful}
                       : *comparison.same ? Cell{"SAME", Tone::good}
                                          : Cell{"DIFFERENT", Tone::bad};
  page.heading(verdict, headline(comparison));
  for (const Difference& difference : comparison.differences) {
    if (&difference != &comparison.differences.front()) page.line("Also " + count_of(difference) + ":");
    for (const std::string& line : values(difference)) page.line(line);
  }
  constexpr size_t kMostHazards = 5;
  std::vector<std::string> sentences = {rounding_text(comparison)};
  for (const Hazard& hazard : comparison.hazards | std::views::take(kMostHazards)) {
    sentences.push_back(describe(hazard));
  }
  sentences.push_back(inputs_text(comparison));
  sentences.push_back(speed_text(comparison));
  if (comparison.gain_source == GainSource::estimated) {
    std::ranges::copy(doubts(report.results), std::back_inserter(sentences));
  }
  std::ranges::copy(report.notes, std::back_inserter(sentences));
  for (const std::string& sentence : sentences) {
    if (!sentence.empty()) page.paragraph(sentence);
  }
}

}  // namespace coalcheck::report
