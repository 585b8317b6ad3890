#include "simulate/simulate.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "simulate/block_order.h"
#include "simulate/count/describe.h"
#include "simulate/device.h"
#include "simulate/host.h"
#include "simulate/launch_limits.h"
#include "simulate/machine/cluster.h"
#include "simulate/reach/unreached.h"
#include "simulate/stand_ins.h"
#include "support/parallel.h"
#include "types/names.h"

namespace coalcheck::simulate {
namespace {

constexpr uint64_t kFirstRoundClusters = 4;
constexpr uint64_t kStepsBeforeHostsTurn = 1 << 20;

// Runs a cluster to its end with no other running. A loop that looked like a spin-wait may end by itself.
void run_alone(Cluster& worker, uint64_t ordinal, Dim3 position) {
  for (bool ended = worker.run(ordinal, position); !ended;) ended = worker.resume();
}

// A kernel may poll what the host or another launch writes. One block at a time keeps its output in order.
Sharing sharing_with_host(const Program& program) {
  const auto polls = [](const auto& use) { return use.second.may_wait; };
  if (std::ranges::any_of(program.global_uses, polls)) return Sharing::may_wait;
  return program.prints ? Sharing::may_read : Sharing::none;
}

// Runs the clusters of a launch, each at most once. Without explicit clusters, each is one block.
//
// They run in rounds, whose sizes depend only on the work counted so far, never on the time taken. First come
// some in index order ("upwards"), then some in the SampleOrder, and last those that reach/ finds for
// accesses that nothing has executed.
class Execution {
 public:
  Execution(const Program& program, const launch::Launch& launch, const Options& options,
            GlobalMemory& memory)
      : program_(program),
        launch_(launch),
        options_(options),
        memory_(memory),
        cluster_size_(cluster_size_of(program, launch)),
        ranks_(static_cast<unsigned>(cluster_size_.volume())),
        grid_(in_clusters(launch.grid, cluster_size_)),
        total_(grid_.volume()),
        sharing_(std::max(find_sharing(program, memory),
                          options.host != nullptr ? sharing_with_host(program) : Sharing::none)),
        sample_(grid_),
        workers_(sharing_ == Sharing::none ? std::max(options.workers, 1U) : 1),
        counters_(workers_.size() * ranks_, Counter(program, options.arch)) {}

  Outcome run() {
    // An uncounted launch may be running while a counted one waits, which still needs its originals.
    if (options_.counts && replays_on_results(program_, sharing_)) memory_.keep_originals(false);
    for (uint64_t clusters = next_round(); clusters != 0; clusters = next_round()) {
      if (sharing_ == Sharing::may_wait) {
        run_together(clusters);
      } else {
        run_round(clusters);
      }
    }
    for (unsigned index = 0; index < workers_.size(); ++index) collect(index);
    return outcome(options_.counts ? look_further() : Reach{});
  }

 private:
  Cluster& worker(unsigned index) {
    const auto observers_for = [&](uint32_t rank) {
      std::vector<Observer*> observers;
      if (options_.counts) observers.push_back(&counters_[index * ranks_ + rank]);
      if (options_.observer_for) observers.push_back(&options_.observer_for(index * ranks_ + rank));
      return observers;
    };
    if (!workers_[index]) {
      workers_[index] = std::make_unique<Cluster>(program_, launch_, options_, memory_,
                                                  sharing_ != Sharing::none, observers_for);
    }
    return *workers_[index];
  }

  // Moves what a worker's blocks have logged and counted to the first block of the first worker.
  void collect(unsigned index) {
    RunLog& first = worker(0).blocks.front().log;
    for (unsigned rank = index == 0 ? 1 : 0; workers_[index] && rank < ranks_; ++rank) {
      first.merge(std::exchange(workers_[index]->blocks[rank].log, {program_, memory_.region_count()}));
      workers_[index]->blocks[rank].forget_repeats();
      counters_.front().merge(std::exchange(counters_[index * ranks_ + rank], {program_, options_.arch}));
    }
  }

  uint64_t work_done() const {
    uint64_t work = 0;
    for (const auto& each : workers_) {
      if (!each) continue;
      for (const Block& block : each->blocks) work += block.log.work;
    }
    return work;
  }

  // A launch that is nearly within the budget is finished, for the sake of exact counts.
  bool will_finish() const {
    return options_.exact || total_ <= 2 * options_.work_budget / (work_done() / done_ + 1);
  }

  uint64_t next_round() const {
    if (options_.exact) return total_ - done_;
    if (done_ == 0) return std::min(total_, kFirstRoundClusters);
    const uint64_t work = work_done();
    const uint64_t affordable =
        will_finish() ? total_
                      : (options_.work_budget - std::min(work, options_.work_budget)) / (work / done_ + 1);
    return std::min({total_ - done_, affordable, 7 * done_});
  }

