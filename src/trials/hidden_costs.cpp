#include "trials/hidden_costs.h"

#include <algorithm>
#include <map>

#include "report/wording/hidden_costs.h"
#include "support/lists.h"
#include "timing/edits.h"
#include "timing/occupancy.h"
#include "types/rules.h"

namespace coalcheck::trials {
namespace {

using timing::kUsualThreads;
using timing::kWidestBytes;
using timing::MemorySpace;
using timing::Stream;

// Words of 4 B come near enough to the speed of DRAM, and are what everyone writes.
constexpr uint32_t kWideEnoughBytes = 4;
// Lanes are idle if no load that counts has more than this many. A reduction's last steps don't count.
constexpr double kFewLanes = 16;
constexpr double kShareThatCounts = 0.1;
// A private array can move to registers if it leaves room for the rest.
constexpr uint32_t kMostPrivateBytes = 512;

// The average request of a stream.
struct LaneUse {
  double active = 0;
  double addresses = 0;
  double first_lane = 0;  // The share of requests in which it is active.
};

Remedy remedy(RemedyKind kind, Edit edit) { return {.kind = kind, .edits = {edit}}; }

class Search {
 public:
  Search(const Trials& trials, const Result& result)
      : trials_(trials),
        recording_(trials.original().recording),
        result_(result),
        lanes_(recording_.streams.size()) {
    for (const timing::RecordedBlock& block : recording_.blocks) {
      for (const timing::RecordedRequest& request : block.requests) {
        const Stream& stream = recording_.streams[request.stream];
        const LaneMask distinct = first_at_each_address(request.addresses, request.active);
        lanes_[request.stream].active += static_cast<double>(std::popcount(request.active)) / stream.recorded;
        lanes_[request.stream].addresses += static_cast<double>(std::popcount(distinct)) / stream.recorded;
        lanes_[request.stream].first_lane += static_cast<double>(request.active & 1) / stream.recorded;
      }
    }
  }

  std::vector<Proposal> run() {
    if (!find_tiny_blocks() && !find_idle_lanes()) find_narrow_accesses();
    for (uint32_t array = 0; array < recording_.arrays.size(); ++array) {
      find_queued_atomics(array);
      find_constant_divergence(array);
      find_landing_conflicts(array);
    }
    find_local_memory();
    find_few_warps();
    return std::move(proposals_);
  }

 private:
  // The busiest first.
  template <class Predicate>
  std::vector<uint32_t> streams_where(Predicate holds) const {
    std::vector<uint32_t> streams;
    for (uint32_t index = 0; index < recording_.streams.size(); ++index) {
      if (recording_.streams[index].recorded != 0 && holds(recording_.streams[index], index)) {
        streams.push_back(index);
      }
    }
    std::ranges::stable_sort(streams, std::greater{},
                             [&](uint32_t index) { return recording_.streams[index].requests; });
    return streams;
  }

  std::vector<uint32_t> global_streams() const {
    return streams_where([](const Stream& stream, uint32_t) { return stream.space == MemorySpace::global; });
  }

  double busy_share(Part part) const {
    return trials_.original().time.busy_ns.at(static_cast<size_t>(part)) / trials_.original().time.ns;
  }

  // A finding about the launch as a whole has the place of its busiest access, but no buffer and no rows.
  Proposal& propose(Cause cause, const HiddenCost& seen, std::vector<uint32_t> streams,
                    std::vector<Remedy> remedies) {
    const bool about_launch =
        std::holds_alternative<hidden::TinyBlocks>(seen) || std::holds_alternative<hidden::FewWarps>(seen);
    Finding finding{.cause = cause, .remedies = std::move(remedies)};
    for (const uint32_t index : streams) {
      const Stream& stream = recording_.streams[index];
      const std::string& name = recording_.arrays[stream.array].name;
      if (index == streams.front()) finding.stack = stream.stack;
      if (about_launch) break;
      if (index == streams.front()) finding.buffer = name;
      if (name != finding.buffer) add_if_new(finding.other_buffers, name);
      for (uint32_t row = 0; row < result_.accesses.size(); ++row) {
        if (stream.is_among(result_.accesses[row].measured)) add_if_new(finding.accesses, row);
      }
    }
    if (!finding.stack.empty()) finding.source = finding.stack.front();
    if (!finding.accesses.empty()) finding.source = result_.accesses[finding.accesses.front()].source;
    report::explain(seen, finding);
    return proposals_.emplace_back(Proposal{std::move(finding), std::move(streams)});
  }

