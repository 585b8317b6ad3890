#include "report/ranking.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "support/lists.h"
#include "types/access_id.h"

namespace coalcheck::report {
namespace {

// Two findings can hide each other: mending either leaves the launch waiting for the other. The gains then
// fail to explain the slowdown.
bool gains_add_up(const Result& result) {
  double explained = kNotableGain;
  for (const Finding& finding : result.findings) {
    if (finding.gain >= kNotableGain) explained *= *finding.gain;
  }
  return !result.estimate || result.estimate->slowdown < explained;
}

bool is_harmless(const Entry& entry, bool add_up) {
  if (entry.finding->step_saved_ns) return *entry.finding->step_saved_ns == 0;
  if (entry.is_call() && entry.gain_source() == GainSource::measured) return false;
  // The estimate doesn't know how slow the host's memory is.
  const bool on_host = std::ranges::any_of(entry.accesses(), &Access::pinned_host);
  if (!entry.gain() || *entry.gain() >= kNotableGain || on_host) return false;
  return add_up || entry.finding->remedies.empty();
}

void add_entries(const Result& result, std::vector<Entry>& entries) {
  const bool add_up = gains_add_up(result);
  std::vector<bool> covered(result.accesses.size());
  for (const Finding& finding : result.findings) {
    Entry entry{&result, &finding,
                finding.accesses.empty() ? nullptr : &result.accesses.at(finding.accesses[0])};
    for (const uint32_t row : finding.accesses) {
      covered[row] = true;
      if (result.accesses[row].space == entry.space()) {
        entry.excess += excess_of(result, result.accesses[row]);
      }
    }
    entry.harmless = is_harmless(entry, add_up);
    entry.saved_ns = finding.step_saved_ns.value_or(saved_ns(result, finding.gain.value_or(1)));
    entry.lost_ns =
        result.estimate && !finding.step_saved_ns ? saved_ns(result, result.estimate->slowdown) : 0;
    entry.launches = launches_of(result);
    entries.push_back(entry);
  }
  if (result.library_kernel) return;  // Its call's finding speaks for it.
  for (size_t row = 0; row < result.accesses.size(); ++row) {
    const Access& access = result.accesses[row];
    if (!is_flagged(access) || (covered[row] && access.verdict != Verdict::depends_on_data)) continue;
    entries.push_back({.result = &result,
                       .access = &access,
                       .excess = excess_of(result, access),
                       .launches = launches_of(result)});
  }
}

void sort(std::vector<Entry>& entries) {
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    const double weight = in_program(*entry.result) ? entry.saved_ns : entry.gain().value_or(0);
    return std::tuple(entry.accepted().has_value(), entry.harmless, !entry.gain(), -weight, entry.space(),
                      -entry.excess);
  });
}

auto likeness(const Entry& entry) {
  using Likeness = std::tuple<std::string_view, AccessId, std::optional<Cause>, bool>;
  if (entry.is_call()) {
    const std::vector<Remedy>& remedies = entry.finding->remedies;
    return Likeness(remedies.empty() ? entry.result->name : remedies.front().text, {{entry.source()}},
                    entry.finding->cause, entry.accepted().has_value());
  }
  AccessId id =
      entry.access != nullptr ? id_of(*entry.access) : AccessId{{entry.source()}, {}, entry.finding->buffer};
  id.width_bytes = 0;                                // A sweep may vary the type.
  if (in_program(*entry.result)) id.buffer.clear();  // A program gives one kernel many allocations.
  const std::optional<Cause> cause = entry.finding != nullptr ? entry.finding->cause : entry.access->cause;
  return Likeness(entry.result->name, std::move(id), cause, entry.lacks_data());
}

}  // namespace

bool is_flagged(const Access& access) {
  return access.verdict == Verdict::uncoalesced || access.verdict == Verdict::depends_on_data ||
         access.verdict == Verdict::bank_conflict;
}

double excess_of(const Result& result, const Access& access) {
  if (access.verdict == Verdict::depends_on_data) return 0;
  const Traffic& traffic = access.traffic;
  const uint64_t counted =
      access.space == Space::global ? traffic.excess_bytes() : traffic.excess_wavefronts();
  return static_cast<double>(counted) * result.coverage.scale();
}

std::vector<const Access*> Entry::accesses() const {
  if (finding == nullptr) return {access};
  return transformed(finding->accesses, [&](uint32_t row) { return &result->accesses.at(row); });
}

Traffic Entry::traffic() const {
  Traffic sum;
  for (const Access* row : accesses()) {
    if (row->space == space()) sum += row->traffic;
  }
  return sum;
}

std::vector<Entry> rank_each(std::span<const Result> results) {
  std::vector<Entry> entries;
  for (const Result& result : results) add_entries(result, entries);
  sort(entries);
  return entries;
}

std::vector<Entry> rank(std::span<const Result> results) {
  std::map<decltype(likeness(Entry{})), size_t> places;
  std::vector<Entry> sums;
  for (const Entry& entry : rank_each(results)) {
    const auto [place, is_new] = places.emplace(likeness(entry), sums.size());
    if (is_new) {
      sums.push_back(entry);
      continue;
    }
    Entry& sum = sums[place->second];
    sum.saved_ns += entry.saved_ns;
    sum.excess += entry.excess;
    if (entry.result == sum.result) continue;
    sum.lost_ns += entry.lost_ns;
    sum.launches += entry.launches;
    ++sum.results;
  }
  sort(sums);
  return sums;
}

double saved_by_all(std::span<const Entry> entries) {
  struct Sum {
    double saved_ns = 0;
    double most_ns = 0;
  };
  std::map<const Result*, Sum> by_result;
  for (const Entry& entry : entries) {
    Sum& sum = by_result[entry.result];
    sum.saved_ns += entry.saved_ns;
    sum.most_ns = std::max({sum.most_ns, entry.saved_ns, entry.lost_ns});
  }
  double all_ns = 0;
  for (const auto& [result, sum] : by_result) all_ns += std::min(sum.saved_ns, sum.most_ns);
  return all_ns;
}

}  // namespace coalcheck::report
