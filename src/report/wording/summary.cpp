#include "report/wording/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "report/ranking.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/step.h"
#include "support/lists.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

bool has_global_figures(const Access& access) {
  return access.space == Space::global && access.verdict != Verdict::depends_on_data;
}

// "; 2 never reached", or nothing for none.
std::string aside(size_t number, std::string_view one, std::string_view many) {
  return number == 0 ? "" : "; " + count(number, one, many);
}

size_t count_verdict(const std::vector<Access>& accesses, Verdict verdict) {
  return std::ranges::count(accesses, verdict, &Access::verdict);
}

std::string excess_phrase(double share, Arch arch) {
  return fmt::format("{} of the {} moved are excess", percent(share),
                     counts_sectors(arch) ? "sectors" : "bytes");
}

std::string weighed_excess_phrase(double share, Arch arch) {
  return excess_phrase(share, arch) + (share < kNegligibleShare ? ", which is negligible" : "");
}

std::string traffic_phrase(const Result& result) {
  switch (result.verdict) {
    case Verdict::uncoalesced: return weighed_excess_phrase(totals({&result, 1}).excess_share(), result.arch);
    case Verdict::coalesced: return "every global access moves its minimum";
    case Verdict::depends_on_data:
      return count(count_verdict(result.accesses, Verdict::depends_on_data), "address comes",
                   "addresses come") +
             " from data that wasn't given";
    default: return "no access to global memory was counted";
  }
}

// Whether all that is flagged was weighed, and found to cost next to nothing.
bool is_harmless(const Result& result) {
  return result.estimate && result.estimate->slowdown < kNotableGain && !result.estimate->doubt &&
         result.unreached.empty() && std::ranges::all_of(rank_each({&result, 1}), &Entry::harmless);
}

// Empty where the traffic is the better answer: nothing is flagged, or the estimate can't be sure that it is
// harmless.
std::string time_phrase(const Result& result) {
  if (!result.estimate || result.verdict == Verdict::depends_on_data) return "";
  const double slowdown = result.estimate->slowdown;
  if (slowdown >= kNotableGain) {
    return fmt::format("{}{} slower than it need be", result.verdict == Verdict::coalesced ? "but " : "",
                       hedged(result, slowdown));
  }
  if (result.verdict != Verdict::uncoalesced || !is_harmless(result)) return "";
  return fmt::format("harmless, within {} of its best",
                     factor(std::max(1.01, std::ceil(100 * slowdown) / 100)));
}

// "3 of 12 points are uncoalesced"
std::string tally(std::span<const Verdict> verdicts, Verdict worst, std::string_view many) {
  const auto matching = static_cast<size_t>(std::ranges::count(verdicts, worst));
  const std::string all = matching == 2 ? "both" : fmt::format("all {}", matching);
  const std::string which = matching == verdicts.size()
                                ? fmt::format("{} {}", all, many)
                                : fmt::format("{} of {} {}", matching, verdicts.size(), many);
  return fmt::format("{} {} {}", which, matching == 1 ? "is" : "are",
                     worst == Verdict::depends_on_data ? "dependent on data" : words(name_of(worst)));
}

std::string kernel_tally(const Report& report) {
  std::map<std::string, Verdict> kernels;
  for (const Result& result : report.results) {
    Verdict& worst = kernels[result.name + result.symbol];
    worst = std::max(worst, result.verdict);
  }
  const std::vector<Verdict> verdicts =
      transformed(kernels, [](const auto& kernel) { return kernel.second; });
  const Totals all = totals(report.results);
  const std::string text = kernels.size() == 1 ? "the one kernel is " + words(name_of(all.verdict))
                                               : tally(verdicts, all.verdict, "kernels");
  return all.excess_bytes > 0 ? text + ": " + weighed_excess_phrase(all.excess_share(), Arch{}) : text;
}