  bool find_tiny_blocks() {
    const Dim3 block = recording_.block;
    const uint32_t threads = recording_.needs.threads;
    const uint32_t merged = std::bit_floor(kUsualThreads / threads);
    const bool idle = recording_.has_idle_blocks();
    const bool start_slowly = !recording_.filling.ignores_block_size && busy_share(Part::block_starts) > 0.8;
    if (merged < 2 || !(idle || start_slowly)) return false;
    // Blocks grow along x as far as the grid goes, and then along y.
    const uint32_t along_x = std::min(merged, std::bit_floor(recording_.grid.x));
    const Dim3 better{block.x * along_x, block.y * (merged / along_x), block.z};
    const Dim3 grid{(recording_.grid.x - 1) / along_x + 1, (recording_.grid.y - 1) / (merged / along_x) + 1,
                    recording_.grid.z};
    std::vector<Remedy> remedies;
    // Threads that share memory rely on the size of their block.
    if (recording_.needs.shared_bytes == 0) {
      remedies.push_back(remedy(RemedyKind::block_shape, edit::Reshape{better}));
    }
    remedies.push_back({.kind = RemedyKind::remap, .edits = {edit::FillWarps{}, edit::FillSm{}}});
    propose(idle ? Cause::idle_lanes : Cause::low_occupancy, hidden::TinyBlocks{block, better, grid},
            global_streams(), std::move(remedies))
        .only_if_costly = !idle;
    return idle;
  }

  // As a thread does that keeps the best that it has seen. Its steps can't be dealt out to other threads.
  bool overwrites_its_results(const std::vector<uint32_t>& streams) const {
    std::map<uint32_t, double> stored_bytes;  // By array.
    for (const uint32_t index : streams) {
      const Stream& stream = recording_.streams[index];
      if (stream.op != Op::store) continue;
      stored_bytes[stream.array] += stream.requests * lanes_[index].active * stream.width_bytes;
    }
    return std::ranges::any_of(stored_bytes, [&](const auto& stored) {
      return stored.second > 2 * recording_.arrays[stored.first].used_bytes;
    });
  }

  bool find_idle_lanes() {
    const std::vector<uint32_t> all = global_streams();
    double requests = 0;
    for (const uint32_t index : all) requests += recording_.streams[index].requests;
    std::vector<uint32_t> idle;
    double most_lanes = 0;
    double idle_requests = 0;
    double broadcasts = 0;
    for (const uint32_t index : all) {
      if (lanes_[index].active > kFewLanes && lanes_[index].addresses < 2) {
        broadcasts += recording_.streams[index].requests;
      } else if (lanes_[index].active <= kFewLanes) {
        idle.push_back(index);
        idle_requests += recording_.streams[index].requests;
        most_lanes = std::max(most_lanes, lanes_[index].active);
      } else if (recording_.streams[index].requests >
                 kShareThatCounts * requests / static_cast<double>(all.size())) {
        return false;
      }
    }
    // A few values for the whole warp, such as where its row starts, say nothing either way. Many more show
    // that all lanes are busy searching.
    constexpr double kMostBroadcastsForARequest = 8;
    if (broadcasts > kMostBroadcastsForARequest * idle_requests) return false;
    // Where a few lanes only store, all may have worked on the result.
    const auto writes = [&](uint32_t index) { return recording_.streams[index].op != Op::load; };
    if (std::ranges::all_of(idle, writes) || recording_.needs.shared_bytes != 0 ||
        recording_.block_count * recording_.needs.warps() < kWarpSize) {
      return false;
    }
    const bool any_lane = lanes_[idle.front()].first_lane < 0.5;
    if (any_lane && overwrites_its_results(idle)) return false;
    propose(Cause::idle_lanes, hidden::IdleLanes{most_lanes, any_lane}, idle,
            {remedy(RemedyKind::remap, edit::FillWarps{})})
        .only_if_costly = true;
    return true;
  }

