#include "timing/warp_path.h"

#include <algorithm>

#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

using Kind = MachineInstruction::Kind;

constexpr uint32_t kScoreboards = 6;

// Loads that have been issued, and not yet waited for on every path.
struct Flight {
  enum class Of : uint8_t { global, local, copies };
  Of of = Of::global;
  bool is_open = true;  // More loads may join it.
  bool counts = false;  // It wasn't issued merely to warm a loop up.
  uint8_t scoreboards = 0;
  double times = 0;
  uint32_t rounds_before = 0;
  std::array<double, kScoreboards> issued_ns{};
  std::vector<std::pair<uint32_t, double>> loads;  // With their frequencies.
};

// Goes through the code in order, both sides of each branch, and weighs each block by its frequency. A loop
// is first run without counting, so that its counted pass finds the loads of earlier iterations in flight.
class Walker {
 public:
  Walker(const MachineFlow& flow, std::span<const double> frequencies, std::span<const double> group_ns,
         const Speeds& speeds)
      : flow_(flow), frequencies_(frequencies), group_ns_(group_ns), speeds_(speeds) {}

  WarpPath walk() && {
    walk_blocks(0, static_cast<uint32_t>(flow_.blocks.size()), true, kNoNode);
    return std::move(path_);
  }

 private:
  void walk_blocks(uint32_t first, uint32_t end, bool counts, uint32_t within) {
    for (uint32_t block = first; block < end; ++block) {
      if (frequencies_[block] == 0) continue;
      const uint32_t number = flow_.blocks[block].loop;
      const MachineFlow::Loop* loop = number != kNoNode && number != within ? &flow_.loops[number] : nullptr;
      if (!counts || loop == nullptr || loop->header != block || loop->latch < block) {
        walk_block(block, counts);
        continue;
      }
      const uint32_t loop_end = std::min(loop->latch + 1, end);
      const double entries = std::min(times_, frequencies_[block]);
      for (uint32_t pass = 0; pass <= most_left_pending(block, loop_end); ++pass) {
        walk_blocks(block, loop_end, false, number);
        limit_flights(frequencies_[block] - entries, false);
      }
      walk_blocks(block, loop_end, true, number);
      limit_flights(entries, true);
      block = loop_end - 1;
    }
  }

  uint32_t most_left_pending(uint32_t first, uint32_t end) const {
    const auto code =
        std::span(flow_.listing).first(flow_.blocks[end - 1].end).subspan(flow_.blocks[first].first);
    return std::ranges::max(code, {}, &MachineInstruction::left_pending).left_pending;
  }

  void limit_flights(double most_times, bool counted_too) {
    for (Flight& flight : flights_) {
      if (counted_too || !flight.counts) flight.times = std::min(flight.times, most_times);
    }
  }

  void walk_block(uint32_t number, bool counts) {
    const MachineFlow::BasicBlock& block = flow_.blocks[number];
    const double start_ns = now_ns_;
    times_ = frequencies_[number];
    counts_ = counts;
    for (uint32_t index = block.first; index < block.end; ++index) issue(index);
    const MachineInstruction& last = flow_.listing[block.end - 1];
    const bool returns = last.kind == Kind::end && !last.guarded;
    if (last.kind == Kind::call || returns) now_ns_ += speeds_.call_ns;
    if (counts) path_.chain_ns += (now_ns_ - start_ns) * times_;
  }

  void issue(uint32_t index) {
    const MachineInstruction& instruction = flow_.listing[index];
    if (instruction.awaits != 0) await(instruction.awaits);
    double latency_ns = speeds_.shared_latency_ns;
    switch (instruction.kind) {
      case Kind::load:
      case Kind::swap:
      case Kind::local_load:
        // An atomic whose result is unused holds no scoreboard.
        if (instruction.holds != 0 || instruction.opcode < 0x18a) {
          join(instruction.kind == Kind::local_load ? Flight::Of::local : Flight::Of::global, index);
        }
        latency_ns = 0;
        break;
      case Kind::async_copy: join(Flight::Of::copies, index); break;
      case Kind::commit_copies: open_flight(Flight::Of::copies).is_open = false; break;
      case Kind::await_copies: await_copies(instruction.left_pending); break;
      case Kind::special:
        now_ns_ = std::max(now_ns_, special_free_ns_);
        special_free_ns_ = now_ns_ + kSchedulers / speeds_.special_instructions_per_ns;
        latency_ns = speeds_.special_latency_ns;
        break;
      case Kind::group_matrix: matrix_free_ns_ = std::max(now_ns_, matrix_free_ns_) + group_ns_[index]; break;
      case Kind::await_matrix: {
        const double earlier_ns = std::exchange(earlier_matrix_ns_, matrix_free_ns_);
        const double done_ns = instruction.left_pending == 0 ? matrix_free_ns_ : earlier_ns;
        now_ns_ = std::max(now_ns_, done_ns + speeds_.group_matrix_latency_ns);
        break;
      }
      case Kind::barrier: now_ns_ += speeds_.barrier_ns; break;
      case Kind::fence: now_ns_ += speeds_.l2_latency_ns; break;
      default: break;
    }
    for (const uint32_t board : EachLane{instruction.holds}) {
      ready_ns_.at(board % kScoreboards) = now_ns_ + latency_ns;
    }
    now_ns_ += std::max<uint8_t>(instruction.stall_cycles, 1) * speeds_.cycle_ns();
  }

