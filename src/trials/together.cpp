#include "trials/together.h"

#include <algorithm>
#include <cmath>

#include "checks/diagnosis.h"
#include "support/lists.h"

namespace coalcheck::trials {
namespace {

using checks::Candidate;

// Of a large group, only so many are tried alone.
constexpr size_t kMostTriedAlone = 4;

bool are_alike(const Finding& one, const Finding& other) {
  // Each array in shared memory has a declaration of its own to change.
  return one.cause == other.cause && one.cause != Cause::bank_conflict && one.accepted == other.accepted &&
         one.diagnosis->seen.index() == other.diagnosis->seen.index() && !one.remedies.empty() &&
         !other.remedies.empty() && one.remedies.front() == other.remedies.front() &&
         !relaunches(one.remedies.front());
}

Candidate joined(const std::vector<Candidate*>& group) {
  Candidate sum = *group.front();
  Finding& finding = sum.finding;
  for (const Candidate* member : std::span(group).subspan(1)) {
    add_each_new(sum.streams, member->streams);
    add_each_new(finding.accesses, member->finding.accesses);
    add_if_new(finding.other_buffers, member->finding.buffer);
    add_each_new(finding.other_buffers, member->finding.other_buffers);
  }
  std::erase_if(finding.other_buffers,
                [&](const std::string& name) { return name.empty() || name == finding.buffer; });
  auto diagnosis = std::make_shared<checks::Diagnosis>(*finding.diagnosis);
  diagnosis->situation.other_buffers = finding.other_buffers;
  finding.diagnosis = std::move(diagnosis);
  return sum;
}

double gain_of(const Candidate& candidate, const Trials& trials) {
  const std::optional<Trial> trial =
      trials.apply(candidate.finding.remedies.front(), candidate.streams, trials.original());
  return trial ? std::max(1.0, trials.original().time.ns / trial->time.ns) : 1;
}

}  // namespace

void join_dependent(std::vector<Candidate>& candidates, const Trials& trials) {
  std::vector<bool> is_grouped(candidates.size());
  std::vector<bool> is_absorbed(candidates.size());
  for (size_t first = 0; first < candidates.size(); ++first) {
    std::vector<Candidate*> group;
    for (size_t other = first; !is_grouped[first] && other < candidates.size(); ++other) {
      if (are_alike(candidates[first].finding, candidates[other].finding)) {
        group.push_back(&candidates[other]);
      }
    }
    if (group.size() < 2) continue;
    for (const Candidate* member : group) is_grouped[member - candidates.data()] = true;
    Candidate sum = joined(group);
    // Two independent gains would multiply.
    const double least_alone = std::sqrt(gain_of(sum, trials) / 1.15);
    const auto stands_alone = [&](const Candidate* member) {
      return gain_of(*member, trials) >= least_alone;
    };
    if (least_alone <= 1 ||
        std::ranges::any_of(std::span(group).first(std::min(group.size(), kMostTriedAlone)), stands_alone)) {
      continue;
    }
    for (const Candidate* member : std::span(group).subspan(1)) {
      is_absorbed[member - candidates.data()] = true;
    }
    candidates[first] = std::move(sum);
  }
  std::vector<Candidate> kept;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (!is_absorbed[index]) kept.push_back(std::move(candidates[index]));
  }
  candidates = std::move(kept);
}

}  // namespace coalcheck::trials