  // Those narrow accesses whose lanes take a good part of each sector. Strided ones have another finding.
  void find_narrow_accesses() {
    const std::vector<uint32_t> narrow = streams_where([&](const Stream& stream, uint32_t index) {
      const timing::MeanTraffic& mean = trials_.means()[index];
      return stream.space == MemorySpace::global && stream.op != Op::atomic &&
             stream.width_bytes < kWideEnoughBytes && lanes_[index].addresses > kFewLanes &&
             mean.sectors <= mean.ideal_sectors + 1;
    });
    if (narrow.empty()) return;
    const uint32_t width_bytes = recording_.streams[narrow.front()].width_bytes;
    // No wider than lets the kernel's other elements be one access too, but a whole word at least.
    uint32_t widest_bytes = 1;
    for (const uint32_t index : global_streams()) {
      if (lanes_[index].addresses >= 2) {
        widest_bytes = std::max(widest_bytes, recording_.streams[index].width_bytes);
      }
    }
    const uint32_t factor = std::max(kWidestBytes / widest_bytes, kWideEnoughBytes / width_bytes);
    const bool loads = recording_.streams[narrow.front()].op == Op::load;
    const bool shifted = std::ranges::any_of(narrow, [&](uint32_t index) {
      const timing::MeanTraffic& mean = trials_.means()[index];
      return recording_.streams[index].op == Op::load && mean.sectors >= mean.ideal_sectors + 0.5;
    });
    propose(Cause::narrow_access, hidden::NarrowAccess{width_bytes, factor, loads, shifted}, narrow,
            {remedy(RemedyKind::widen, edit::Coarsen{factor})})
        .only_if_costly = true;
  }

  // From the lowest address that a stream has in the first block to the highest.
  uint64_t span_in_block(uint32_t stream) const {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (const timing::RecordedRequest& request : recording_.blocks.front().requests) {
      for (const uint32_t lane : EachLane{request.stream == stream ? request.active : 0}) {
        lowest = std::min<uint64_t>(lowest, request.addresses[lane]);
        highest = std::max<uint64_t>(highest, request.addresses[lane]);
      }
    }
    return highest - std::min(lowest, highest);
  }

  void find_queued_atomics(uint32_t array) {
    const std::vector<uint32_t> atomics = streams_where([&](const Stream& stream, uint32_t) {
      return stream.array == array && stream.space == MemorySpace::global && stream.op == Op::atomic;
    });
    if (atomics.empty()) return;
    const double lanes = lanes_[atomics.front()].active / lanes_[atomics.front()].addresses;
    if (lanes < 2 && busy_share(Part::atomics) < 0.5) return;
    // A block can gather its updates in as much shared memory as it may declare.
    if (lanes < 2 && span_in_block(atomics.front()) > kStaticSharedBytes) return;
    std::vector<Remedy> remedies;
    if (lanes >= 2) remedies.push_back(remedy(RemedyKind::reduce_first, edit::CombineLanes{}));
    remedies.push_back(remedy(RemedyKind::stage, edit::Regroup{.through_shared = true}));
    propose(Cause::same_address, hidden::SameAddress{lanes, recording_.streams[atomics.front()].atomic_use},
            atomics, std::move(remedies));
  }

  void find_constant_divergence(uint32_t array) {
    const std::vector<uint32_t> reads = streams_where([&](const Stream& stream, uint32_t index) {
      return stream.array == array && stream.space == MemorySpace::constant &&
             trials_.means()[index].sectors >= 2;
    });
    if (reads.empty()) return;
    propose(Cause::constant_divergence, hidden::ConstantDivergence{trials_.means()[reads.front()].sectors},
            reads, {remedy(RemedyKind::move_to_global, edit::ToGlobal{})});
  }

  void find_landing_conflicts(uint32_t array) {
    const std::vector<uint32_t> landings = streams_where([&](const Stream& stream, uint32_t index) {
      const timing::MeanTraffic& mean = trials_.means()[index];
      return stream.array == array && stream.space == MemorySpace::shared && stream.asynchronous &&
             mean.sectors >= 1.5 * mean.ideal_sectors;
    });
    if (landings.empty()) return;
    const timing::MeanTraffic& mean = trials_.means()[landings.front()];
    hidden::LandingConflict seen{mean.sectors, mean.ideal_sectors,
                                 recording_.streams[landings.front()].width_bytes};
    for (const timing::RecordedRequest& request : recording_.blocks.front().requests) {
      if (request.stream != landings.front() || (request.active & 7) != 7) continue;
      const uint64_t step = request.addresses[1] - request.addresses[0];
      if (step == request.addresses[2] - request.addresses[1] && step >= kSectorBytes &&
          step < recording_.needs.shared_bytes) {
        seen.row_bytes = step;
      }
    }
    std::vector<Remedy> remedies;
    if (seen.row_bytes != 0) {
      const auto bytes = static_cast<uint64_t>(recording_.arrays[array].span_bytes());
      remedies.push_back(remedy(RemedyKind::pad, edit::Pad{seen.row_bytes, seen.width_bytes}));
      remedies.back().price = {Space::shared, bytes,
                               bytes + (bytes + seen.row_bytes - 1) / seen.row_bytes * seen.width_bytes};
    } else {
      remedies.push_back(remedy(RemedyKind::remap, edit::Regroup{}));
    }
    propose(Cause::bank_conflict, seen, landings, std::move(remedies));
  }

