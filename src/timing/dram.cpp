#include "timing/dram.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "timing/block_steps.h"
#include "timing/line_map.h"
#include "timing/occupancy.h"
#include "timing/popularity.h"

namespace coalcheck::timing {
namespace {

using Bytes = LineTouch::Bytes;

// The work that playing the grid may take. A small launch gets less, in proportion to its requests.
constexpr double kMostLineVisits = 200'000;
constexpr double kLeastLineVisits = 256;
constexpr uint64_t kMostBlockVisits = 200'000;

double count(Bytes bytes) {
  return std::popcount(static_cast<uint64_t>(bytes)) + std::popcount(static_cast<uint64_t>(bytes >> 64));
}

double bytes_in(uint32_t sectors) { return std::popcount(sectors) * kSectorBytes; }

// What a block does to one line.
struct LineUse {
  Bytes read = 0;  // Before the block wrote them.
  Bytes written = 0;
  float weight = 0;  // That of the request that came to it first.
  float places = 1;  // As in DramTraffic. A half if an adjacent line is used at about the same time.
};

// What some uses of lines come to.
struct Totals {
  DramTraffic dram;
  DramTraffic fills;  // Reads of sectors that were written only in part.
  double used_bytes = 0;
  double changed_bytes = 0;
  double fetched_bytes = 0;
  double sector_bytes = 0;
  double lines = 0;

  void add_to(Array& array, double traffic_scale, double fill_scale, double distinct_scale) const {
    array.dram.add(dram, traffic_scale);
    array.dram.add(fills, fill_scale);
    array.used_bytes += used_bytes * distinct_scale;
    array.changed_bytes += changed_bytes * distinct_scale;
    array.fetched_bytes += fetched_bytes * distinct_scale;
    array.sector_bytes += sector_bytes * distinct_scale;
  }
};

// A line of L2, from its first use on.
struct CachedLine {
  Bytes ever_used = 0;
  Bytes ever_written = 0;
  Bytes dirty = 0;
  uint32_t loaded = 0;  // Sectors.
  uint32_t arrival = 0;
  uint32_t arrival_block = 0;
  float places = 1;

  void use(const LineUse& how, Totals& totals, double weight = 1) {
    const Bytes all = how.read | how.written;
    const uint32_t missing = with_partners(touched_sectors(how.read & ~dirty)) & ~loaded;
    places = how.places;
    totals.dram.add({bytes_in(missing), 0, missing != 0 && loaded == 0 ? places : 0}, weight);
    totals.lines += ever_used == 0 ? weight : 0;
    totals.used_bytes += count(all & ~ever_used) * weight;
    totals.changed_bytes += count(how.written & ~ever_written) * weight;
    totals.fetched_bytes += count(how.read & ~ever_used) * weight;
    totals.sector_bytes += bytes_in(touched_sectors(all) & ~touched_sectors(ever_used)) * weight;
    ever_used |= all;
    ever_written |= how.written;
    dirty |= how.written;
    loaded |= missing;
  }

