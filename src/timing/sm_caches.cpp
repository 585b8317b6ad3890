#include "timing/sm_caches.h"

#include <algorithm>
#include <map>

#include "timing/atomics.h"
#include "timing/line_map.h"

namespace coalcheck::timing {
namespace {

// Stores that a warp makes back to back merge on their way to L2, within these limits. On an H200, the fields
// of 16 B and 24 B structs were written about as fast as vectors, and those of 28 B ones were not. Nor were
// bytes and halves that were spread over four lines, or in local memory.
struct Merging {
  size_t lines;
  uint32_t stores;
};
Merging merging_of(const Stream& stream) {
  if (stream.width_bytes >= kBankBytes) return {6, 4};
  return stream.space == MemorySpace::global ? Merging{2, 2} : Merging{0, 1};
}

// A cache line that the SM has used. Both caches evict first in, first out.
struct SmLine {
  double l1_arrival = -1;
  double l2_arrival = -1;
  uint8_t in_l1 = 0;  // These three are masks of sectors.
  uint8_t in_l2 = 0;
  uint8_t ever_in_l2 = 0;
  // The block and the round that last fetched a sector, and by sector the warps that haven't waited for it.
  std::pair<uint32_t, uint32_t> fetched_in;
  std::array<uint32_t, kSectorsPerLine> unaware_warps{};
};

std::tuple<uint32_t, uint32_t, uint32_t> turn_of(const Played& played) {
  return {played.request->round, played.block, played.request->warp};
}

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
    for (const auto& [array, writes] : local_writes_) demand_.dram[array].add(writes, evicted);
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
    uint32_t turns = 0;
    if (stream.op == Op::atomic) {
      for_each_turn(request.addresses, request.active, [&](LaneMask served) {
        for (const LineTouch& touch : LineTouches(request, stream.width_bytes, served)) write(stream, touch);
        ++turns;
      });
      played.missed_sectors = played.missed_lines = touches.size();
      // ptxas's loop starts with a load.
      for (const LineTouch& touch : touches) {
        if (stream.retries == Retries::swapping) read(stream, touch);
      }
    }
    for (const LineTouch& touch : touches) {
      if (stream.op == Op::load) {
        const uint32_t missed = read(stream, touch);
        played.missed_sectors += std::popcount(missed);
        played.missed_lines += must_wait(played, stream, touch, missed) ? 1 : 0;
      } else if (stream.op == Op::store) {
        touches.size() <= merging_of(stream).lines ? hold_store(stream, touch) : write(stream, touch);
      }
    }
    // What arrives from L2 takes a pass through the banks too.
    const double wavefronts =
        std::max(request.wavefronts, turns) + static_cast<double>(played.missed_sectors) / kSectorsPerLine;
    double time_ns = std::max({wavefronts / speeds_.l1_wavefronts_per_ns,
                               touches.size() / speeds_.l1_lines_per_ns, 1 / speeds_.l1_requests_per_ns});
    // A copy that bypasses L1 passes the banks once. For a cp.async, that is a request of its shared side.
    if (stream.asynchronous && stream.bypasses_l1) {
      time_ns = (stream.bulk ? request.wavefronts : 0) / speeds_.l1_wavefronts_per_ns;
    }
    demand_.l1_ns += stream.weight() * time_ns;
  }

  void hold_store(const Stream& stream, const LineTouch& touch) {
    const Merging limits = merging_of(stream);
    for (auto& [first_stream, held, stores] : held_stores_) {
      if (first_stream->array != stream.array || held.line != touch.line) continue;
      if (stores++ % limits.stores == 0) write(*first_stream, std::exchange(held, touch));
      held.bytes |= touch.bytes;
      return;
    }
    if (held_stores_.size() >= limits.lines) flush_stores();
    held_stores_.emplace_back(&stream, touch, 1);
  }

  void flush_stores() {
    for (const auto& [stream, touch, stores] : held_stores_) write(*stream, touch);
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

  // A block's warps run side by side, so one that needs what another has just missed waits as long.
  bool must_wait(const Played& played, const Stream& stream, const LineTouch& touch, uint32_t missed) {
    SmLine& line = lines_.at(stream.array, touch.line);
    const std::pair now(played.block, played.request->round);
    if (std::exchange(line.fetched_in, now) != now) line.unaware_warps = {};
    const uint32_t warp = 1U << played.request->warp;
    bool waits = false;
    for (const uint32_t sector : EachLane{touched_sectors(touch.bytes)}) {
      uint32_t& unaware = line.unaware_warps.at(sector);
      if ((missed >> sector & 1) != 0) unaware = kAllLanes;
      waits |= (std::exchange(unaware, unaware & ~warp) & warp) != 0;
    }
    return waits;
  }

  // Returns the sectors that L1 lacks.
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
    if (stream.is_common) uses_[stream.array].l2_common_sectors += std::popcount(missing) * stream.weight();
    if (const uint32_t lost = keep_in_l2(stream, line, with_partners(missing))) {
      demand_.dram[stream.array].add({1.0 * std::popcount(lost) * kSectorBytes, 0, 0.5}, stream.weight());
    }
    return missing;
  }

  // L1 writes through, so every store goes to L2.
  void write(const Stream& stream, const LineTouch& touch) {
    SmLine& line = lines_.at(stream.array, touch.line);
    const uint32_t sectors = touched_sectors(touch.bytes);
    const uint32_t full = stream.op == Op::store ? full_sectors(touch.bytes) : 0;
    const double weight = stream.weight();
    const double count = std::popcount(sectors);
    if (stream.op == Op::atomic) {
      demand_.l2_updating_ns +=
          count * weight * (stream.returns_old ? speeds_.l2_exchange_ns : speeds_.l2_update_ns);
      uses_[stream.array].l2_updated_sectors += count * weight;
    } else {
      demand_.l2_writing_ns +=
          weight * (speeds_.l2_write_request_ns + std::popcount(full) * speeds_.l2_write_sector_ns +
                    std::popcount(sectors & ~full) * speeds_.l2_write_partial_sector_ns);
      if (stream.is_common) uses_[stream.array].l2_overwritten_sectors += count * weight;
    }

    // The port takes a sector a cycle, and two cycles at least for a store.
    demand_.port_ns +=
        std::max(stream.op == Op::store ? 2.0 : 1.0, count) * weight / speeds_.l1_wavefronts_per_ns;
    const double lost = std::popcount(keep_in_l2(stream, line, sectors));
    if (stream.space == MemorySpace::local) {
      keep_in_l1(line, sectors);
      local_writes_[stream.array].add({0, count * kSectorBytes, 0, count <= 2 ? 1.0 : 0.5}, weight);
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
  std::vector<std::tuple<const Stream*, LineTouch, uint32_t>> held_stores_;  // With the stores so far.
  double l1_arrivals_ = 0;
  double l2_arrivals_ = 0;
  double requests_ = 0;
  std::map<uint32_t, DramTraffic> local_writes_;  // By array.
};

}  // namespace

void play_through_caches(std::span<Played> requests, CacheRoom room, const Recording& recording,
                         const Speeds& speeds, Demand& demand, std::vector<ArrayUse>& uses) {
  SmCaches(recording, speeds, room.l1_lines, room.l2_lines, demand, uses).play(requests);
}

}  // namespace coalcheck::timing