// Why a program's answer is unsure, as a sentence, or nothing. A rough estimate matters where it promises a
// gain, or where it finds none in a large share of the time. A library's kernels get only advice that was
// timed.
std::string weighty_doubts(const Report& report) {
  constexpr double kWeightyShare = 0.1;
  const double all_ns = totals(report.results).elapsed_ns;
  std::map<Doubt, Totals> doubtful;
  for (const Result& result : report.results) {
    if (!result.estimate || !result.estimate->doubt) continue;
    const auto is_estimated = [](const Entry& entry) {
      return !entry.harmless && entry.gain() && entry.gain_source() != GainSource::measured;
    };
    if (!result.library_kernel || std::ranges::any_of(rank_each({&result, 1}), is_estimated)) {
      doubtful[*result.estimate->doubt].add(result);
    }
  }
  std::vector<std::string> reasons;
  for (const auto& [doubt, sum] : doubtful) {
    if (sum.lost_ns >= kNegligibleShare * all_ns || sum.elapsed_ns >= kWeightyShare * all_ns) {
      reasons.emplace_back(doubt_text(doubt));
    }
  }
  return reasons.empty() ? ""
                         : fmt::format("Some estimates are rough, as {}.", fmt::join(reasons, ", and as "));
}

bool loses_time(const Totals& all) { return all.share_of_time(all.lost_ns) >= kNegligibleShare; }

std::string program_headline(const Report& report) {
  if (goes_by_step(report.results, report.step)) return step_headline(report);
  const Totals all = totals(report.results);
  if (!loses_time(all)) return kernel_tally(report);
  const std::string lead = fmt::format("{}{}", all.verdict == Verdict::coalesced ? "but " : "",
                                       weighty_doubts(report).empty() ? "about" : "perhaps");
  const std::string share = percent(all.share_of_time(all.lost_ns));
  return all.is_test_sized()
             ? fmt::format("{} {} of the time in kernels could be saved, on inputs that fill the GPU", lead,
                           share)
             : fmt::format("{} {} could be saved, {} of the time in kernels", lead,
                           rough_duration(all.lost_ns), share);
}

// "; the worst is about 6.9× slower than it need be"
std::string worst_phrase(const Report& report) {
  const auto slowdown = [](const Result& result) { return result.estimate ? result.estimate->slowdown : 0; };
  const Result& worst = *std::ranges::max_element(report.results, {}, slowdown);
  if (slowdown(worst) >= kNotableGain) {
    return fmt::format("; the worst is {} slower than it need be", hedged(worst, slowdown(worst)));
  }
  const bool any_flagged = totals(report.results).verdict == Verdict::uncoalesced;
  return any_flagged && std::ranges::all_of(report.results, is_harmless) ? ", which is harmless" : "";
}

}  // namespace

void Totals::add(const Result& result) {
  verdict = std::max(verdict, result.verdict);
  for (const Access& access : result.accesses) {
    if (!has_global_figures(access)) continue;
    moved_bytes += static_cast<double>(access.traffic.moved_bytes()) * result.coverage.scale();
    excess_bytes += excess_of(result, access);
  }
  elapsed_ns += total_ns(result);
  const bool is_small = result.via == Via::cpu && result.estimate && !result.estimate->fills_gpu;
  working_ns +=
      is_small ? scaled_ns(*result.estimate) * static_cast<double>(launches_of(result)) : total_ns(result);
  if (!result.estimate) return;
  if (result.estimate->slowdown >= kNotableGain) lost_ns += saved_ns(result, result.estimate->slowdown);
  worst_slowdown = std::max(worst_slowdown, result.estimate->slowdown);
}

double Totals::excess_share() const { return ratio(excess_bytes, moved_bytes); }

double Totals::share_of_time(double saved_ns) const {
  return ratio(saved_ns, step ? step->ns : is_test_sized() ? working_ns : elapsed_ns);
}

Totals totals(std::span<const Result> results) {
  Totals sum;
  for (const Result& result : results) sum.add(result);
  return sum;
}

Traffic traffic_of(const Result& result, Op op) {
  Traffic sum;
  for (const Access& access : result.accesses) {
    if (has_global_figures(access) && access.op == op) sum += access.traffic;
  }
  return sum;
}