  void write_back(Totals& totals, double weight = 1) const {
    if (dirty == 0) return;
    const uint32_t partial = touched_sectors(dirty) & ~full_sectors(dirty) & ~loaded;
    totals.dram.add({0, bytes_in(touched_sectors(dirty)), 0, places}, weight);
    if (partial != 0) totals.fills.add({bytes_in(with_partners(partial)), 0, places}, weight);
  }
};

// The lines that one block's requests use, of the streams to which `weights` gives any.
LineMap<LineUse> footprint(const Recording& recording, const RecordedBlock& block,
                           const std::vector<double>& weights) {
  LineMap<LineUse> lines;
  for (const RecordedRequest& request : block.requests) {
    if (weights[request.stream] == 0) continue;
    const Stream& stream = recording.streams[request.stream];
    for (const auto& [line, bytes] : LineTouches(request, stream.width_bytes)) {
      LineUse& use = lines.at(stream.array, line);
      if (use.weight == 0) use.weight = static_cast<float>(weights[request.stream]);
      if (stream.op != Op::store) use.read |= bytes & ~use.written;
      if (stream.op != Op::load) use.written |= bytes;
    }
  }
  for (auto& [array, line, use] : lines.entries()) {
    if (lines.find(array, line + 1) != nullptr || lines.find(array, line - 1) != nullptr) use.places = 0.5;
  }
  return lines;
}

// The first block's footprint in one array, for streams with equal BlockSteps. It is shifted to each block.
struct Stamp {
  uint32_t array = 0;
  std::array<int64_t, 3> steps{};
  std::vector<std::pair<int64_t, LineUse>> lines;  // Sorted by their remainders, once the period is known.
  std::vector<uint32_t> starts;                    // For each remainder, its first line.
};

int64_t modulo(int64_t value, int64_t modulus) { return (value % modulus + modulus) % modulus; }

// With a prime period, a power-of-two stride hits the simulated lines as often as any other stride.
int64_t prime_from(int64_t least) {
  for (int64_t divisor = 2; divisor * divisor <= least; ++divisor) {
    if (least % divisor == 0) return prime_from(least + 1);
  }
  return least;
}

class GridReplay {
 public:
  // `kept_share` is how much of the blocks' loops was recorded, by which the cache shrinks too.
  GridReplay(const Recording& recording, const GpuModel& gpu, std::vector<Stamp> stamps, double kept_share)
      : recording_(recording),
        stamps_(std::move(stamps)),
        blocks_(std::clamp<uint64_t>(kMostBlockVisits / stamps_.size(), 1, recording.grid.volume())),
        wave_blocks_(occupancy(recording.needs, gpu).blocks * gpu.sms),
        totals_(recording.arrays.size()),
        visits_(recording.arrays.size()) {
    double visits = 0;
    for (const Stamp& stamp : stamps_) visits += static_cast<double>(stamp.lines.size() * blocks_);
    const double affordable = std::clamp(recording.requests() / 4, kLeastLineVisits, kMostLineVisits);
    period_ = static_cast<int64_t>(visits / affordable) + 1;
    if (period_ > 1) period_ = prime_from(std::max<int64_t>(period_, 7));
    capacity_lines_ = gpu.speeds.l2_kept_bytes / kLineBytes / static_cast<double>(period_) * kept_share;
    for (Stamp& stamp : stamps_) sort_by_remainder(stamp);
  }

  // Adds the whole grid's DRAM traffic to each array that has a stamp.
  void play(std::vector<Array>& arrays) {
    const Dim3 first = recording_.blocks.front().position;
    for (uint32_t block = 0; block < blocks_; ++block) {
      const Dim3 at = position_of(block);
      for (const Stamp& stamp : stamps_) {
        const auto [x, y, z] = stamp.steps;
        press(stamp,
              (int64_t{at.x} - first.x) * x + (int64_t{at.y} - first.y) * y + (int64_t{at.z} - first.z) * z,
              block);
      }
    }
    for (const auto& [array, line, cached] : cache_.entries()) cached.write_back(totals_[array]);

    std::vector<double> all_visits(arrays.size());
    std::vector<double> stamped(arrays.size());
    for (const Stamp& stamp : stamps_) {
      for (const auto& [line, use] : stamp.lines) all_visits[stamp.array] += use.weight;
      stamped[stamp.array] += static_cast<double>(stamp.lines.size());
    }
    for (size_t array = 0; array < arrays.size(); ++array) {
      if (visits_[array] == 0) continue;
      const Totals& totals = totals_[array];
      const double visits = all_visits[array] * recording_.block_count;
      double scale = visits / visits_[array];
      // The stamp of a block that is partly masked reaches into the next row, and that overlap is no reuse.
      constexpr double kSamplingError = 1.02;
      const double if_unmasked = stamped[array] * recording_.block_count / visits_[array];
      if (scale < if_unmasked && visits <= kSamplingError * if_unmasked * totals.lines) {
        scale = std::max(scale, visits / totals.lines);
      }
      // A partly recorded loop may only revisit its lines, so cap the distinct lines at the array's span.
      scale = std::min(scale, (arrays[array].span_bytes() / kLineBytes + 1) / totals.lines);
      totals.add_to(arrays[array], scale, scale, scale);
    }
  }

 private:
  // Of the block that starts in this place.
  Dim3 position_of(uint32_t order) const {
    Dim3 at = recording_.grid.coordinates(order);
    const uint32_t first_row = at.y - at.y % recording_.grouped_rows;
    const uint32_t rows = std::min(recording_.grouped_rows, recording_.grid.y - first_row);
    const uint64_t within = uint64_t{at.y - first_row} * recording_.grid.x + at.x;
    return {static_cast<uint32_t>(within / rows), static_cast<uint32_t>(first_row + within % rows), at.z};
  }

