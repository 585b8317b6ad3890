#include "timing/atomics.h"

#include <algorithm>
#include <cmath>

#include "timing/block_steps.h"
#include "timing/line_map.h"
#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

// How often updates meet at a place of some size, such as a word or a sector.
class Meetings {
 public:
  explicit Meetings(uint64_t place_bytes) : place_bytes_(place_bytes) {}

  // Updates of a block that have the same `moment` are taken to be made at the same time.
  void add(uint64_t address, uint32_t moment, double weight) {
    now_.at(moment, address / place_bytes_) += weight;
    ++places_.at(0, address / place_bytes_).samples;
    sum += weight;
  }

  void end_block() {
    LineMap<std::pair<double, double>> moments;  // The sum of each, and its fullest place.
    double block_sum = 0;
    for (const auto& [moment, place, weight] : now_.entries()) {
      auto& [all, most] = moments.at(moment, 0);
      all += weight;
      most = std::max(most, weight);
      squares_ += weight * weight;
      block_sum += weight;
      Place& known = places_.at(0, place);
      known.pairs += known.sum * weight;
    }
    for (const auto& [moment, place, weight] : now_.entries()) places_.at(0, place).sum += weight;
    for (const auto& [moment, unused, sums] : moments.entries()) {
      fullest_ += sums.second;
      moment_squares_ += sums.first * sums.first;
    }
    pairs_ += (sum - block_sum) * block_sum;
    now_ = {};
  }

  // Of the updates that are made at a time, the share that goes to the most contended place.
  double hottest_share(double drift_bytes, double span_bytes, double wave_blocks, double window) {
    const double in_block = fullest_ / sum * neighbours(drift_bytes) / wave_blocks;
    const double if_even = 1 / std::ceil(std::max(span_bytes / static_cast<double>(place_bytes_), 1.0));
    // A window that slides over the array covers one more place, in parts at its ends.
    if (is_sliding(drift_bytes)) return std::max(if_even, 1 / (1 + window / in_block));
    double share = std::max({in_block, if_even, from_afar()});
    // Of many places, the fullest in a sample is about three standard deviations too full.
    for (const auto& [unused, number, place] : places_.entries()) {
      if (place.pairs != 0) {
        share = std::max(share, std::sqrt(place.pairs / pairs_) * (1 - 3 / std::sqrt(place.samples)));
      }
    }
    // Blocks that all sweep one array start together, but their queues spread them out.
    return drift_bytes == 0 ? std::sqrt(share * if_even) : share;
  }

  // How many updates are at an update's place at the same time, in its own block and in the whole wave.
  double in_block() const { return squares_ / sum; }
  double in_wave(double drift_bytes, double wave_blocks, double waves) {
    if (is_sliding(drift_bytes)) return in_block() * std::min(neighbours(drift_bytes), wave_blocks);
    // Nothing replaces the blocks of the last wave, so on average half of them are left.
    return in_block() + (1 - 0.5 / waves) * (wave_blocks - 1) * moment_squares_ / sum * from_afar();
  }

  double sum = 0;

 private:
  struct Place {
    double sum = 0;
    double samples = 0;
    double pairs = 0;  // The sum of the products of different blocks' updates.
  };

  // The chance that two updates of different blocks meet.
  double from_afar() {
    double pairs = 0;
    for (const auto& entry : places_.entries()) pairs += entry.value.pairs;
    return pairs_ == 0 ? 0 : pairs / pairs_;
  }
  bool is_sliding(double drift_bytes) const {
    return drift_bytes > 0 && drift_bytes < static_cast<double>(place_bytes_);
  }
  // The consecutive blocks that share a place.
  double neighbours(double drift_bytes) const {
    return is_sliding(drift_bytes) ? static_cast<double>(place_bytes_) / drift_bytes : 1;
  }

  const uint64_t place_bytes_;
  LineMap<double> now_;  // The current block's, by moment and place.
  LineMap<Place> places_;
  double squares_ = 0;
  double moment_squares_ = 0;
  double fullest_ = 0;
  double pairs_ = 0;
};