  Flight& open_flight(Flight::Of of) {
    // Loads that are never awaited would pile up.
    constexpr size_t kMostFlights = 64;
    const auto open =
        std::ranges::find_if(flights_, [&](const Flight& each) { return each.is_open && each.of == of; });
    if (open != flights_.end()) return *open;
    if (flights_.size() == kMostFlights) flights_.erase(flights_.begin());
    return flights_.emplace_back(Flight{.of = of, .rounds_before = rounds_});
  }

  void join(Flight::Of of, uint32_t index) {
    Flight& flight = open_flight(of);
    const uint8_t holds = of == Flight::Of::copies ? 1 : flow_.listing[index].holds;
    if (of != Flight::Of::copies) flight.scoreboards |= holds;
    for (const uint32_t board : EachLane{holds}) flight.issued_ns.at(board % kScoreboards) = now_ns_;
    flight.counts |= counts_;
    flight.times = std::max(flight.times, times_);
    flight.loads.emplace_back(index, times_);
  }

  void await(uint8_t scoreboards) {
    for (const uint32_t board : EachLane{scoreboards}) now_ns_ = std::max(now_ns_, ready_ns_.at(board));
    land([&](const Flight& flight) { return flight.scoreboards & scoreboards; });
  }

  void await_copies(uint32_t left_pending) {
    const auto is_committed = [](const Flight& flight) {
      return flight.of == Flight::Of::copies && !flight.is_open;
    };
    int64_t due = std::ranges::count_if(flights_, is_committed) - left_pending;
    land([&](const Flight& flight) { return is_committed(flight) && due-- > 0 ? 1 : 0; });
  }

  // The flights that one instruction waits for make one round. `awaited` gives their scoreboards.
  void land(auto awaited) {
    WarpPath::Round round{.covered_ns = now_ns_};
    bool landed = false;
    for (Flight& flight : flights_) {
      const uint32_t boards = awaited(flight);
      if (boards == 0) continue;
      const double times = std::min(flight.times, times_);
      landed |= !flight.loads.empty();
      if (times != 0 && !flight.loads.empty() && (counts_ || flight.counts)) {
        for (const uint32_t board : EachLane{boards}) {
          round.covered_ns = std::min(round.covered_ns, now_ns_ - flight.issued_ns.at(board));
        }
        round.times = std::max(round.times, times);
        round.depth = 1 + rounds_ - flight.rounds_before;
        for (const auto& [load, frequency] : flight.loads) {
          round.loads.emplace_back(load, std::min(1.0, frequency / flight.times));
        }
      }
      flight.is_open = false;
      // The other side of a branch may wait for it too.
      flight.times = flight.times > 1.1 * times ? flight.times - times : -1;
    }
    std::erase_if(flights_, [](const Flight& flight) { return flight.times < 0; });
    rounds_ += landed ? 1 : 0;
    if (round.times != 0) path_.rounds.push_back(std::move(round));
  }

  const MachineFlow& flow_;
  std::span<const double> frequencies_;
  std::span<const double> group_ns_;
  const Speeds& speeds_;
  WarpPath path_;
  double times_ = 0;  // These two are of the current block.
  bool counts_ = true;
  double now_ns_ = 0;
  double special_free_ns_ = 0;
  double matrix_free_ns_ = 0;
  double earlier_matrix_ns_ = 0;
  std::array<double, kScoreboards> ready_ns_{};
  std::vector<Flight> flights_;
  uint32_t rounds_ = 0;
};

}  // namespace

WarpPath walk_path(const MachineFlow& flow, std::span<const double> frequencies,
                   std::span<const double> group_ns, const Speeds& speeds) {
  return Walker(flow, frequencies, group_ns, speeds).walk();
}

}  // namespace coalcheck::timing
