#include "simulate/machine/block.h"

#include <fmt/ranges.h>

#include <utility>

#include "simulate/host.h"
#include "support/interrupt.h"

namespace coalcheck::simulate {

Dim3 cluster_size_of(const Program& program, const launch::Launch& launch) {
  std::vector<uint32_t> required = program.kernel_function().required_cluster;
  if (required.empty()) return launch.cluster;
  required.resize(3, 1);
  return {required[0], required[1], required[2]};
}

Block::Block(const Program& lowered, const launch::Launch& to_run, const Options& settings,
             GlobalMemory& global, bool one_at_a_time, std::vector<Observer*> listening)
    : program(lowered),
      launch(to_run),
      options(settings),
      memory(global),
      cluster_size(cluster_size_of(lowered, to_run)),
      ordered(one_at_a_time),
      observers(std::move(listening)),
      log(lowered, global.region_count()),
      origin(first_thread(position)),
      layouts(lowered.layout_count) {
  std::ranges::copy_if(observers, std::back_inserter(op_observers), &Observer::wants_ops);
  routes.reserve(program.routes.size());
  for (const RoutePlan& plan : program.routes) routes.emplace_back(plan, layouts[plan.layout], program.homes);
  for (uint32_t warp = 0; uint64_t{warp} * kWarpSize < launch.block.volume(); ++warp) {
    warps_.emplace_back(*this, warp);
  }
}

void Block::start(uint64_t cluster_ordinal, Dim3 block_position) {
  ordinal = cluster_ordinal;
  position = block_position;
  origin.block = position;
  if (!finished() || open_barriers_ != 0) barriers_.fill({});
  steps = clock_ = branch_sources = waiting_for_cluster_ = open_barriers_ = 0;
  coordinates.clear();
  for (const Program::Special& special : program.specials) {
    if (special.varies_by_block) {
      coordinates.emplace_back(program.homes.of_slot[special.slot], special.read(origin));
    }
  }
  shared.reset(program.static_shared_bytes + launch.dynamic_shared_bytes);
  for (Warp& warp : warps_) warp.start();
  live_warps_ = static_cast<uint32_t>(warps_.size());
  log.work +=
      uint64_t{live_warps_} * (program.slot_count - program.first_register + 32) + shared.size_bytes() / 256;

  const uint64_t rank = std::ranges::find(peers, this) - peers.begin();
  for (Observer* observer : observers) {
    observer->block_started({ordinal * peers.size() + rank, position, live_warps_});
  }
}

void Block::run_round(Round& round) {
  for (Warp& warp : warps_) {
    if (!warp.run()) continue;
    round.progressed = true;
    round.all_stalled &= warp.stall() != 0;
    round.signature += warp.stall();
    if (warp.polled_region != nullptr) round.polling = &warp;
    if (!warp.finished()) continue;
    --live_warps_;  // A barrier doesn't wait for threads that have ended.
    for (const uint32_t number : EachLane{open_barriers_}) release_if_complete(number);
  }
}

void Block::end() {
  log.steps += executed;
  log.most_steps = std::max(log.most_steps, std::exchange(executed, 0));
  log.branch_sources |= branch_sources;
  for (Observer* observer : observers) observer->block_ended(finished());
  if (options.host != nullptr) options.host->block_ended();
}

void Block::forget_repeats() {
  for (Route& route : routes) route.repeats = nullptr;
}

void Block::after_pause(bool forgets_steps) {
  log.extents_bytes.resize(memory.region_count());
  for (Route& route : routes) route.limit_bytes = 0;
  if (forgets_steps) steps = 0;
}

void Block::fault_deadlock() {
  Warp& stuck = *std::ranges::find(warps_, false, &Warp::finished);
  const Path& path = stuck.paths.parked().front();
  const std::string barrier =
      path.awaited == kClusterBarrier ? "the cluster's barrier" : fmt::format("barrier {}", path.awaited);
  stuck.fault(stuck.op_before(path), *EachLane{path.lanes},
              fmt::format("waits at {} for threads that never come to it: a deadlock", barrier));
}

ThreadPosition Block::first_thread(Dim3 block_position) const {
  return {.thread = {0, 0, 0},
          .block = block_position,
          .block_size = launch.block,
          .grid_size = launch.grid,
          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
          .cluster_size = cluster_size,
          .has_explicit_cluster =
              cluster_size.volume() > 1 || !program.kernel_function().required_cluster.empty()};
}

uint64_t Block::cluster_phases() const {
  uint64_t phases = UINT64_MAX;
  for (const Warp& warp : warps_) {
    if (!warp.finished()) phases = std::min(phases, warp.cluster_arrivals);
  }
  return phases;
}

bool Block::leave_cluster_barrier(uint64_t phases) {
  const uint32_t waited = waiting_for_cluster_;
  for (const uint32_t index : EachLane{waited}) {
    if (warps_[index].cluster_arrivals > phases) continue;
    warps_[index].leave_barrier([](Warp&, const MicroOp&, LaneMask) {});
    waiting_for_cluster_ &= ~(1U << index);
  }
  return waiting_for_cluster_ != waited;
}

void Block::arrive(Warp& warp, const MicroOp& op, LaneMask lanes, uint32_t number, bool waits) {
  if (number == kClusterBarrier) {
    waiting_for_cluster_ |= 1U << warp.index;
    return;
  }
  Barrier& barrier = barriers_[number];
  const uint32_t threads = warp.registers.lanes<uint32_t>(op.ins[1])[*EachLane{lanes}];
  barrier.expected_warps = threads / kWarpSize;
  ++barrier.arrived_warps;
  if (waits) barrier.waiting |= 1U << warp.index;
  open_barriers_ |= 1U << number;
  release_if_complete(number);
}

void Block::release_if_complete(uint32_t number) {
  Barrier& barrier = barriers_[number];
  // Warps that have ended count as arrived.
  const auto ended = static_cast<uint32_t>(warps_.size()) - live_warps_;
  const bool everyone = barrier.arrived_warps >= live_warps_;
  const bool complete = barrier.expected_warps == 0
                            ? everyone
                            : barrier.arrived_warps + (everyone ? ended : 0) >= barrier.expected_warps;
  if (!complete) return;
  for (const uint32_t warp : EachLane{barrier.waiting}) {
    warps_[warp].leave_barrier([](Warp& waiting, const MicroOp& op, LaneMask lanes) {
      op.detail<AfterBarrier>().finish(waiting, op, lanes);
    });
  }
  barrier = {};
  open_barriers_ &= ~(1U << number);
}

void Block::spend(const Warp& warp, uint64_t warp_steps) {
  steps += warp_steps;
  log.work += warp_steps;
  throw_if_interrupted();
  if (ordered && options.host == nullptr) memory.pack_marks();
  if (steps > options.max_steps && warp_steps != 0) warp.fault_endless();
}

std::string Block::missing_data_hint(ExitCode code) const {
  const std::vector<std::string> names = memory.names_of(branch_sources);
  if (names.empty() || code != ExitCode::bad_input) return "";
  return fmt::format(". Branches so far depended on '{}', taken as zeros: give the data with --data {}=FILE",
                     fmt::join(names, "', '"), names.front());
}

}  // namespace coalcheck::simulate