std::string headline(const Result& result) {
  const size_t without_data =
      result.verdict == Verdict::uncoalesced ? count_verdict(result.accesses, Verdict::depends_on_data) : 0;
  const size_t accepted = std::ranges::count_if(
      rank_each({&result, 1}), [](const Entry& entry) { return entry.accepted().has_value(); });
  const std::string time = time_phrase(result);
  // A slowdown has the bank conflicts in it.
  const size_t conflicts = time.empty() ? count_verdict(result.accesses, Verdict::bank_conflict) : 0;
  return fmt::format("{}: {}", title(result), time.empty() ? traffic_phrase(result) : time) +
         aside(conflicts, "shared access has bank conflicts", "shared accesses have bank conflicts") +
         (conflicts != 0 && is_harmless(result) ? ", which are harmless" : "") +
         aside(without_data, "access depends on data", "accesses depend on data") +
         aside(accepted, "finding accepted", "findings accepted") +
         aside(result.not_judged.size(), "not judged", "not judged") +
         aside(result.unreached.size(), "never reached", "never reached");
}

std::string headline(const Report& report) {
  if (report.results.empty()) return "nothing was counted";
  if (report.kind == Report::Kind::program) return program_headline(report);
  if (report.results.size() == 1) return headline(report.results[0]);
  const std::vector<Verdict> verdicts = transformed(report.results, &Result::verdict);
  bool one_name = true;
  size_t with_conflicts = 0;
  size_t with_omissions = 0;
  for (const Result& result : report.results) {
    one_name &= result.name == report.results[0].name;
    with_conflicts += count_verdict(result.accesses, Verdict::bank_conflict) == 0 ? 0 : 1;
    with_omissions += result.not_judged.empty() && result.unreached.empty() ? 0 : 1;
  }
  const char* many = report.swept.empty()                                  ? "launches"
                     : report.swept == std::vector<std::string>{"variant"} ? "variants"
                                                                           : "points";
  return (one_name ? report.results[0].name + ": " : "") + tally(verdicts, std::ranges::max(verdicts), many) +
         worst_phrase(report) + aside(with_conflicts, "has bank conflicts", "have bank conflicts") +
         aside(with_omissions, "was judged only in part", "were judged only in part");
}

std::vector<std::string> grounds(const Result& result) {
  if (!result.estimate) return {};
  std::vector<std::string> sentences = {estimate_text(result)};
  if (const std::string measured = measured_text(result); !measured.empty()) sentences.push_back(measured);
  if (result.verdict == Verdict::uncoalesced && !time_phrase(result).empty()) {
    sentences.push_back(excess_phrase(totals({&result, 1}).excess_share(), result.arch) +
                        (is_harmless(result) ? ", but mending that wouldn't ease this limit." : "."));
  }
  return sentences;
}

std::vector<std::string> program_grounds(const Report& report, Detail detail) {
  const Totals all = totals(report.results);
  if (all.worst_slowdown == 0) return {};
  if (goes_by_step(report.results, report.step)) return step_grounds(report, detail);
  const auto timed = static_cast<size_t>(std::ranges::count_if(
      report.results, [](const Result& result) { return result.kernel_time.has_value(); }));
  const char* source = timed == report.results.size() ? "measured"
                       : timed == 0                   ? "estimated"
                                                      : "partly measured and partly estimated";
  std::vector<std::string> sentences = {fmt::format("Its kernels take {} ({}). {}", duration(all.elapsed_ns),
                                                    source, source_of_savings(report, loses_time(all)))};
  if (report.step) sentences.push_back(step_sentence(*report.step));
  if (detail == Detail::brief) {
    if (const std::string doubt = weighty_doubts(report); !doubt.empty()) sentences.push_back(doubt);
    return sentences;
  }
  std::ranges::move(estimate_caveats(report.results), std::back_inserter(sentences));
  if (loses_time(all)) {
    std::string traffic = kernel_tally(report) + ".";
    traffic[0] = static_cast<char>(std::toupper(traffic[0]));
    sentences.push_back(traffic);
  }
  return sentences;
}

std::string_view source_text(const Report& report, const SourceLine& source) {
  const auto file = report.sources.find(source.file);
  if (file == report.sources.end()) return "";
  const auto line = file->second.find(source.line);
  return line == file->second.end() ? "" : trim(line->second);
}

std::string parameter_text(const Result& result, std::string_view name) {
  const auto found = std::ranges::find(result.parameters, name, &Parameter::name);
  if (found != result.parameters.end()) return to_string(found->value);
  return name == "arch" ? to_string(result.arch) : "";
}

}  // namespace coalcheck::report
