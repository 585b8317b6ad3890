#include "timing/demand.h"

#include <algorithm>
#include <cmath>

#include "timing/atomics.h"
#include "timing/line_map.h"
#include "timing/occupancy.h"
#include "timing/sm_caches.h"

namespace coalcheck::timing {
namespace {

// Constant and shared memory cost the same in any order.
void add_uncached(const RecordedRequest& request, const Stream& stream, const Speeds& speeds,
                  Demand& demand) {
  if (stream.space == MemorySpace::constant) {
    // One address for all lanes is an operand of the instruction that uses it.
    demand.constant_reads += request.wavefronts > 1 ? request.wavefronts * stream.weight() : 0;
    return;
  }
  if (stream.op != Op::atomic) {
    demand.l1_ns += request.wavefronts * stream.weight() / speeds.l1_wavefronts_per_ns;
  }
}

// A table that fits in L1 is fetched once by each SM, not once for every few blocks as in the recording.
// Returns, by array, the share of the recording's misses that the launch has.
std::vector<double> add_l2_reads(const Recording& recording, const GpuModel& gpu, uint32_t l1_bytes,
                                 const std::vector<ArrayUse>& uses, Demand& demand) {
  std::vector<double> shares(uses.size(), 1);
  for (const Stream& stream : recording.streams) shares[stream.array] *= stream.bypasses_l1 ? 0 : 1;
  for (size_t index = 0; index < uses.size(); ++index) {
    const Array& array = recording.arrays[index];
    const double span_bytes = array.span_bytes() * recording.filling.growth_of(array);
    const bool stays =
        shares[index] != 0 && array.space == MemorySpace::global && span_bytes < l1_bytes / 2.0;
    const double most_sectors = (span_bytes / kSectorBytes + 1) * gpu.sms / recording.filling.times;
    shares[index] = stays ? std::min(1.0, most_sectors / uses[index].l2_read_sectors) : 1;
    demand.l2_read_requests += uses[index].l2_read_requests * shares[index];
    demand.l2_read_sectors += uses[index].l2_read_sectors * shares[index];
    demand.l2_common_sectors += uses[index].l2_common_sectors * shares[index];
  }
  // The port takes a request a cycle, and delivers two sectors.
  demand.port_ns +=
      std::max(demand.l2_read_requests, demand.l2_read_sectors / 2) / gpu.speeds.l1_wavefronts_per_ns;
  return shares;
}

// Samples don't tell which loads wait for which. But a GPU counts each instruction of the machine code, and a
// warp that executes a load again has gone round a loop, which waits for it each time.
void add_waits_from_counts(const Recording& recording, const Speeds& speeds,
                           const std::vector<Played>& requests, Demand& demand) {
  std::vector<double> asked_bytes(recording.arrays.size(), 1);
  for (const Played& played : requests) {
    const Stream& stream = recording.streams[played.request->stream];
    if (stream.op != Op::load) continue;
    for (const LineTouch& touch : LineTouches(*played.request, stream.width_bytes)) {
      asked_bytes[stream.array] +=
          std::popcount(with_partners(touched_sectors(touch.bytes))) * kSectorBytes * stream.weight();
    }
  }
  Demand::Stall& longest =
      demand.stalls.emplace_back(Demand::Stall{1, speeds.dram_latency_ns, speeds.dram_latency_ns});
  for (const Stream& stream : recording.streams) {
    if (!stream.uses_caches() || stream.op != Op::load || stream.asynchronous) continue;
    const double rounds = stream.requests / recording.block_count / recording.needs.warps();
    const double missed = std::min(1.0, demand.dram[stream.array].read_bytes / asked_bytes[stream.array]);
    const double far_ns = missed * (speeds.dram_latency_ns - speeds.l1_latency_ns);
    const Demand::Stall stall{rounds, speeds.l1_latency_ns + far_ns, far_ns};
    if (stall.times * stall.latency_ns > longest.times * longest.latency_ns) longest = stall;
  }
}

// A wait takes as long as its slowest load. Loads that are awaited together often miss together too, so the
// chances are worked out for each pass of each warp.
void add_waits(const Recording& recording, const Speeds& speeds, const std::vector<Played>& requests,
               const std::vector<ArrayUse>& uses, const std::vector<double>& miss_shares, Demand& demand) {
  std::vector<std::vector<const Played*>> by_stream(recording.streams.size());
  for (const Played& played : requests) by_stream[played.request->stream].push_back(&played);
  for (const Wait& wait : recording.waits) {
    struct Misses {
      double of_l1 = 0;
      double of_l2 = 0;
    };
    LineMap<Misses> passes;  // By warp and number.
    double times = 0;
    double most_requests = 0;
    double copying_ns = 0;
    for (const Wait::Load& load : wait.loads) {
      const Stream& stream = recording.streams[load.stream];
      times = std::max(times, load.waits_per_request * stream.requests);
      most_requests = std::max(most_requests, load.requests);
      const ArrayUse& use = uses[stream.array];
      const double share = stream.op == Op::atomic ? 1 : miss_shares[stream.array];
      const double asked_sectors =
          std::max(use.l2_read_sectors * miss_shares[stream.array] + use.l2_updated_sectors, 1.0);
      const double from_dram =
          std::min(1.0, demand.dram[stream.array].read_bytes / kSectorBytes / asked_sectors);
      // Where L2 can keep an array, its misses come early and together.
      const bool stays = recording.arrays[stream.array].span_bytes() < speeds.l2_kept_bytes;
      const auto in_pass = static_cast<uint32_t>(std::max(1.0, std::round(load.requests)));
      for (const Played* played : by_stream[load.stream]) {
        Misses& misses =
            passes.at(played->block * kWarpSize + played->request->warp, played->request->visit / in_pass);
        if (played->missed_lines == 0) continue;
        misses.of_l1 += share;
        misses.of_l2 += share * from_dram * (stays ? 1 : played->missed_lines);
      }
      // The port delivers two sectors a cycle.
      const double cycles = load.requests * kWarpSize * stream.width_bytes / (2 * kSectorBytes);
      if (stream.bulk) {
        copying_ns = std::max(copying_ns, speeds.bulk_latency_ns) + cycles / speeds.l1_wavefronts_per_ns;
      }
    }
    Demand::Stall& stall = demand.stalls.emplace_back();
    // A load that is guarded may be left out of most passes.
    const double weight = std::min(most_requests, 1.0) / static_cast<double>(passes.entries().size());
    for (const auto& [warp, number, misses] : passes.entries()) {
      stall.far_ns += weight * (std::min(misses.of_l1, 1.0) * (speeds.l2_latency_ns - speeds.l1_latency_ns) +
                                std::min({misses.of_l2, misses.of_l1, 1.0}) *
                                    (speeds.dram_latency_ns - speeds.l2_latency_ns));
      if (misses.of_l2 > 1) {
        stall.spread_ns += weight * std::log(misses.of_l2) * speeds.dram_latency_spread_ns;
      }
    }
    stall.times = times / wait.depth / recording.block_count / recording.needs.warps();
    stall.latency_ns = speeds.l1_latency_ns + stall.far_ns + copying_ns;
    stall.covered_ns = wait.covered_ns;
  }
}

void add_atomics(const Recording& recording, const GpuModel& gpu, Demand& demand) {
  for (const Contention& contention : contention_of(recording, gpu)) {
    demand.queued_atomics_ns = std::max(demand.queued_atomics_ns, contention.queued_ns);
    demand.l1_ns += contention.shared_ns;
    demand.chain_ns += contention.retrying_ns / recording.block_count / recording.needs.warps();
    demand.is_racing |= contention.is_racing;
  }
}

}  // namespace

Demand demand_of(const Recording& recording, const GpuModel& gpu) {
  const Speeds& speeds = gpu.speeds;
  const Occupancy room = occupancy(recording.needs, gpu);
  const Filling& filling = recording.filling;
  Demand demand{.filling = filling,
                .blocks = recording.block_count,
                .longest_block = recording.longest_block,
                .resident_blocks = room.blocks,
                .block_warps = recording.needs.warps(),
                .arithmetic = recording.arithmetic,
                .chain_ns = recording.chain_ns * recording.block_length,
                .has_barriers = recording.has_barriers,
                .products = recording.products};
  for (const Array& array : recording.arrays) {
    demand.dram.emplace_back().add(array.dram, filling.growth_of(array) / filling.times);
  }
  const Spills& spills = recording.spills;
  demand.l1_ns = (recording.added_wavefronts + recording.arithmetic.shuffles + spills.loads + spills.stores) /
                 speeds.l1_wavefronts_per_ns;
  demand.l2_writing_ns =
      spills.stores * (speeds.l2_write_request_ns + kSectorsPerLine * speeds.l2_write_sector_ns);

  const double blocks = recording.block_count * filling.times;
  const double sharing_sm = std::min<double>(room.blocks, std::ceil(blocks / gpu.sms));
  const double wave_blocks = 1.0 * room.blocks * gpu.sms;
  // Data that fits in L2 stays there whoever shares it. Then only local memory feels the other blocks.
  const bool fits = recording.used_bytes() < speeds.l2_kept_bytes / 2;
  const double sharing_l2 = fits ? wave_blocks : std::min(wave_blocks, blocks);
  std::vector<ArrayUse> uses(recording.arrays.size());
  std::vector<Played> requests;
  const auto play_together = [&](const auto& is_member) {
    const size_t first = requests.size();
    double members = 0;
    for (uint32_t block = 0; block < recording.blocks.size(); ++block) {
      if (!is_member(block)) continue;
      ++members;
      for (const RecordedRequest& request : recording.blocks[block].requests) {
        const Stream& stream = recording.streams[request.stream];
        stream.uses_caches() ? requests.push_back({&request, block})
                             : add_uncached(request, stream, speeds, demand);
      }
    }
    const CacheRoom share{members / std::max(members, sharing_sm) * room.l1_bytes / kLineBytes,
                          members / sharing_l2 * speeds.l2_kept_bytes / kLineBytes};
    play_through_caches(std::span(requests).subspan(first), share, recording, speeds, demand, uses);
  };
  play_together([&](uint32_t block) { return recording.blocks[block].resident; });
  for (uint32_t alone = 0; alone < recording.blocks.size(); ++alone) {
    if (!recording.blocks[alone].resident) play_together([&](uint32_t block) { return block == alone; });
  }

  add_waits(recording, speeds, requests, uses, add_l2_reads(recording, gpu, room.l1_bytes, uses, demand),
            demand);
  if (recording.chain_ns == 0) add_waits_from_counts(recording, speeds, requests, demand);
  add_atomics(recording, gpu, demand);
  for (size_t index = 0; index < uses.size(); ++index) {
    const Array& array = recording.arrays[index];
    const double overwrites = uses[index].l2_overwritten_sectors * kSectorBytes / (array.span_bytes() + 1);
    if (array.space == MemorySpace::global && overwrites > gpu.sms) {
      demand.overwriting_ns += uses[index].l2_overwritten_sectors * speeds.l2_write_sector_ns;
    }
  }
  return demand;
}

}  // namespace coalcheck::timing