  // Clusters that may depend on each other run in index order, unless none does and a sample is needed.
  bool goes_upwards() {
    if (options_.exact) return true;
    if (sharing_ == Sharing::none || sampled_ != 0) return false;
    const auto is_steered = [](const Block& block) { return block.log.steered_by_other_block; };
    return done_ == 0 || std::ranges::any_of(worker(0).blocks, is_steered) || will_finish();
  }

  void run_round(uint64_t clusters) {
    const bool upwards = goes_upwards();
    std::vector<uint64_t> chosen;
    while (!upwards && chosen.size() < clusters) {
      if (const uint64_t next = sample_[sampled_++]; next >= upwards_) chosen.push_back(next);
    }
    parallel_for(clusters, static_cast<unsigned>(workers_.size()), [&](size_t index, unsigned thread) {
      run_alone(worker(thread), done_ + index, grid_.coordinates(upwards ? upwards_ + index : chosen[index]));
    });
    done_ += clusters;
    if (upwards) upwards_ += clusters;
  }

  // Runs this many more clusters in index order, and any later ones that those wait for. A waiting cluster
  // keeps its worker, and the next cluster gets another, all on this thread.
  void run_together(uint64_t clusters) {
    const uint64_t goal = done_ + clusters;
    const uint64_t most_waiting = std::max<uint64_t>(max_resident_blocks(program_, launch_) / ranks_, 1);
    std::vector<unsigned> idle(workers_.size());
    std::iota(idle.rbegin(), idle.rend(), 0U);
    std::vector<unsigned> waiting;
    uint64_t vain_steps = 0;     // Since anything that they poll changed.
    uint64_t waiting_steps = 0;  // Since a cluster ended, or the host had its turn.
    while (done_ < goal || !waiting.empty()) {
      for (bool ended = false; !ended && done_ < total_ && waiting.size() < most_waiting;
           upwards_ = ++done_) {
        if (idle.empty()) {
          idle.push_back(static_cast<unsigned>(workers_.size()));
          workers_.emplace_back();
          counters_.resize(workers_.size() * ranks_, Counter(program_, options_.arch));
        }
        ended = worker(idle.back()).run(done_, grid_.coordinates(done_));
        if (ended) continue;
        waiting.push_back(idle.back());
        idle.pop_back();
      }
      const size_t were_waiting = waiting.size();
      uint64_t steps = 0;
      const bool changed = resume_all(waiting, idle, steps);
      vain_steps = changed ? 0 : vain_steps + steps;
      // A loop whose values change is most likely at work, and seldom waits for the host.
      waiting_steps = waiting.size() < were_waiting ? 0 : waiting_steps + (changed ? steps / 64 + 1 : steps);
      if (waiting_steps > kStepsBeforeHostsTurn && options_.host != nullptr && !waiting.empty()) {
        waiting_steps = 0;
        if (give_way(worker(waiting.front()).waiting_warp())) vain_steps = 0;
      }
      if (vain_steps <= std::min(options_.max_steps, kDefaultMaxSteps)) continue;
      const Warp& stuck = worker(waiting.front()).waiting_warp();
      if (done_ != total_) {
        throw stuck.waiting("another block",
                            fmt::format(", and the CPU can run only {} of its {} blocks together",
                                        most_waiting * ranks_, total_ * ranks_));
      }
      if (options_.host == nullptr) stuck.fault_endless();
      throw stuck.waiting("something", ", and no other thread or kernel is left that could");
    }
  }

  // Returns whether the wait may still end.
  bool give_way(const Warp& stuck) {
    const Error waiting = stuck.waiting("the host or another kernel");
    bool may_end = false;
    memory_.set_launch_aside([&] { may_end = options_.host->give_way(waiting); });
    for (const std::unique_ptr<Cluster>& cluster : workers_) {
      if (!cluster) continue;
      for (Block& block : cluster->blocks) block.after_pause(may_end);
    }
    return may_end;
  }

  // Resumes each waiting worker, and adds up their steps. Returns true if any progressed, or none waits.
  bool resume_all(std::vector<unsigned>& waiting, std::vector<unsigned>& idle, uint64_t& steps) {
    bool changed = waiting.empty();
    std::erase_if(waiting, [&](unsigned index) {
      Cluster& cluster = worker(index);
      const uint64_t signature = cluster.wait_signature();
      const uint64_t steps_before = cluster.steps();
      const bool ended = cluster.resume();
      steps += cluster.steps() - steps_before;
      changed |= ended || cluster.wait_signature() != signature;
      if (ended) idle.push_back(index);
      return ended;
    });
    return changed;
  }