  void sort_by_remainder(Stamp& stamp) const {
    std::ranges::stable_sort(stamp.lines, {}, [&](const auto& line) { return line.first % period_; });
    stamp.starts.assign(period_ + 1, 0);
    for (const auto& line : stamp.lines) ++stamp.starts[line.first % period_ + 1];
    std::partial_sum(stamp.starts.begin(), stamp.starts.end(), stamp.starts.begin());
  }

  // Each line of the stamp lands in one line or, unless it moves by whole lines, across two.
  void press(const Stamp& stamp, int64_t moved_bytes, uint32_t block) {
    const int64_t within = modulo(moved_bytes, kLineBytes);
    for (int64_t part = 0; part < (within == 0 ? 1 : 2); ++part) {
      const int64_t moved_lines = (moved_bytes - within) / kLineBytes + part;
      const int64_t remainder = modulo(-moved_lines, period_);
      const auto move = [&](Bytes bytes) {
        return part == 0 ? bytes << within : bytes >> (kLineBytes - within);
      };
      for (uint32_t index = stamp.starts[remainder]; index < stamp.starts[remainder + 1]; ++index) {
        const auto& [line, use] = stamp.lines[index];
        visits_[stamp.array] += within == 0 ? 1 : 0.5;
        const LineUse moved{move(use.read), move(use.written), use.weight, use.places};
        if ((moved.read | moved.written) != 0) visit(stamp.array, line + moved_lines, moved, block);
      }
    }
  }

  // Lines leave in the order in which they came. But blocks that run together share a line whatever the
  // capacity, as they use it at about the same time.
  void visit(uint32_t array, int64_t line, const LineUse& use, uint32_t block) {
    CachedLine& cached = cache_.at(array, line);
    const bool gone =
        arrivals_ - cached.arrival > capacity_lines_ && block - cached.arrival_block >= wave_blocks_;
    if (cached.ever_used == 0 || gone) {
      cached.write_back(totals_[array]);
      cached = {cached.ever_used, cached.ever_written, 0, 0, ++arrivals_, block};
    }
    cached.use(use, totals_[array]);
  }

