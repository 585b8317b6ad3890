#include "timing/atomics.h"

#include <algorithm>
#include <cmath>

#include "timing/line_map.h"
#include "types/rules.h"

namespace coalcheck::timing {
namespace {

// Updates this close together go to one slice of L2.
constexpr uint64_t kSliceBytes = 512;

// The time that the recorded blocks spend at each of some kind of place.
class Queues {
 public:
  void add(uint32_t array, uint64_t place, uint32_t block, double time_ns) {
    places_.at(array, place).add(block, time_ns);
    all_.add(block, time_ns);
  }

  // Extrapolates to the whole grid. A place that only one recorded block uses is private to it, and other
  // blocks have their own. So a place's share of all updates is estimated from collisions between blocks.
  double longest_ns(double blocks_per_recorded, double waves) {
    double longest = 0;
    for (const auto& [array, place, queue] : places_.entries()) {
      const double share = all_.pairs == 0 ? 0 : std::sqrt(queue.pairs / all_.pairs);
      longest = std::max({longest, all_.sum * share, queue.most / blocks_per_recorded * waves});
    }
    return longest;
  }

 private:
  // Blocks are added one after another.
  struct Queue {
    double sum = 0;
    double pairs = 0;  // The sum of the products of different blocks' times.
    double most = 0;   // Of one block.
    double current = 0;
    uint32_t current_block = 0;

    void add(uint32_t block, double time_ns) {
      if (std::exchange(current_block, block) != block) current = 0;
      pairs += (sum - current) * time_ns;
      sum += time_ns;
      most = std::max(most, current += time_ns);
    }
  };

  LineMap<Queue> places_;
  Queue all_;
};

}  // namespace

double queued_atomics_ns(const Recording& recording, const Speeds& speeds, double waves) {
  // Grid neighbours collide more than blocks that run together do, so they are left out if others exist.
  const bool only_resident = std::ranges::count(recording.blocks, true, &RecordedBlock::resident) > 1;
  const auto is_chosen = [&](const RecordedBlock& block) {
    return !only_resident || block.resident || !block.whole;
  };
  const auto chosen = static_cast<double>(std::ranges::count_if(recording.blocks, is_chosen));
  Queues sectors;
  Queues slices;
  for (uint32_t block = 0; block < recording.blocks.size(); ++block) {
    if (!is_chosen(recording.blocks[block])) continue;
    for (const RecordedRequest& request : recording.blocks[block].requests) {
      const Stream& stream = recording.streams[request.stream];
      if (stream.op != Op::atomic || stream.space != MemorySpace::global) continue;
      const double weight = stream.weight() * static_cast<double>(recording.blocks.size()) / chosen;
      const double update_ns = stream.on_floats ? speeds.float_atomic_ns : speeds.integer_atomic_ns;
      Lanes<uint64_t> sector_of{};
      std::ranges::transform(request.addresses, sector_of.begin(),
                             [](uint64_t at) { return at / kSectorBytes; });
      for (LaneMask waiting = request.active; waiting != 0;) {
        const LaneMask served = first_at_each_address(request.addresses, waiting);
        for (const uint32_t lane : EachLane{first_at_each_address(sector_of, served)}) {
          sectors.add(stream.array, sector_of[lane], block, update_ns * weight);
          slices.add(stream.array, request.addresses[lane] / kSliceBytes, block,
                     speeds.integer_atomic_ns * weight);
        }
        waiting &= ~served;
      }
    }
  }
  const double blocks_per_recorded = recording.block_count / chosen;
  return std::max(sectors.longest_ns(blocks_per_recorded, waves),
                  slices.longest_ns(blocks_per_recorded, waves));
}

}  // namespace coalcheck::timing
