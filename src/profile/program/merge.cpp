#include "profile/program/merge.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "support/lists.h"

namespace coalcheck::profile {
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

void add_site(Journal::Site& sum, const Journal::Site& more) {
  sum.record.launches += more.record.launches;
  sum.record.started += more.record.started;
  sum.record.caveats |= more.record.caveats;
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

}  // namespace

Journal merge_journals(const std::vector<Journal>& journals) {
  Journal sum;
  std::map<std::tuple<std::string, inject::Shape, std::string>, size_t> sites;
  for (const Journal& journal : journals) {
    sum.header.launches_seen += journal.header.launches_seen;
    sum.header.full |= journal.header.full;
    sum.damaged |= journal.damaged;
    add_each_new(sum.devices, journal.devices);
    add_each_new(sum.problems, journal.problems);
    for (const Journal::Site& site : journal.sites) {
      const auto [found, is_new] =
          sites.try_emplace({site.symbol, site.record.shape, site.nvtx_range}, sum.sites.size());
      if (is_new) sum.sites.push_back({site.symbol, site.nvtx_range, {site.record.shape}});
      add_site(sum.sites[found->second], site);
    }
  }
  return sum;
}

}  // namespace coalcheck::profile
