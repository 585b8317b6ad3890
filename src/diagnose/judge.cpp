#include "diagnose/judge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "diagnose/finding.h"
#include "diagnose/rows.h"
#include "model/names.h"

namespace coalcheck::diagnose {
namespace {

constexpr size_t kSiblingsEachWay = 32;

Verdict verdict_of(const Access& access) {
  if (!access.missing_data.empty()) return Verdict::depends_on_data;
  if (access.space == Space::shared) {
    return access.traffic.excess_wavefronts() > 0 ? Verdict::bank_conflict : Verdict::conflict_free;
  }
  return access.traffic.excess_bytes() > 0 ? Verdict::uncoalesced : Verdict::coalesced;
}

Finding explain(const Subject& subject, const Layout& layout) {
  if (subject.access.space == Space::shared) return explain_bank_conflict(subject, layout);
  for (const auto attempt : {explain_strict_rules, explain_consecutive, explain_spaced}) {
    if (std::optional<Finding> finding = attempt(subject, layout)) return *finding;
  }
  return explain_scattered(subject, layout);
}

// The wasteful samples, worst first. Among equals the launch's first come first: most is known around them.
std::vector<std::pair<uint64_t, const Layout*>> wasteful_samples(const Subject& subject) {
  std::vector<std::pair<uint64_t, const Layout*>> samples;
  for (const Layout& layout : subject.layouts) {
    if (const uint64_t excess = subject.excess(*layout.request)) samples.emplace_back(excess, &layout);
  }
  std::ranges::sort(samples, {}, [&](const auto& sample) {
    const Request& request = *sample.second->request;
    return std::tuple(~sample.first, subject.result.grid.linear(request.block), request.visit, request.warp);
  });
  return samples;
}

// The worst request may be an odd one, such as where an index wraps around. So a few others have a say, by
// their excess. Returns the request that shows the cause.
const Request* diagnose(const Subject& subject, Access& access) {
  const auto samples = wasteful_samples(subject);
  if (samples.empty()) return nullptr;
  struct Candidate {
    Finding finding;
    const Request* request;
    uint64_t votes = 0;
  };
  std::vector<Candidate> candidates;
  const size_t voters = access.space == Space::global ? std::min<size_t>(samples.size(), 5) : 1;
  for (size_t voter = 0; voter < voters; ++voter) {
    const auto [excess, layout] = samples[voter * samples.size() / voters];
    Finding finding = explain(subject, *layout);
    auto same = std::ranges::find(candidates, finding.cause,
                                  [](const Candidate& known) { return known.finding.cause; });
    if (same == candidates.end()) same = candidates.insert(same, {std::move(finding), layout->request});
    same->votes += excess;
  }
  const auto& [finding, request, votes] = *std::ranges::max_element(candidates, {}, &Candidate::votes);
  access.cause = finding.cause;
  access.evidence = finding.evidence;
  access.advice = finding.advice;
  access.fix = finding.fix;
  if (finding.cause) access.reuse = describe_reuse(subject, *request, *finding.cause);
  return request;
}

// The few iterations that unrolling leaves over show a pattern poorly, as their lanes are out of step. So the
// copies of an access take the cause that holds for most of their excess.
void reconcile_copies(std::vector<Access>& accesses) {
  std::map<std::tuple<SourceLine, std::string, Op, uint32_t>, std::vector<Access*>> copies;
  for (Access& access : accesses) {
    if (access.cause && access.source.line != 0) {
      copies[{access.source, access.buffer, access.op, access.width_bytes}].push_back(&access);
    }
  }
  for (const auto& [key, group] : copies) {
    std::map<Cause, uint64_t> excess;
    uint64_t total = 0;
    for (const Access* access : group) {
      excess[*access->cause] += access->traffic.excess_bytes();
      total += access->traffic.excess_bytes();
    }
    const Access& leader = **std::ranges::max_element(group, {}, [&](const Access* access) {
      return std::pair(excess[*access->cause], access->traffic.excess_bytes());
    });
    if (5 * excess[*leader.cause] < 3 * total) continue;
    for (Access* access : group) {
      if (access->cause == leader.cause) continue;
      std::tie(access->cause, access->evidence, access->advice, access->fix, access->reuse, access->samples) =
          std::tie(leader.cause, leader.evidence, leader.advice, leader.fix, leader.reuse, leader.samples);
    }
  }
}

void ask_for_data(Access& access) {
  access.evidence = fmt::format("The address derives from '{}', which wasn't given, so zeros stood in.",
                                fmt::join(access.missing_data, "' and '"));
  access.advice = fmt::format("Give the real data: {}.", data_flags(access.missing_data));
}

void explain_split_sectors(Access& access) {
  access.cause = Cause::misaligned;
  access.evidence =
      "The lanes read whole sectors, but each lands in more than one aligned 32 B of shared memory. This "
      "asynchronous copy bypasses L1, so it fetches the sector again for each.";
  access.advice =
      "Keep a sector's halves together in shared memory: align the tile to 32 B, and swizzle its rows or pad "
      "them by a multiple of 32 B. Or copy with cp.async.ca, which goes through L1.";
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

void judge(Result& result) {
  std::deque<Subject> subjects;
  for (const Access& access : result.accesses) subjects.emplace_back(access, result);
  introduce_siblings(subjects);

  std::vector<std::vector<Request>> kept(subjects.size());
  result.verdict = Verdict::not_judged;
  for (size_t n = 0; n < subjects.size(); ++n) {
    Access& access = result.accesses[n];
    access.verdict = verdict_of(access);
    if (access.space == Space::global) result.verdict = std::max(result.verdict, access.verdict);
    if (access.verdict == Verdict::depends_on_data) ask_for_data(access);
    const bool wasteful = access.verdict == Verdict::uncoalesced || access.verdict == Verdict::bank_conflict;
    const bool splits = std::exchange(access.splits_sectors, false) && wasteful;
    if (splits) explain_split_sectors(access);
    const Request* shown = wasteful && !splits ? diagnose(subjects[n], access) : nullptr;
    if (!access.samples.empty()) kept[n] = {shown != nullptr ? *shown : access.samples.front()};
  }
  for (size_t n = 0; n < kept.size(); ++n) result.accesses[n].samples = std::move(kept[n]);
  reconcile_copies(result.accesses);
  result.accesses = to_rows(std::move(result.accesses));
}

}  // namespace coalcheck::diagnose