// The atomics of the recorded blocks on one array.
class Updates {
 public:
  Updates(const Recording& recording, uint32_t array, const Speeds& speeds)
      : recording_(recording), array_(recording.arrays[array]), speeds_(speeds) {
    // Grid neighbours collide more than blocks that run together do, so they are left out if others exist.
    const bool only_resident = std::ranges::count(recording.blocks, true, &RecordedBlock::resident) > 1;
    for (const RecordedBlock& block : recording.blocks) {
      const bool is_chosen = !only_resident || block.resident || !block.whole;
      for (const RecordedRequest& request : block.requests) {
        const Stream& stream = recording.streams[request.stream];
        if (stream.op == Op::atomic && stream.array == array) add(request, stream, is_chosen);
      }
      for (Meetings* meetings : {&words_, &sectors_, &slices_}) meetings->end_block();
    }
  }

  Contention in_global(double drift_bytes, double wave_blocks) {
    Contention contention;
    if (slices_.sum == 0) return contention;
    const double span_bytes = array_.span_bytes() * recording_.filling.growth_of(array_);
    const auto hottest_share = [&](Meetings& meetings) {
      return meetings.hottest_share(drift_bytes, span_bytes, wave_blocks, speeds_.atomic_window);
    };
    contention.queued_ns =
        turns_ * speeds_.integer_atomic_ns * hottest_share(slices_) + adding_ns_ * hottest_share(sectors_);
    if (words_.sum == 0) return contention;
    const double waves = recording_.block_count * recording_.filling.times / wave_blocks;
    contention.rivals = words_.in_wave(drift_bytes, wave_blocks, waves) * lanes_in_source();
    contention.is_racing = gives_up();
    if (gives_up()) return contention;
    const double attempts = more_attempts(contention.rivals);
    contention.queued_ns = contention.queued_ns * attempts + turns_ * speeds_.l2_exchange_ns * (attempts - 1);
    if (!in_source_) contention.retrying_ns = requests_ * (lanes_in_warp() - 1) * speeds_.l2_latency_ns;
    // A word changes at most once in each round trip.
    contention.queued_ns =
        std::hypot(contention.queued_ns, changes_ * hottest_share(words_) * speeds_.l2_latency_ns);
    return contention;
  }

  Contention in_shared() const {
    Contention contention{.shared_ns = wavefronts_ / speeds_.l1_wavefronts_per_ns};
    if (requests_ == 0) return contention;
    if (words_.sum != 0) contention.rivals = words_.in_block() * lanes_in_source();
    if (spins_) {
      // The warp goes on until its unluckiest lane is through, which is about a standard deviation later.
      const double others = std::max(0.0, contention.rivals - lanes_in_warp());
      const double passes = wavefronts_ + words_moved_ * (others + std::sqrt(others)) / 2;
      contention.shared_ns = passes * speeds_.shared_swap_ns + reloads_ / speeds_.l1_wavefronts_per_ns;
      contention.retrying_ns = (passes - words_moved_) * speeds_.shared_swap_latency_ns;
    } else {
      // A swap takes two passes through its bank.
      const double attempts = gives_up() ? 1 : more_attempts(contention.rivals);
      contention.shared_ns *= 2 * attempts;
      contention.retrying_ns =
          requests_ * ((in_source_ ? attempts : contention.rivals) - 1) * speeds_.shared_swap_latency_ns;
    }
    return contention;
  }

