#include "timing/demand.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "timing/atomics.h"
#include "timing/line_map.h"
#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

// Stores that a warp makes back to back merge on their way to L2 while they stay within this many lines. On
// an H200, the fields of 12 B and 16 B structs were written as fast as vectors, and those of 28 B ones were
// not.
constexpr size_t kMergingLines = 4;

// A cache line that the SM has used. Both caches evict first in, first out.
struct SmLine {
  double l1_arrival = -1;
  double l2_arrival = -1;
  uint8_t in_l1 = 0;  // These three are masks of sectors.
  uint8_t in_l2 = 0;
  uint8_t ever_in_l2 = 0;
};

struct Played {
  const RecordedRequest* request;
  uint32_t block;  // Among the recording's.
  uint32_t missed_sectors = 0;
};

std::tuple<uint32_t, uint32_t, uint32_t> turn_of(const Played& played) {
  return {played.request->round, played.block, played.request->warp};
}

// Sums for one array, over the whole launch.
struct ArrayUse {
  double l2_read_requests = 0;
  double l2_read_sectors = 0;
};

// The caches as a few co-resident blocks see them: L1, and their share of L2. Modelling L2 here catches lines
// that are evicted between two uses by one block, which timing/dram.h treats as a single use.
class SmCaches {
 public:
  SmCaches(const Recording& recording, const Speeds& speeds, double l1_lines, double l2_lines, Demand& demand,
           std::vector<ArrayUse>& uses)
      : recording_(recording),
        speeds_(speeds),
        l1_lines_(l1_lines),
        l2_lines_(l2_lines),
        demand_(demand),
        uses_(uses) {}

  void play(std::span<Played> requests) {
    // Warps take turns: each makes the requests of one round, and waits while the others make theirs.
    std::ranges::stable_sort(requests, {}, turn_of);
    const Played* previous = nullptr;
    for (Played& played : requests) {
      if (previous != nullptr && turn_of(*previous) != turn_of(played)) flush_stores();
      play(played);
      previous = &played;
    }
    flush_stores();
    // The next block writes the same local memory, so it reaches DRAM only if L2 can't keep it that long.
    const double evicted = std::max(0.0, 1 - l2_lines_ / std::max(l2_arrivals_, 1.0));
    for (const auto& [array, bytes] : local_written_bytes_) {
      demand_.dram[array].written_bytes += bytes * evicted;
    }
  }

 private:
  void play(Played& played) {
    const RecordedRequest& request = *played.request;
    const Stream& stream = recording_.streams[request.stream];
    // Requests that weren't kept pushed lines out at the same rate as the others.
    const double skipped = request.skipped / std::max(requests_, 1.0);
    l1_arrivals_ += l1_arrivals_ * skipped;
    l2_arrivals_ += l2_arrivals_ * skipped;
    requests_ += request.skipped + 1;

    const LineTouches touches(request, stream.width_bytes);
    for (const LineTouch& touch : touches) {
      if (stream.op == Op::load) {
        played.missed_sectors += read(stream, touch);
      } else if (stream.op == Op::store && touches.size() <= kMergingLines) {
        hold_store(stream, touch);
      } else {
        write(stream, touch);
      }
    }
    if (stream.op == Op::atomic) played.missed_sectors = touches.size();
    // What arrives from L2 takes a pass through the banks too.
    const double wavefronts =
        request.wavefronts + static_cast<double>(played.missed_sectors) / kSectorsPerLine;
    const double time_ns =
        std::max({wavefronts / speeds_.l1_wavefronts_per_ns, touches.size() / speeds_.l1_lines_per_ns,
                  1 / speeds_.l1_requests_per_ns});
    demand_.l1_ns += stream.weight() * time_ns;
    if (stream.op == Op::load) demand_.l1_loading_ns += stream.weight() * time_ns;
  }

  void hold_store(const Stream& stream, const LineTouch& touch) {
    for (auto& [first_stream, held] : held_stores_) {
      if (first_stream->array != stream.array || held.line != touch.line) continue;
      held.bytes |= touch.bytes;
      return;
    }
    if (held_stores_.size() == kMergingLines) flush_stores();
    held_stores_.emplace_back(&stream, touch);
  }

  void flush_stores() {
    for (const auto& [stream, touch] : held_stores_) write(*stream, touch);
    held_stores_.clear();
  }

  void keep_in_l1(SmLine& line, uint32_t sectors) {
    if (line.l1_arrival < 0 || l1_arrivals_ - line.l1_arrival >= l1_lines_) {
      line.l1_arrival = ++l1_arrivals_;
      line.in_l1 = 0;
    }
    line.in_l1 |= sectors;
  }