  // Local memory is interleaved, so lanes that store to one element of their own arrays lie side by side.
  bool lanes_store_alike() const {
    return std::ranges::all_of(recording_.blocks.front().requests,
                               [&](const timing::RecordedRequest& request) {
                                 const Stream& stream = recording_.streams[request.stream];
                                 return stream.space != MemorySpace::local || stream.op == Op::load ||
                                        count_sectors(request.addresses, request.active) * kSectorBytes <=
                                            kWarpSize * std::max(stream.width_bytes, kBankBytes);
                               });
  }

  void find_local_memory() {
    std::vector<uint32_t> local =
        streams_where([](const Stream& stream, uint32_t) { return stream.space == MemorySpace::local; });
    // It is usually a load whose index isn't a constant.
    std::stable_partition(local.begin(), local.end(),
                          [&](uint32_t index) { return recording_.streams[index].op == Op::load; });
    const timing::BlockNeeds& needs = recording_.needs;
    std::vector<Remedy> remedies = {remedy(RemedyKind::constant_index, edit::ToRegisters{})};
    if (!local.empty()) {
      if (needs.stack_bytes > kMostPrivateBytes) remedies.clear();
      propose(Cause::local_memory, hidden::PrivateArray{needs.stack_bytes, lanes_store_alike()}, local,
              std::move(remedies));
    } else if (recording_.spilled_words != 0) {
      propose(Cause::local_memory, hidden::Spills{needs.registers, needs.stack_bytes}, {},
              std::move(remedies));
    }
  }

  void find_few_warps() {
    using Because = hidden::FewWarps::Because;
    const timing::GpuModel& gpu = trials_.gpu;
    const timing::BlockNeeds& needs = recording_.needs;
    const uint32_t warps = trials_.original().time.resident_warps;
    // An SM without a block is lost time, whatever the others are busy with.
    const bool leaves_sms_idle = recording_.block_count * recording_.filling.times < gpu.sms;
    const bool only_waits = 2 * warps <= gpu.warps_per_sm && busy_share(Part::latency) >= 0.7;
    const bool leaves_schedulers_idle = warps < timing::kSchedulers;
    if (!leaves_sms_idle && !leaves_schedulers_idle && !only_waits) return;
    const timing::Occupancy room = timing::occupancy(needs, gpu);
    const uint32_t most_blocks = std::min(gpu.blocks_per_sm, gpu.warps_per_sm / needs.warps());
    hidden::FewWarps seen{.warps = warps, .most_warps = gpu.warps_per_sm, .threads = needs.threads};
    Remedy more_warps = remedy(RemedyKind::more_warps, edit::FillSm{});
    if (leaves_sms_idle || warps < room.blocks * needs.warps()) {
      seen.amount = static_cast<uint32_t>(recording_.block_count);
      seen.sms = gpu.sms;
      seen.better_threads = needs.threads < kWarpSize ? kUsualThreads : needs.threads;
      seen.better_amount =
          (needs.threads < kWarpSize ? gpu.warps_per_sm * kWarpSize / kUsualThreads : most_blocks) * gpu.sms;
      if (needs.threads < kWarpSize) more_warps.edits.insert(more_warps.edits.begin(), edit::FillWarps{});
    } else if (room.limit == timing::Occupancy::Limit::registers) {
      seen.because = Because::registers;
      seen.amount = needs.registers;
      seen.better_amount = gpu.registers_per_sm / (most_blocks * needs.warps() * kWarpSize);
    } else if (room.limit == timing::Occupancy::Limit::shared_memory) {
      seen.because = Because::shared_memory;
      seen.amount = needs.shared_bytes;
      seen.better_amount = (gpu.shared_bytes_per_sm / most_blocks / 1024 - 1) * 1024;
    } else {
      return;
    }
    propose(Cause::low_occupancy, seen, global_streams(), {std::move(more_warps)}).only_if_costly = true;
  }

  const Trials& trials_;
  const timing::Recording& recording_;
  const Result& result_;
  std::vector<LaneUse> lanes_;  // By stream.
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> find_hidden_costs(const Trials& trials, const Result& result) {
  return Search(trials, result).run();
}

}  // namespace coalcheck::trials
