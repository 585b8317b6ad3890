#include "report/wording/step.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/ranking.h"
#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

bool is_paced_by_host(const Step& step) { return step.busy_ns < 0.75 * step.ns; }

bool is_measured(const Entry& entry) { return entry.gain_source() == GainSource::measured; }

std::vector<Entry> savings_in(const Report& report) {
  std::vector<Entry> entries = rank_each(report.results);
  std::erase_if(entries, [](const Entry& entry) { return entry.harmless || !entry.gain(); });
  return entries;
}

}  // namespace

std::string step_headline(const Report& report) {
  const Step& step = report.step.value();
  const std::string saving =
      step.mended_ns < step.ns
          ? fmt::format(", and could take {}{}",
                        std::ranges::all_of(savings_in(report), is_measured) ? "" : "about ",
                        duration(step.mended_ns))
          : "";
  return fmt::format("{}a step takes {}{}. The GPU is busy for {} of it",
                     is_paced_by_host(step) ? "the host sets the pace: " : "", duration(step.ns), saving,
                     duration(step.busy_ns));
}

std::vector<std::string> step_grounds(const Report& report, Detail detail) {
  const Step& step = report.step.value();
  std::vector<std::string> sentences;
  if (is_paced_by_host(step)) {
    sentences.emplace_back(
        "While the GPU waits for the host, faster kernels save nothing. A larger batch, CUDA graphs or "
        "fewer calls would help there.");
    for (const Entry& entry : rank(report.results)) {
      if (!entry.harmless || !entry.is_call() || entry.gain() < kNotableGain) continue;
      sentences.push_back(
          fmt::format("So the finding at {} ({}) isn't worth mending, though its kernels would be {} faster.",
                      place(entry), cause_text(entry), factor(entry.gain().value_or(1))));
      break;
    }
  }
  if (step.mended_ns >= step.ns) {
    sentences.emplace_back("No change that was tried shortens the step.");
  } else if (detail == Detail::full) {
    sentences.push_back(source_of_savings(report, true));
  }
  return sentences;
}

std::string step_sentence(const Step& step) {
  return fmt::format("It repeats a step of {}, and the GPU is busy for {} of that.", duration(step.ns),
                     duration(step.busy_ns));
}

std::string source_of_savings(const Report& report, bool has_savings) {
  const std::vector<Entry> entries = savings_in(report);
  const std::string estimated = "estimated for " + estimated_gpus(report.results);
  if (!has_savings) return fmt::format("Next to none of that can be saved, as {}.", estimated);
  if (std::ranges::none_of(entries, is_measured)) return fmt::format("The savings are {}.", estimated);
  return fmt::format(
      "The savings come from timing each call again, as it is and as advised{}.",
      std::ranges::all_of(entries, is_measured) ? "" : ". Those not marked as measured are " + estimated);
}

}  // namespace coalcheck::report
