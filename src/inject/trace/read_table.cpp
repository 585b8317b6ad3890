#include "inject/trace/read_table.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "support/lists.h"

namespace coalcheck::inject {
namespace {

namespace trace = gpu::trace;
using Samples = std::span<const trace::Sample*>;

constexpr uint64_t kOriginBytes = 256;

// By instruction, and then by role.
std::vector<const trace::Sample*> sorted_samples(const trace::Table& table) {
  std::vector<const trace::Sample*> samples;
  for (const auto& sample : std::span(table.samples, std::min(table.samples_taken, table.sample_capacity))) {
    samples.push_back(&sample);
  }
  std::ranges::sort(samples, {},
                    [](const trace::Sample* each) { return std::pair(each->entry, each->role); });
  return samples;
}

uint64_t start_of(const trace::Sample* sample) { return sample->addresses[*EachLane{sample->active}]; }
uint64_t start_in_sector(const trace::Sample* sample) { return start_of(sample) % kSectorBytes; }

// The worst, one family, the outliers, and whichever others start at a new offset within a sector.
std::vector<const trace::Sample*> choose(Samples samples) {
  const uint32_t family = samples.front()->role == trace::kWarpGroup ? 0 : 1;
  const auto in_family = [&](const trace::Sample* each) { return each->role / trace::kFamilySize == family; };
  const trace::Sample* worst = *std::ranges::max_element(samples, {}, [&](const trace::Sample* each) {
    return std::pair(each->excess_sectors, in_family(each));
  });
  std::vector chosen{worst};
  for (const trace::Sample* sample : samples) {
    const bool adds = in_family(sample) || sample->role == trace::kOutlier ||
                      std::ranges::count(chosen, start_in_sector(sample), start_in_sector) == 0;
    if (sample != worst && adds) chosen.push_back(sample);
  }
  return chosen;
}

bool lies_in(const trace::Sample& sample, const Allocation& allocation) {
  for (const uint32_t lane : EachLane{sample.active}) {
    if (!allocation.holds(sample.addresses[lane])) return false;
  }
  return true;
}

Request to_request(const trace::Sample& sample, uint64_t origin) {
  Request request{{sample.block[0], sample.block[1], sample.block[2]}, sample.warp, 0, sample.active};
  if (sample.role == trace::kOutlier) {
    request.visit = Request::kUnknownVisit;
  } else if (sample.role % trace::kFamilySize == trace::kSecondVisit) {
    request.visit = 1;
  }
  for (const uint32_t lane : EachLane{sample.active}) {
    request.addresses[lane] = sample.addresses[lane] - origin;
  }
  return request;
}

void add_samples(Samples samples, uint64_t first_address, const Allocations& allocations,
                 MeasuredAccess& access) {
  const std::vector chosen = samples.empty() ? std::vector<const trace::Sample*>{} : choose(samples);
  const trace::Sample* worst = chosen.empty() ? nullptr : chosen.front();
  std::optional<Allocation> buffer = allocations.find(worst != nullptr ? start_of(worst) : first_address);
  access.pinned_host = buffer && buffer->kind == Allocation::Kind::pinned_host;
  if (buffer && worst != nullptr && !lies_in(*worst, *buffer)) buffer.reset();
  if (buffer) {
    access.buffer = buffer->name();
    access.buffer_start = buffer->start % kOriginBytes;
    access.buffer_bytes = buffer->size_bytes;
  }
  for (const trace::Sample* sample : chosen) {
    if (buffer && !lies_in(*sample, *buffer)) continue;
    add_if_new(access.samples, to_request(*sample, buffer ? buffer->start / kOriginBytes * kOriginBytes : 0));
  }
}

void add_shared_samples(Samples samples, MeasuredAccess& access) {
  if (samples.empty()) return;
  for (const trace::Sample* sample : choose(samples)) add_if_new(access.samples, to_request(*sample, 0));
}

MeasuredAccess to_access(const trace::Entry& entry, const trace::Tally& tally) {
  const uint64_t ideal = tally.requests * entry.width_bytes - tally.spared_sectors;
  const uint64_t cost = ideal + tally.excess_sectors;
  const bool shared = (entry.pc & trace::kInShared) != 0;
  const uint32_t kind = entry.flags & (trace::kReads | trace::kWrites);
  return {.op = kind == trace::kReads    ? Op::load
                : kind == trace::kWrites ? Op::store
                                         : Op::atomic,
          .space = shared ? Space::shared : Space::global,
          .width_bytes = entry.width_bytes,
          .form = (entry.flags & trace::kMatrix) != 0   ? Form::matrix
                  : (entry.flags & trace::kCopies) != 0 ? Form::async_copy
                                                        : Form::plain,
          .traffic = shared
                         ? Traffic{.requests = tally.requests, .wavefronts = cost, .ideal_wavefronts = ideal}
                         : Traffic::of_sectors(tally.requests, cost, ideal)};
}

void correct_for_bypass(const std::map<Place, Traffic>& bypassing, Counts& counts) {
  for (auto& [place, access] : counts.accesses) {
    const auto moved = bypassing.find(place);
    if (moved == bypassing.end() || access.space != Space::global) continue;
    access.form = Form::bypassing_copy;
    access.splits_sectors = 2 * access.traffic.excess_bytes() < moved->second.excess_bytes();
    access.traffic = moved->second;
  }
}

const trace::Entry* entries_of(const trace::Table& table) {
  return reinterpret_cast<const trace::Entry*>(&table + 1);
}

std::span<const trace::Tally> tallies_of(const trace::Table& table) {
  return {reinterpret_cast<const trace::Tally*>(entries_of(table) + table.capacity), table.capacity};
}

}  // namespace

uint64_t requests_in(const trace::Table& table) {
  uint64_t requests = 0;
  for (const trace::Tally& tally : tallies_of(table)) requests += tally.requests;
  return requests;
}

void extrapolate(Counts& counts, const trace::Table& table, const Dim3& grid) {
  const double factor = static_cast<double>(grid.volume()) / static_cast<double>(table.last_block + 1);
  for (auto& [place, access] : counts.accesses) access.traffic = access.traffic.times(std::max(factor, 1.0));
  counts.caveats |= kCutShort;
}

Counts read_table(const trace::Table& table, const Allocations& allocations,
                  const std::function<Place(uint64_t pc)>& locate,
                  const std::function<bool(const Place&)>& bypasses_l1) {
  const trace::Entry* entries = entries_of(table);
  const std::span tallies = tallies_of(table);
  std::vector<const trace::Sample*> samples = sorted_samples(table);
  auto next = samples.begin();
  Counts counts;
  if (table.overflowed != 0) counts.caveats |= kTableFull;
  if (table.samples_dropped != 0) counts.caveats |= kSamplesDropped;
  std::map<Place, Traffic> bypassing;
  for (uint32_t index = 0; index < table.capacity; ++index) {
    if (entries[index].pc == 0) continue;
    MeasuredAccess access = to_access(entries[index], tallies[index]);
    const auto end =
        std::find_if(next, samples.end(), [&](const auto* each) { return each->entry != index; });
    const Samples own(std::exchange(next, end), end);
    Place place = locate(entries[index].pc & trace::kPcBits);
    if ((entries[index].pc & trace::kIfBypassing) != 0) {
      if (bypasses_l1(place)) bypassing[place] = access.traffic;
      continue;
    }
    access.space == Space::shared ? add_shared_samples(own, access)
                                  : add_samples(own, tallies[index].first_address, allocations, access);
    counts.accesses.emplace_back(std::move(place), std::move(access));
  }
  correct_for_bypass(bypassing, counts);
  return counts;
}

}  // namespace coalcheck::inject