 private:
  void add(const RecordedRequest& request, const Stream& stream, bool is_chosen) {
    const double weight = stream.weight();
    const LaneMask changed = request.active & request.changed;
    if (stream.retries != Retries::none) {
      in_source_ |= stream.retries == Retries::in_source;
      ends_early_ |= stream.atomic_use == AtomicUse::extreme;
      spins_ |= stream.retries == Retries::spinning;
      requests_ += weight;
      fruitful_ += changed != 0 ? weight : 0;
      attempts_ += std::popcount(request.active) * weight;
      changes_ += std::popcount(changed) * weight;
      double earlier = 0;
      for_each_turn(request.addresses, changed, [&](LaneMask served) {
        in_warp_ += (2 * earlier++ + 1) * std::popcount(served) * weight;
      });
      for (const uint32_t lane : EachLane{is_chosen || stream.space == MemorySpace::shared ? changed : 0}) {
        words_.add(request.addresses[lane], request.stream << 10 | request.visit, 1);
      }
    }
    if (stream.space == MemorySpace::shared) {
      wavefronts_ += request.wavefronts * weight;
      words_moved_ += std::max(1U, stream.width_bytes / kBankBytes) * weight;
      // Each pass loads the words of the lanes that are left, with one bank conflict fewer.
      const auto conflicts = static_cast<double>(
          shared_traffic(request.addresses, spins_ ? request.active : 0, stream.width_bytes, Op::load)
              .wavefronts);
      reloads_ += conflicts * (conflicts - 1) / 2 * weight;
      return;
    }
    Lanes<uint64_t> sector_of{};
    std::ranges::transform(request.addresses, sector_of.begin(),
                           [](uint64_t at) { return at / kSectorBytes; });
    const bool adds_floats = stream.on_floats && stream.retries == Retries::none;
    for_each_turn(request.addresses, request.active, [&](LaneMask served) {
      for (const uint32_t lane : EachLane{first_at_each_address(sector_of, served)}) {
        turns_ += weight;
        if (adds_floats) adding_ns_ += (speeds_.float_atomic_ns - speeds_.integer_atomic_ns) * weight;
        if (!is_chosen) continue;
        sectors_.add(request.addresses[lane], request.visit, weight);
        slices_.add(request.addresses[lane], request.visit, weight);
      }
    });
  }

  double lanes_in_warp() const { return changes_ == 0 ? 1 : in_warp_ / changes_; }
  // A loop in the source was executed, but by one warp at a time. This many lanes of it were after one word.
  double lanes_in_source() const { return in_source_ && !gives_up() ? 2 * attempts_ / changes_ - 1 : 1; }
  // The attempts that so many rivals make, for each that was recorded.
  double more_attempts(double rivals) const { return (rivals + 1) / (lanes_in_source() + 1); }
  // Every pass of a loop that insists changes some word.
  bool gives_up() const { return in_source_ && (ends_early_ || fruitful_ < 0.9 * requests_); }

  const Recording& recording_;
  const Array& array_;
  const Speeds& speeds_;
  Meetings words_{kBankBytes};  // Only those that loops change.
  Meetings sectors_{kSectorBytes};
  Meetings slices_{kSliceBytes};
  // The rest are sums over the whole launch. For global memory:
  double turns_ = 0;      // Of one sector each.
  double adding_ns_ = 0;  // What adding floats takes beyond that.
  // For shared memory:
  double wavefronts_ = 0;
  double words_moved_ = 0;  // By one lane of each request.
  double reloads_ = 0;
  // For loops:
  bool in_source_ = false;
  bool ends_early_ = false;
  bool spins_ = false;
  double requests_ = 0;
  double fruitful_ = 0;  // Requests that changed something.
  double attempts_ = 0;  // These three count lanes.
  double changes_ = 0;
  double in_warp_ = 0;  // For each lane, those of its request at its word.
};

}  // namespace

std::vector<Contention> contention_of(const Recording& recording, const GpuModel& gpu) {
  const double wave_blocks = std::min(1.0 * occupancy(recording.needs, gpu).blocks * gpu.sms,
                                      recording.block_count * recording.filling.times);
  std::vector<Contention> all(recording.arrays.size());
  std::vector<BlockSteps> steps;
  for (uint32_t array = 0; array < all.size(); ++array) {
    const auto updates_of = [&](const Stream& stream) {
      return stream.array == array && stream.op == Op::atomic && stream.recorded != 0 ? stream.requests : 0;
    };
    const auto busiest = std::ranges::max_element(recording.streams, {}, updates_of);
    if (busiest == recording.streams.end() || updates_of(*busiest) == 0) continue;
    Updates updates(recording, array, gpu.speeds);
    if (busiest->space == MemorySpace::shared) {
      all[array] = updates.in_shared();
      continue;
    }
    if (steps.empty()) steps = find_block_steps(recording);
    all[array] = updates.in_global(steps[busiest - recording.streams.begin()].drift_bytes, wave_blocks);
  }
  return all;
}

}  // namespace coalcheck::timing
