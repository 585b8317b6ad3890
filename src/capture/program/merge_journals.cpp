#include "capture/program/merge_journals.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "support/lists.h"

namespace coalcheck::capture {
namespace {

using inject::Counts;
using inject::Journal;

void add_counts(Counts& sum, const Counts& more) {
  sum.launches += more.launches;
  sum.caveats |= more.caveats;
  std::map<std::pair<inject::Place, Space>, size_t> known;
  for (const auto& [place, access] : sum.accesses) known.try_emplace({place, access.space}, known.size());
  for (const auto& [place, access] : more.accesses) {
    const auto [found, is_new] = known.try_emplace({place, access.space}, sum.accesses.size());
    if (is_new) {
      sum.accesses.emplace_back(place, access);
    } else {
      sum.accesses[found->second].second.traffic += access.traffic;
    }
  }
  add_each_new(sum.not_judged, more.not_judged);
}

void add_group(Journal::Group& sum, const Journal::Group& more) {
  sum.record.launches += more.record.launches;
  sum.record.started += more.record.started;
  sum.record.caveats |= more.record.caveats;
  sum.times_ns.insert(sum.times_ns.end(), more.times_ns.begin(), more.times_ns.end());
  for (const Journal::Variant& variant : more.variants) {
    if (variant.counts.launches == 0) continue;  // The process ended while it booked the first.
    const auto like = std::ranges::find(sum.variants, variant.signature, &Journal::Variant::signature);
    if (like == sum.variants.end()) {
      sum.variants.push_back(variant);
    } else {
      add_counts(like->counts, variant.counts);
    }
  }
}

// A launch whose operator was missed belongs with the like ones whose operator is known, if there are any.
// One line may call an operator on several layouts, so each variant looks for its own.
void fold_missed_operators(std::vector<Journal::Group>& groups) {
  const auto is_missed = [](const Journal::Group& group) {
    return (group.record.caveats & inject::kOperatorMissed) != 0;
  };
  for (Journal::Group& missed : groups) {
    if (!is_missed(missed)) continue;
    const auto home_of = [&](const Journal::Variant* variant) {
      return std::ranges::find_if(groups, [&](const Journal::Group& known) {
        return !is_missed(known) && known.record.shape == missed.record.shape &&
               known.symbol == missed.symbol && known.nvtx_range == missed.nvtx_range &&
               (variant == nullptr ||
                std::ranges::count(known.variants, variant->signature, &Journal::Variant::signature) != 0);
      });
    };
    auto last_home = home_of(nullptr);
    for (Journal::Variant& variant : std::exchange(missed.variants, {})) {
      const auto home = home_of(&variant);
      if (home == groups.end()) {
        missed.variants.push_back(std::move(variant));
        continue;
      }
      const uint64_t launches = std::min(variant.counts.launches, missed.record.launches);
      missed.record.launches -= launches;
      missed.record.started -= std::min(launches, missed.record.started);
      add_group(*home,
                {.record = {.launches = launches, .started = launches}, .variants = {std::move(variant)}});
      last_home = home;
    }
    if (!missed.variants.empty() || last_home == groups.end()) continue;
    missed.record.caveats &= inject::kMissed;
    add_group(*last_home, missed);  // Its launches that weren't counted.
    missed = {};
  }
  std::erase_if(groups, [](const Journal::Group& group) { return group.symbol.empty(); });
}

// XLA's autotuner guards its buffers with a kernel of its own. It works on threads that aren't Python's, and
// a program's functions run on those that are.
void mark_trials_of_xla(std::vector<Journal::Group>& groups) {
  const auto has_frames = [](const Journal::Group& group) {
    return group.caller && !group.caller->call.frames.empty();
  };
  const auto is_guard = [](const Journal::Group& group) {
    return group.symbol.find("RedzoneAllocator") != std::string::npos;
  };
  if (std::ranges::none_of(groups, is_guard) || std::ranges::none_of(groups, has_frames)) return;
  for (Journal::Group& group : groups) {
    if (group.caller && !has_frames(group)) group.caller->call.is_tuning = true;
  }
}

}  // namespace

Journal merge_journals(const std::vector<Journal>& journals) {
  Journal sum;
  std::map<std::tuple<std::string, inject::Shape, std::string, std::optional<pytorch::Caller>>, size_t>
      groups;
  const auto busiest =
      std::ranges::max_element(journals, {}, [](const Journal& each) { return each.moments.size(); });
  for (const Journal& journal : journals) {
    const bool is_busiest = &journal == &*busiest;
    if (is_busiest) {
      std::tie(sum.moments, sum.invocations, sum.calls, sum.interpreter) =
          std::tie(journal.moments, journal.invocations, journal.calls, journal.interpreter);
    }
    sum.header.launches_seen += journal.header.launches_seen;
    sum.header.launches_spared += journal.header.launches_spared;
    sum.header.launches_budgeted += journal.header.launches_budgeted;
    sum.header.full |= journal.header.full;
    sum.damaged |= journal.damaged;
    add_each_new(sum.devices, journal.devices);
    add_each_new(sum.problems, journal.problems);
    for (const Journal::Group& group : journal.groups) {
      const auto [found, is_new] = groups.try_emplace(
          {group.symbol, group.record.shape, group.nvtx_range, group.caller}, sum.groups.size());
      if (is_new) {
        sum.groups.push_back({.symbol = group.symbol,
                              .nvtx_range = group.nvtx_range,
                              .record = {.shape = group.record.shape,
                                         .resources = group.record.resources,
                                         .one_block_in = group.record.one_block_in},
                              .caller = group.caller});
      }
      add_group(sum.groups[found->second], group);
      if (is_busiest) sum.groups[found->second].id = group.id;
    }
  }
  fold_missed_operators(sum.groups);
  mark_trials_of_xla(sum.groups);
  return sum;
}

}  // namespace coalcheck::capture
