#include "pipeline/session/counted_launches.h"

#include <algorithm>
#include <cmath>

#include "report/merge.h"
#include "support/hash.h"

namespace coalcheck::pipeline {
namespace {

constexpr size_t kExamplesOfKind = 4;
// Instructions and traffic differ by less than a fifth within a kind.
constexpr double kStepsInDoubling = 4;

uint64_t fingerprint_of(const simulate::Outcome& outcome) {
  Hash hash;
  hash.add(outcome.work).add(outcome.divergent_addresses).add(outcome.result.grid.volume());
  for (const MeasuredAccess& access : outcome.result.accesses) {
    const Traffic& traffic = access.traffic;
    hash.add(access.buffer_bytes).add(traffic.requests).add(traffic.moved_bytes()).add(traffic.ideal_bytes);
    hash.add(traffic.wavefronts).add(traffic.ideal_wavefronts);
    for (const Request& sample : access.samples) {
      for (const uint32_t lane : EachLane{sample.active}) hash.add(sample.addresses[lane]);
    }
  }
  return hash.value;
}

// From the lowest address that was sampled to the highest that the launch used.
uint64_t covered_bytes(const MeasuredAccess& access) {
  uint64_t lowest = access.buffer_bytes;
  for (const Request& sample : access.samples) {
    for (const uint32_t lane : EachLane{sample.active}) lowest = std::min(lowest, sample.addresses[lane]);
  }
  return access.buffer_bytes - lowest;
}

// The step of a logarithmic scale on which a size lies.
uint64_t step_of(uint64_t size, double steps_in_doubling = kStepsInDoubling) {
  return static_cast<uint64_t>(steps_in_doubling * std::log2(static_cast<double>(size + 1)));
}

// Launches of a kind have the same list of accesses, with the same verdicts.
uint64_t kind_of(const simulate::Outcome& outcome) {
  const MeasuredLaunch& measured = outcome.result;
  Hash hash;
  uint64_t cost = 0;
  uint64_t widest_bytes = 0;
  for (const MeasuredAccess& access : measured.accesses) {
    const Traffic& traffic = access.traffic;
    hash.add(access.site.value_or(0)).add(std::hash<std::string>{}(access.buffer));
    hash.add(access.missing_data.size()).add(access.pinned_host ? 1U : 0U);
    hash.add(traffic.excess_bytes() + traffic.excess_wavefronts() != 0 ? 1U : 0U);
    cost += traffic.sectors + traffic.wavefronts;
    if (access.space == Space::global) widest_bytes = std::max(widest_bytes, covered_bytes(access));
  }
  for (const Omitted& omitted : measured.not_judged) {
    hash.add(omitted.source.line).add(static_cast<uint64_t>(omitted.kind));
  }
  hash.add(measured.unreached.size()).add(measured.branches_depend_on.size()).add(measured.notes.size());
  hash.add(outcome.buffer_addresses.size());  // A trial has buffers of its own.
  hash.add(step_of(outcome.divergent_addresses));
  return hash.add(step_of(outcome.work)).add(step_of(cost)).add(step_of(widest_bytes, 1)).value;
}

void note_allocation(std::set<uint64_t>& known, uint64_t allocation) {
  constexpr size_t kMostForAName = 64;  // A loop may allocate anew for each launch.
  if (known.size() < kMostForAName) known.insert(allocation);
}

void note_allocations(const simulate::Outcome& outcome, trials::Allocations& allocations) {
  for (size_t index = 0; index < outcome.origins.size(); ++index) {
    const uint64_t allocation = outcome.origins[index].allocation;
    if (allocation != 0) note_allocation(allocations[outcome.result.accesses[index].buffer], allocation);
  }
}

// A trial's counts are those of a sample of its blocks, and its buffers are its own.
bool is_trial(const Result& result) { return result.coverage.unit == Coverage::Unit::blocks; }

}  // namespace

void CountedLaunches::Sum::add(const Sum& more) {
  launches += more.launches;
  traffic.resize(std::max(traffic.size(), more.traffic.size()));
  for (size_t index = 0; index < more.traffic.size(); ++index) traffic[index] += more.traffic[index];
}

CountedLaunches::Added CountedLaunches::add(const simulate::Outcome& outcome,
                                            const std::function<Result()>& judge) {
  const uint64_t fingerprint = fingerprint_of(outcome);
  Kind& kind = kinds_[kind_of(outcome)];
  std::map<uint64_t, Example>& examples = kind.examples;
  const bool is_new = !examples.contains(fingerprint) &&
                      (examples.size() < kExamplesOfKind || fingerprint < examples.rbegin()->first);
  if (is_new) examples.emplace(fingerprint, Example{judge()});
  if (examples.size() > kExamplesOfKind) {
    kind.others.add(examples.extract(examples.rbegin()->first).mapped().sum);
  }

  Sum one{.launches = 1};
  for (const MeasuredAccess& access : outcome.result.accesses) one.traffic.push_back(access.traffic);
  const auto own = examples.find(fingerprint);
  (own != examples.end() ? own->second.sum : kind.others).add(one);
  const Result& like = (own != examples.end() ? own : examples.begin())->second.result;
  if (!is_trial(like)) note_allocations(outcome, kind.allocations);
  return {like.estimate.value().ns, is_new};
}

Result CountedLaunches::scaled(Result result, const Sum& sum) {
  if (is_trial(result) || sum.launches == 1) return result;
  for (Access& row : result.accesses) {
    row.traffic = {};
    for (const uint32_t index : row.measured) row.traffic += sum.traffic[index];
  }
  for (Finding& finding : result.findings) {
    for (Remedy& remedy : finding.remedies) remedy.promised.reset();  // It was for one launch.
  }
  result.coverage.counted = result.coverage.total = sum.launches;
  return result;
}

void CountedLaunches::report(std::vector<Result>& results,
                             std::vector<trials::Allocations>& allocations) const {
  std::vector<Result> parts;
  std::vector<const Kind*> kinds_of_parts;
  for (const auto& [hash, kind] : kinds_) {
    for (const auto& [fingerprint, example] : kind.examples) {
      Sum sum = example.sum;
      if (fingerprint == kind.examples.begin()->first) sum.add(kind.others);
      parts.push_back(scaled(example.result, sum));
      kinds_of_parts.push_back(&kind);
    }
  }
  for (const std::vector<size_t>& group : report::group_like_launches(parts)) {
    Result& sum = results.emplace_back(std::move(parts[group.front()]));
    trials::Allocations& used = allocations.emplace_back();
    for (const size_t part : group) {
      if (part != group.front() && !is_trial(sum)) report::add_launches(sum, parts[part]);
      for (const auto& [buffer, numbers] : kinds_of_parts[part]->allocations) {
        for (const uint64_t number : numbers) note_allocation(used[buffer], number);
      }
    }
  }
}

}  // namespace coalcheck::pipeline
