#include "simulate/machine/findings.h"

#include <algorithm>
#include <set>

#include "model/names.h"
#include "simulate/machine/global_memory.h"
#include "support/lists.h"

namespace coalcheck::simulate {
namespace {

Access to_access(const Tally& tally, const Site& site, const Program& program, GlobalMemory& memory) {
  Access access{.source = program.places[site.place].source,
                .op = site.op,
                .width_bytes = site.width_bytes,
                .traffic = tally.traffic,
                .missing_data = memory.names_of(tally.address_sources),
                .samples = tally.samples(),
                .splits_sectors = 2 * tally.split_bytes > tally.traffic.excess_bytes()};
  access.traffic.requests += tally.empty_requests;
  if (tally.region == kUnknownRegion) return access;
  if (tally.region != kSharedWindow) {
    const Region& region = memory.region(tally.region);
    access.buffer = region.buffer.name;
    if (region.math_table) access.missing_data.clear();
    return access;
  }
  access.space = Space::shared;
  const Request& sample = access.samples.front();
  const auto after = program.shared_variables.upper_bound(sample.addresses[*EachLane{sample.active}]);
  if (after != program.shared_variables.begin()) access.buffer = std::prev(after)->second;
  return access;
}

// Leaves out the copies that unrolling made of an access that was reached.
std::vector<Omission> unreached_accesses(const Findings& findings, const Program& program) {
  std::set<std::pair<SourceLine, coalcheck::Op>> listed;
  std::vector<Omission> unreached;
  for (const bool reached : {true, false}) {
    for (size_t index = 0; index < program.sites.size(); ++index) {
      const Site& site = program.sites[index];
      const bool executed = !findings.tallies[index].empty() || findings.unjudged[site.place] != nullptr;
      if (executed != reached || !site.listed_if_unreached) continue;
      const Place& place = program.places[site.place];
      const SourceLine key = place.source.line != 0 ? place.source : SourceLine{"", place.ptx_line};
      if (listed.emplace(key, site.op).second && !reached) {
        unreached.push_back({place.source, std::string(name_of(site.op)), "No thread got there."});
      }
    }
  }
  return unreached;
}

}  // namespace

void Findings::merge(Findings&& other) {
  for (size_t site = 0; site < tallies.size(); ++site) {
    for (Tally& theirs : other.tallies[site]) {
      const auto ours = std::ranges::find(tallies[site], theirs.region, &Tally::region);
      if (ours != tallies[site].end()) {
        ours->merge(std::move(theirs));
      } else {
        tallies[site].push_back(std::move(theirs));
      }
    }
  }
  for (size_t place = 0; place < unjudged.size(); ++place) {
    if (unjudged[place] == nullptr) unjudged[place] = other.unjudged[place];
  }
  for (size_t region = 0; region < extents_bytes.size(); ++region) {
    extents_bytes[region] = std::max(extents_bytes[region], other.extents_bytes[region]);
  }
  branch_sources |= other.branch_sources;
  strayed |= other.strayed;
  printed |= other.printed;
}

void describe(const Findings& findings, const Program& program, GlobalMemory& memory, Result& result) {
  for (size_t site = 0; site < program.sites.size(); ++site) {
    std::map<uint32_t, const Tally*> by_region;
    for (const Tally& tally : findings.tallies[site]) by_region[tally.region] = &tally;
    for (const auto& [region, tally] : by_region) {
      if (tally->traffic.requests == 0) continue;
      result.accesses.push_back(to_access(*tally, program.sites[site], program, memory));
    }
  }
  for (size_t place = 0; place < program.places.size(); ++place) {
    if (findings.unjudged[place] == nullptr) continue;
    Omission omission{program.places[place].source, findings.unjudged[place]->what,
                      findings.unjudged[place]->reason};
    omission.source.column = 0;
    add_if_new(result.not_judged, omission);
  }
  result.branches_depend_on = memory.names_of(findings.branch_sources);
  if (!result.branches_depend_on.empty()) result.unreached = unreached_accesses(findings, program);
  if (findings.printed) {
    result.notes.emplace_back("The kernel calls printf. The CPU pass discards that output.");
  }
}

}  // namespace coalcheck::simulate
