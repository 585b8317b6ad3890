#include "simulate/machine/cluster.h"

#include <algorithm>
#include <utility>

namespace coalcheck::simulate {

Cluster::Cluster(const Program& program, const launch::Launch& launch, const Options& options,
                 GlobalMemory& memory, bool ordered,
                 const std::function<std::vector<Observer*>(uint32_t rank)>& observers_for) {
  std::vector<Block*> peers;
  for (uint32_t rank = 0; rank < cluster_size_of(program, launch).volume(); ++rank) {
    peers.push_back(&blocks.emplace_back(program, launch, options, memory, ordered, observers_for(rank)));
  }
  for (Block& block : blocks) block.peers = peers;
}

bool Cluster::run(uint64_t ordinal, Dim3 position) {
  const Dim3 size = blocks.front().cluster_size;
  for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
    const Dim3 within = rank == 0 ? Dim3{0, 0, 0} : size.coordinates(rank);
    blocks[rank].start(ordinal, {position.x * size.x + within.x, position.y * size.y + within.y,
                                 position.z * size.z + within.z});
  }
  return resume();
}

bool Cluster::resume() {
  try {
    if (!run_blocks()) return false;
  } catch (const EndBlock&) {
    // Its warps stay live, which tells the observers that it is incomplete.
  }
  for (Block& block : blocks) block.end();
  return true;
}

uint64_t Cluster::steps() const { return std::ranges::max_element(blocks, {}, &Block::steps)->steps; }

bool Cluster::run_blocks() {
  // Enough rounds for lanes to be released from their joins, which may end the wait.
  constexpr uint32_t kRoundsBeforeWaiting = 8;
  const Block& first = blocks.front();
  const bool in_program = first.options.host != nullptr;
  const bool has_others = first.ordered && (in_program || first.launch.grid.volume() > blocks.size());
  // A loop that polls many places may never see the same values twice. In a whole program it yields too.
  constexpr uint64_t kStepsBeforeGivingWay = 1 << 18;
  const bool takes_turns = has_others && in_program;
  const uint64_t last_step = steps() + kStepsBeforeGivingWay;
  for (uint32_t like_rounds = 0; !std::ranges::all_of(blocks, &Block::finished);) {
    Round round;
    for (Block& block : blocks) block.run_round(round);
    const bool released = release_barrier();
    if (!round.progressed && !released) std::ranges::find(blocks, false, &Block::finished)->fault_deadlock();
    const bool waits = has_others && round.all_stalled && round.polling != nullptr && !released;
    like_rounds =
        waits && std::exchange(wait_signature_, round.signature) == round.signature ? like_rounds + 1 : 0;
    waiting_warp_ = round.polling;
    if (like_rounds == kRoundsBeforeWaiting) return false;
    if (takes_turns && round.polling != nullptr && !round.all_stalled && steps() > last_step) {
      wait_signature_ = steps();
      return false;
    }
  }
  return true;
}

bool Cluster::release_barrier() {
  if (std::ranges::none_of(blocks, &Block::waits_for_cluster)) return false;
  uint64_t phases = UINT64_MAX;
  for (const Block& block : blocks) phases = std::min(phases, block.cluster_phases());
  bool released = false;
  for (Block& block : blocks) released |= block.leave_cluster_barrier(phases);
  return released;
}

}  // namespace coalcheck::simulate