  // Returns those of the sectors that L2 once had, and has lost.
  uint32_t keep_in_l2(const Stream& stream, SmLine& line, uint32_t sectors) {
    if (line.l2_arrival < 0 || l2_arrivals_ - line.l2_arrival >= l2_lines_) {
      line.l2_arrival = ++l2_arrivals_;
      line.in_l2 = 0;
    }
    const uint32_t lost = sectors & line.ever_in_l2 & ~line.in_l2;
    line.in_l2 |= sectors;
    line.ever_in_l2 |= sectors;
    const Array& array = recording_.arrays[stream.array];
    const bool always_kept =
        stream.space == MemorySpace::global &&
        array.span_bytes() * recording_.filling.growth_of(array) < speeds_.l2_kept_bytes / 2;
    return always_kept ? 0 : lost;
  }

  // Returns how many sectors L1 lacks.
  uint32_t read(const Stream& stream, const LineTouch& touch) {
    SmLine& line = lines_.at(stream.array, touch.line);
    uint32_t missing = touched_sectors(touch.bytes);
    if (!stream.bypasses_l1) {
      keep_in_l1(line, 0);
      missing &= ~line.in_l1;
      line.in_l1 |= missing;
    }
    if (missing == 0) return 0;
    uses_[stream.array].l2_read_requests += stream.weight();
    uses_[stream.array].l2_read_sectors += std::popcount(missing) * stream.weight();
    if (const uint32_t lost = keep_in_l2(stream, line, with_partners(missing))) {
      demand_.dram[stream.array].add({1.0 * std::popcount(lost) * kSectorBytes, 0, 0.5}, stream.weight());
    }
    return std::popcount(missing);
  }

  // L1 writes through, so every store goes to L2.
  void write(const Stream& stream, const LineTouch& touch) {
    SmLine& line = lines_.at(stream.array, touch.line);
    const uint32_t sectors = touched_sectors(touch.bytes);
    const uint32_t full = stream.op == Op::store ? full_sectors(touch.bytes) : 0;
    const double weight = stream.weight();
    const double count = std::popcount(sectors);
    demand_.l2_write_requests += weight;
    demand_.l2_full_sectors += std::popcount(full) * weight;
    demand_.l2_partial_sectors += std::popcount(sectors & ~full) * weight;
    // The port takes a sector a cycle, and two cycles at least.
    demand_.port_ns += std::max(2.0, count) * weight / speeds_.l1_wavefronts_per_ns;
    const double lost = std::popcount(keep_in_l2(stream, line, sectors));
    if (stream.space == MemorySpace::local) {
      keep_in_l1(line, sectors);
      local_written_bytes_[stream.array] += count * kSectorBytes * weight;
    } else if (lost != 0) {
      const double filled = full == sectors ? 0 : 1;
      demand_.dram[stream.array].add({filled * lost * kDramReadBytes, lost * kSectorBytes, filled / 2, 0.5},
                                     weight);
    }
  }

  const Recording& recording_;
  const Speeds& speeds_;
  const double l1_lines_;
  const double l2_lines_;
  Demand& demand_;
  std::vector<ArrayUse>& uses_;
  LineMap<SmLine> lines_;
  std::vector<std::pair<const Stream*, LineTouch>> held_stores_;
  double l1_arrivals_ = 0;
  double l2_arrivals_ = 0;
  double requests_ = 0;
  std::map<uint32_t, double> local_written_bytes_;  // By array.
};

// Constant and shared memory cost the same in any order.
void add_uncached(const RecordedRequest& request, const Stream& stream, const Speeds& speeds,
                  Demand& demand) {
  if (stream.space == MemorySpace::constant) {
    // One address for all lanes is an operand of the instruction that uses it.
    demand.constant_reads += request.wavefronts > 1 ? request.wavefronts * stream.weight() : 0;
    return;
  }
  const double passes = stream.op == Op::atomic && stream.on_floats ? kPassesOfSharedFloatUpdate : 1;
  demand.l1_ns += request.wavefronts * passes * stream.weight() / speeds.l1_wavefronts_per_ns;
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
  }
  demand.port_ns += demand.l2_read_requests / gpu.speeds.l1_wavefronts_per_ns;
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
  demand.block_wait_ns = demand.block_far_wait_ns = speeds.dram_latency_ns;
  for (const Stream& stream : recording.streams) {
    if (!stream.uses_caches() || stream.op != Op::load || stream.asynchronous) continue;
    const double rounds = stream.requests / recording.block_count / recording.needs.warps();
    const double missed = std::min(1.0, demand.dram[stream.array].read_bytes / asked_bytes[stream.array]);
    const double far_ns = rounds * missed * (speeds.dram_latency_ns - speeds.l1_latency_ns);
    if (rounds * speeds.l1_latency_ns + far_ns <= demand.block_wait_ns) continue;
    demand.block_wait_ns = rounds * speeds.l1_latency_ns + far_ns;
    demand.block_far_wait_ns = far_ns;
    demand.block_rounds = rounds;
  }
}