  Reach look_further() {
    const Block& first = worker(0).blocks.front();
    const uint64_t work_limit = first.log.work + options_.work_budget;
    std::unordered_set<uint64_t> added;
    const auto holds = [&](Dim3 position) {
      const uint64_t cluster = grid_.linear(in_clusters(position, cluster_size_));
      return cluster < upwards_ || sample_.ordinal_of(cluster) < sampled_ || added.contains(cluster);
    };
    const auto add = [&](Dim3 position) {
      if (sharing_ == Sharing::may_wait || first.log.work > work_limit) return false;
      const Dim3 cluster = in_clusters(position, cluster_size_);
      added.insert(grid_.linear(cluster));
      run_alone(worker(0), done_++, cluster);
      collect(0);
      return true;
    };
    return account_for_unreached(first, counters_.front(), sharing_, {done_ == total_, holds, add});
  }

  Outcome outcome(Reach reach) {
    RunLog& log = worker(0).blocks.front().log;
    log.children.insert(log.children.end(), log.tail_children.begin(), log.tail_children.end());
    Outcome outcome{
        .result = {.symbol = launch_.symbol,
                   .grid = launch_.grid,
                   .block = launch_.block,
                   .arch = options_.arch,
                   .coverage = {Coverage::Unit::blocks, done_ * ranks_, total_ * ranks_},
                   .steps_per_block = static_cast<double>(log.steps) / static_cast<double>(done_ * ranks_),
                   .most_steps = log.most_steps,
                   .unreached = std::move(reach.unreached)},
        .strayed = log.strayed,
        .work = log.work,
        .divergent_addresses = counters_.front().divergent_addresses(),
        .children = std::move(log.children)};
    describe(counters_.front(), log, program_, memory_, outcome);
    add_notes(log, program_, *launch_.code, memory_, reach.found_blocks, outcome.result.notes);
    for (const uint32_t index : memory_.buffer_regions()) {
      Region& region = memory_.region(index);
      outcome.buffer_addresses.push_back(region_address(index));
      outcome.extents_bytes.push_back(log.extents_bytes[index]);
      outcome.written.push_back(region.written);
      if (options_.keep_memory) outcome.buffers.push_back(region.read(0, log.extents_bytes[index]));
    }
    return outcome;
  }

  const Program& program_;
  const launch::Launch& launch_;
  const Options& options_;
  GlobalMemory& memory_;
  const Dim3 cluster_size_;
  const unsigned ranks_;  // Blocks in a cluster.
  const Dim3 grid_;       // In clusters, as are all counts here.
  const uint64_t total_;
  const Sharing sharing_;
  const SampleOrder sample_;
  std::vector<std::unique_ptr<Cluster>> workers_;
  std::deque<Counter> counters_;  // One for each block of each worker.
  uint64_t done_ = 0;
  uint64_t upwards_ = 0;  // All clusters below this have run,
  uint64_t sampled_ = 0;  // and so have those at the places below this in the SampleOrder.
};

void start(const Program& program, const launch::Launch& launch, const Options& options,
           GlobalMemory& memory) {
  check_launch(program, launch, options.arch);
  memory.start_launch(program, launch);
  add_stand_ins(program, memory);
}

}  // namespace

Outcome run(Device& device, const Program& program, const launch::Launch& launch, const Options& options) {
  start(program, launch, options, device.memory());
  return Execution(program, launch, options, device.memory()).run();
}

Outcome run(const Program& program, const launch::Launch& launch, const Options& options) {
  Device device;
  return run(device, program, launch, options);
}

uint64_t run_blocks(const Program& program, const launch::Launch& launch, std::span<const Dim3> blocks,
                    Observer& observer, const Options& options) {
  if (cluster_size_of(program, launch).volume() > 1) {
    throw CannotMeasure("the kernel's blocks run in clusters, so they can't be run one by one");
  }
  GlobalMemory memory;
  if (options.rewound != nullptr) memory.start_from(options.rewound->memory());
  start(program, launch, options, memory);
  Cluster block(program, launch, options, memory, find_sharing(program, memory) != Sharing::none,
                [&](uint32_t) { return std::vector{&observer}; });
  for (size_t ordinal = 0; ordinal < blocks.size(); ++ordinal) {
    // An apparent spin-wait may end by itself, but a real one must not be recorded as the kernel's work.
    constexpr uint32_t kMostResumptions = 4;
    uint32_t resumptions = 0;
    for (bool ended = block.run(ordinal, blocks[ordinal]); !ended; ended = block.resume()) {
      if (++resumptions > kMostResumptions) {
        throw block.waiting_warp().waiting("another block", ", and only some blocks are being run");
      }
    }
  }
  return block.blocks.front().log.steps;
}

}  // namespace coalcheck::simulate