  const Recording& recording_;
  std::vector<Stamp> stamps_;
  const uint64_t blocks_;
  const uint32_t wave_blocks_;
  int64_t period_ = 1;  // Only lines whose number is a multiple of this are simulated.
  double capacity_lines_ = 0;
  LineMap<CachedLine> cache_;
  uint32_t arrivals_ = 0;
  std::vector<Totals> totals_;  // By array, as is the next.
  std::vector<double> visits_;
};

void play_regular(Recording& recording, const GpuModel& gpu, const std::vector<BlockSteps>& steps) {
  const RecordedBlock& first = recording.blocks.front();
  std::vector<double> in_first(recording.streams.size());
  for (const RecordedRequest& request : first.requests) ++in_first[request.stream];
  std::map<std::array<int64_t, 3>, std::vector<double>> weights_by_steps;
  double kept = 0;
  double all = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Stream& stream = recording.streams[index];
    if (stream.space != MemorySpace::global || !steps[index].bytes) continue;
    std::vector<double>& weights =
        weights_by_steps.try_emplace(*steps[index].bytes, steps.size()).first->second;
    weights[index] = stream.requests / recording.block_count / in_first[index];
    kept += in_first[index];
    all += stream.requests / recording.block_count;
  }
  std::vector<Stamp> stamps;
  for (const auto& [bytes, weights] : weights_by_steps) {
    std::map<uint32_t, Stamp> by_array;
    LineMap<LineUse> lines = footprint(recording, first, weights);
    for (auto& [array, line, use] : lines.entries()) {
      // The next block has the next line.
      if (bytes[0] != 0 && std::abs(bytes[0]) <= kLineBytes) use.places = 0.5;
      by_array.try_emplace(array, Stamp{array, bytes}).first->second.lines.emplace_back(line, use);
    }
    for (auto& entry : by_array) stamps.push_back(std::move(entry.second));
  }
  if (!stamps.empty()) {
    GridReplay(recording, gpu, std::move(stamps), std::min(kept / all, 1.0)).play(recording.arrays);
  }
}

void judge_irregular(Recording& recording, const GpuModel& gpu, const std::vector<BlockSteps>& steps) {
  const double capacity_bytes = gpu.speeds.l2_kept_bytes;
  std::vector<double> weights(steps.size());
  // Where neighbouring blocks use neighbouring places, lines are used again while L2 still has them.
  std::vector<bool> jumps(recording.arrays.size());
  for (size_t index = 0; index < steps.size(); ++index) {
    const Stream& stream = recording.streams[index];
    if (stream.space != MemorySpace::global || steps[index].bytes) continue;
    weights[index] = stream.weight();
    if (steps[index].usual_distance_bytes.value_or(0) > capacity_bytes / 8) jumps[stream.array] = true;
    // Or one request covers more than L2 holds, and the next block's shares no line with it.
    jumps[stream.array] =
        jumps[stream.array] || (steps[index].usual_distance_bytes > kWarpSize * kLineBytes &&
                                steps[index].request_span_bytes > capacity_bytes);
  }
  std::vector<Totals> totals(recording.arrays.size());  // As if no block shared a line with another.
  std::vector<Lookups> lookups(recording.arrays.size());
  std::map<uint32_t, uint64_t> first_lines;  // By array.
  const Dim3 first_block = recording.blocks.front().position;
  for (const RecordedBlock& block : recording.blocks) {
    LineMap<LineUse> lines = footprint(recording, block, weights);
    const bool runs_with_first =
        block.resident || block.position == Dim3{first_block.x + 1, first_block.y, first_block.z};
    for (const auto& [array, line, use] : lines.entries()) {
      if (jumps[array]) lookups[array].sampled_lines.push_back(line);
      if (jumps[array] && runs_with_first) {
        const uint64_t first = first_lines.try_emplace(array, line).first->second;
        lookups[array].spacing =
            std::gcd(lookups[array].spacing, std::max(line, first) - std::min(line, first));
      }
      CachedLine alone;
      alone.use(use, totals[array], use.weight);
      alone.write_back(totals[array], use.weight);
    }
  }
  for (size_t index = 0; index < totals.size(); ++index) {
    // A band lasts for a row of the grid. Any wider spacing is left and come back to.
    lookups[index].spacing = std::min(lookups[index].spacing, uint64_t{recording.grid.y} * recording.grid.z);
    lookups[index].count = totals[index].lines;
    lookups[index].span_lines = recording.arrays[index].span_bytes() / kLineBytes;
  }
  const std::vector<Misses> missed = misses_of(std::move(lookups), capacity_bytes / kLineBytes);
  for (size_t index = 0; index < totals.size(); ++index) {
    const Totals& sum = totals[index];
    if (sum.lines == 0) continue;
    Array& array = recording.arrays[index];
    const double span_bytes = array.span_bytes() + kDramReadBytes;
    const double misses = missed[index].once_full;
    // Regular streams may have fetched the same lines already.
    const double left_bytes = std::max(0.0, span_bytes - array.sector_bytes);
    const double first_times = std::min(
        1.0, left_bytes * missed[index].touched / std::max(sum.dram.read_bytes, sum.dram.written_bytes));
    const double scale = std::max(first_times, misses);
    // Blocks that write all of the span between them complete each other's sectors.
    const bool completed = sum.changed_bytes > 0.9 * span_bytes;
    sum.add_to(array, scale, completed ? misses : scale, std::min(1.0, left_bytes / sum.used_bytes));
    array.sector_bytes = std::min(array.sector_bytes, span_bytes);
  }
}

}  // namespace

void work_out_dram(Recording& recording, const GpuModel& gpu) {
  for (Array& array : recording.arrays) {
    array = {array.name, array.space,         array.start,   array.lowest,
             array.end,  array.follows_block, array.is_table};
  }
  if (recording.blocks.empty()) return;
  const std::vector<BlockSteps> steps = find_block_steps(recording);
  for (size_t index = 0; index < steps.size(); ++index) {
    recording.streams[index].is_common = steps[index].usual_distance_bytes == 0.0;
  }
  play_regular(recording, gpu, steps);
  judge_irregular(recording, gpu, steps);
}

}  // namespace coalcheck::timing