// A round takes as long as its slowest load, and a block as long as its slowest warp.
void add_waits(const Recording& recording, const Speeds& speeds, const std::vector<Played>& requests,
               const std::vector<ArrayUse>& uses, const std::vector<double>& miss_shares, Demand& demand) {
  struct Round {
    double past_l1 = 0;  // The chance that some load misses.
    double past_l2 = 0;
  };
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Round> rounds;  // By block, warp and number.
  for (const auto& [request, block, missed_sectors] : requests) {
    const Stream& stream = recording.streams[request->stream];
    if (!stream.is_awaited() || !recording.blocks[block].whole) continue;
    Round& round = rounds.try_emplace(rounds.end(), {block, request->warp, request->round})->second;
    if (missed_sectors == 0) continue;
    const double asked_bytes = std::max(uses[stream.array].l2_read_sectors * kSectorBytes, 1.0);
    round.past_l1 += miss_shares[stream.array];
    if (stream.op == Op::load) round.past_l2 += demand.dram[stream.array].read_bytes / asked_bytes;
  }
  std::vector<Lanes<std::pair<double, double>>> waits(recording.blocks.size());  // Their time and number.
  for (const auto& [key, round] : rounds) {
    const auto [block, warp, number] = key;
    const double weight = recording.blocks[block].warps[warp].rounds_per_kept;
    waits[block][warp].first +=
        weight *
        (speeds.l1_latency_ns + std::min(round.past_l1, 1.0) * (speeds.l2_latency_ns - speeds.l1_latency_ns) +
         std::min(round.past_l2, 1.0) * (speeds.dram_latency_ns - speeds.l2_latency_ns));
    waits[block][warp].second += weight;
  }
  const auto whole = static_cast<double>(std::ranges::count(recording.blocks, true, &RecordedBlock::whole));
  if (whole == 0) add_waits_from_counts(recording, speeds, requests, demand);
  for (size_t block = 0; block < waits.size(); ++block) {
    const std::vector<RecordedWarp>& warps = recording.blocks[block].warps;
    if (warps.empty()) continue;
    const double weight = recording.block_length / whole;
    const auto [wait_ns, count] = std::ranges::max(waits[block]);
    demand.block_wait_ns += wait_ns * weight;
    demand.block_far_wait_ns += (wait_ns - count * speeds.l1_latency_ns) * weight;
    demand.block_rounds += count * weight;
    demand.block_chain_ns +=
        std::ranges::max(warps, {}, &RecordedWarp::chain).chain * speeds.instruction_latency_ns * weight;
  }
}

}  // namespace

Demand demand_of(const Recording& recording, const GpuModel& gpu) {
  const Speeds& speeds = gpu.speeds;
  const Occupancy room = occupancy(recording.needs, gpu);
  const Filling& filling = recording.filling;
  Demand demand{.filling = filling,
                .blocks = recording.block_count,
                .resident_blocks = room.blocks,
                .block_warps = recording.needs.warps(),
                .arithmetic = recording.arithmetic,
                .has_barriers = recording.has_barriers};
  for (const Array& array : recording.arrays) {
    demand.dram.emplace_back().add(array.dram, filling.growth_of(array) / filling.times);
  }
  demand.l1_ns = (recording.added_wavefronts + recording.arithmetic.shuffles + recording.spilled_words) /
                 speeds.l1_wavefronts_per_ns;
  // Half of the spilled words are stored, a whole line each.
  demand.arithmetic.instructions += recording.spilled_words;
  demand.l2_write_requests = recording.spilled_words / 2;
  demand.l2_full_sectors = demand.l2_write_requests * kSectorsPerLine;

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
    SmCaches(recording, speeds, members / std::max(members, sharing_sm) * room.l1_bytes / kLineBytes,
             members / sharing_l2 * speeds.l2_kept_bytes / kLineBytes, demand, uses)
        .play(std::span(requests).subspan(first));
  };
  play_together([&](uint32_t block) { return recording.blocks[block].resident; });
  for (uint32_t alone = 0; alone < recording.blocks.size(); ++alone) {
    if (!recording.blocks[alone].resident) play_together([&](uint32_t block) { return block == alone; });
  }

  add_waits(recording, speeds, requests, uses, add_l2_reads(recording, gpu, room.l1_bytes, uses, demand),
            demand);
  demand.queued_atomics_ns =
      queued_atomics_ns(recording, speeds, std::max(1.0, recording.block_count / wave_blocks));
  return demand;
}

}  // namespace coalcheck::timing
