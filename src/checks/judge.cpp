#include "checks/judge.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "checks/findings.h"
#include "checks/python/triton.h"
#include "checks/rows/explanation.h"
#include "checks/rows/places.h"
#include "checks/rows/rows.h"
#include "source/source_files.h"
#include "support/lists.h"

namespace coalcheck::checks {
namespace {

// How many of an access's wasteful samples vote on its cause. Five outvote the odd requests at both ends of a
// range.
constexpr size_t kVoters = 5;

// The copies of an unrolled access all take a cause that holds for this share of their excess. It is a clear
// majority, so that a line with two real causes keeps both.
constexpr double kLeadingCauseShare = 0.6;

// How many instructions on the same buffer, before and after an access, are compared with it. That covers a
// record of 32 fields, and keeps the work linear in a kernel that unrolls thousands of loads.
constexpr size_t kSiblingsEachWay = 32;

Verdict verdict_of(const MeasuredAccess& access) {
  if (!access.missing_data.empty()) return Verdict::depends_on_data;
  if (access.space == Space::shared) {
    return access.traffic.excess_wavefronts() > 0 ? Verdict::bank_conflict : Verdict::conflict_free;
  }
  return access.traffic.excess_bytes() > 0 ? Verdict::uncoalesced : Verdict::coalesced;
}

Explanation explain(const Subject& subject, const LaneMap& map) {
  if (subject.access.space == Space::shared) return explain_bank_conflict(subject, map);
  for (const auto attempt : {explain_strict_rules, explain_consecutive, explain_spaced}) {
    if (std::optional<Explanation> explanation = attempt(subject, map)) return *explanation;
  }
  return explain_scattered(subject, map);
}

// The wasteful samples, worst first. Among equals the launch's first come first: most is known around them.
std::vector<std::pair<uint64_t, const LaneMap*>> wasteful_samples(const Subject& subject) {
  std::vector<std::pair<uint64_t, const LaneMap*>> samples;
  for (const LaneMap& map : subject.maps) {
    if (const uint64_t excess = subject.excess(*map.request)) samples.emplace_back(excess, &map);
  }
  std::ranges::sort(samples, {}, [&](const auto& sample) {
    const Request& request = *sample.second->request;
    return std::tuple(~sample.first, subject.launch.grid.linear(request.block), request.visit, request.warp);
  });
  return samples;
}

// The worst request may be an odd one, such as where an index wraps around. So a few others have a say, by
// their excess.
void vote_on_cause(const Subject& subject, Judged& judged) {
  const auto samples = wasteful_samples(subject);
  if (samples.empty()) return;
  struct Candidate {
    Explanation explanation;
    const Request* request;
    uint64_t votes = 0;
  };
  std::vector<Candidate> candidates;
  const size_t voters = subject.access.space == Space::global ? std::min(samples.size(), kVoters) : 1;
  for (size_t voter = 0; voter < voters; ++voter) {
    const auto [excess, map] = samples[voter * samples.size() / voters];
    Explanation explanation = explain(subject, *map);
    auto same = std::ranges::find(candidates, explanation.cause,
                                  [](const Candidate& known) { return known.explanation.cause; });
    if (same == candidates.end()) same = candidates.insert(same, {std::move(explanation), map->request});
    same->votes += excess;
  }
  const auto& [explanation, request, votes] = *std::ranges::max_element(candidates, {}, &Candidate::votes);
  judged.explanation = explanation;
  judged.shown = request;
  if (explanation.cause) judged.reuse = find_reuse(subject, *request, *explanation.cause);
}

Judged judge_access(const Subject& subject) {
  const MeasuredAccess& access = subject.access;
  Judged judged{&subject, verdict_of(access)};
  if (!access.samples.empty()) judged.shown = &access.samples.front();
  if (judged.verdict == Verdict::depends_on_data) {
    judged.explanation = {.evidence = evidence::MissingData{access.missing_data}};
  } else if (judged.verdict == Verdict::uncoalesced && access.splits_sectors) {
    judged.explanation = {Cause::misaligned, evidence::SplitSectors{}};
  } else if (judged.verdict == Verdict::uncoalesced || judged.verdict == Verdict::bank_conflict) {
    vote_on_cause(subject, judged);
  }
  return judged;
}

// The few iterations that unrolling leaves over show a pattern poorly, as their lanes are out of step. So the
// copies of an access take the cause that holds for most of their excess.
void reconcile_copies(std::vector<Judged>& all) {
  std::map<AccessId, std::vector<Judged*>> copies;
  for (Judged& judged : all) {
    if (judged.cause() && judged.subject->access.source.line != 0) {
      copies[judged.subject->id].push_back(&judged);
    }
  }
  const auto excess_of = [](const Judged* copy) { return copy->subject->access.traffic.excess_bytes(); };
  for (const auto& [id, group] : copies) {
    std::map<std::optional<Cause>, uint64_t> excess;
    uint64_t total = 0;
    for (const Judged* copy : group) {
      excess[copy->cause()] += excess_of(copy);
      total += excess_of(copy);
    }
    const Judged& leader = **std::ranges::max_element(
        group, {}, [&](const Judged* copy) { return std::pair(excess[copy->cause()], excess_of(copy)); });
    if (static_cast<double>(excess[leader.cause()]) < kLeadingCauseShare * static_cast<double>(total)) {
      continue;
    }
    for (Judged* copy : group) {
      if (copy->cause() == leader.cause()) continue;
      std::tie(copy->explanation, copy->reuse, copy->shown) =
          std::tie(leader.explanation, leader.reuse, leader.shown);
    }
  }
}

void introduce_siblings(std::deque<Subject>& subjects) {
  std::map<std::pair<Space, std::string>, std::vector<Subject*>> by_buffer;
  for (Subject& subject : subjects) {
    if (subject.access.missing_data.empty()) {
      by_buffer[{subject.access.space, subject.access.buffer}].push_back(&subject);
    }
  }
  for (const auto& [buffer, group] : by_buffer) {
    for (size_t n = 0; n < group.size(); ++n) {
      for (size_t other = n - std::min(n, kSiblingsEachWay);
           other < std::min(group.size(), n + kSiblingsEachWay); ++other) {
        if (other != n) group[n]->siblings.push_back(group[other]);
      }
    }
  }
}

}  // namespace

Result judge(const MeasuredLaunch& launch, const SourceFacts& source) {
  std::deque<Subject> subjects;
  for (const MeasuredAccess& access : launch.accesses) subjects.emplace_back(access, launch, source);
  introduce_siblings(subjects);
  std::vector<Judged> judged = transformed(subjects, judge_access);
  const std::vector<SourceLine> places = places_of(launch);
  for (size_t n = 0; n < judged.size(); ++n) judged[n].place = places[n];
  reconcile_copies(judged);
  mark_swapped_axes(judged);

  Result result{.symbol = launch.symbol,
                .grid = launch.grid,
                .block = launch.block,
                .arch = launch.arch,
                .via = launch.via,
                .coverage = launch.coverage,
                .accesses = to_rows(judged),
                .branches_depend_on = launch.branches_depend_on,
                .notes = launch.notes};
  if (source.files != nullptr) source.files->mark_accepted(result.accesses);
  Observations seen{.language = source.python != nullptr ? source.python->language
                                : launch.by_triton       ? Language::triton
                                                         : Language::cuda};
  result.findings = findings_of(judged, result.accesses, source, seen.language);
  for (const Access& row : result.accesses) {
    seen.rows.push_back(observations_of(row, judged));
    if (row.space == Space::global) result.verdict = std::max(result.verdict, row.verdict);
  }
  if (source.python != nullptr) seen.narrow_operands = triton::narrow_operands(*source.python, result);
  result.observations = std::make_shared<const Observations>(std::move(seen));
  return result;
}

}  // namespace coalcheck::checks
