#include "simulate/reach/unreached.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "simulate/reach/lane_patterns.h"
#include "simulate/reach/prover.h"
#include "support/interrupt.h"

namespace coalcheck::simulate {
namespace {

// For all searches of a launch. It is enough to try a short hash of blockIdx on a million blocks.
constexpr uint64_t kProverSteps = 150'000'000;
constexpr uint64_t kMostShares = 4;  // A search may take 1/N of the steps left if others wait, up to this N.
constexpr std::array kAxes = {&Dim3::x, &Dim3::y, &Dim3::z};

bool was_reached(const Block& worker, const Counter& counter, uint32_t site) {
  return !counter.tallies(site).empty() || worker.log.unjudged[worker.program.sites[site].place].has_value();
}

// Distinguishes accesses as the programmer wrote them, so that unrolled copies of one compare equal.
struct Identity {
  std::tuple<SourceLine, std::vector<SourceLine>, Op, std::optional<std::set<uint32_t>>>
      written;  // Last, its regions.
  uint64_t lane_pattern;
  uint32_t loop;
};

// A set of accesses that also matches their unrolled copies. In one loop body, copies have the same lane
// pattern. A remainder loop's may differ, so across loops the source line and the buffer must suffice.
class Copies {
 public:
  void add(const Identity& access) {
    Seen& seen = seen_[access.written];
    seen.lane_patterns.insert(access.lane_pattern);
    if (std::get<SourceLine>(access.written).line != 0) seen.loops.insert(access.loop);
  }
  bool hold(const Identity& access) const {
    const auto found = seen_.find(access.written);
    if (found == seen_.end()) return false;
    const Seen& seen = found->second;
    return seen.lane_patterns.contains(access.lane_pattern) ||
           seen.loops.size() > seen.loops.count(access.loop);
  }

 private:
  struct Seen {
    std::set<uint64_t> lane_patterns;
    std::set<uint32_t> loops;
  };
  std::map<decltype(Identity::written), Seen> seen_;
};

class Search {
 public:
  Search(const Block& worker, const Counter& counter, Sharing sharing, const SampledBlocks& sample)
      : worker_(worker),
        counter_(counter),
        sharing_(sharing),
        sample_(sample),
        program_(worker.program),
        slicer_(program_),
        lane_patterns_(find_lane_patterns(program_)),
        quiet_block_(program_, worker.launch, worker.options, worker.memory, false, {}),
        scratch_(quiet_block_, 0) {
    for (uint32_t site = 0; site < program_.sites.size(); ++site) {
      if (program_.sites[site].listed_if_unreached) missed_.push_back(site);
    }
    note_reached();
  }

  Reach run() {
    std::vector<uint32_t> wanted = missed_;
    std::erase_if(wanted, [&](uint32_t site) { return reached_.hold(identity_of(site)); });
    std::map<std::pair<uint32_t, Slot>, Fate>
        fates;  // Ops share their fate if they share a node and a guard.
    std::vector<std::pair<uint32_t, Fate>> open;
    Copies listed;
    for (size_t n = 0; n < wanted.size(); ++n) {
      const Identity identity = identity_of(wanted[n]);
      if (reached_.hold(identity) || listed.hold(identity)) continue;
      const uint32_t op = program_.sites[wanted[n]].op_index;
      const auto [entry, is_new] = fates.try_emplace(
          {slicer_.control.node_of(op), 2 * program_.ops[op].guard + (program_.ops[op].guard_flip & 1)});
      if (is_new) entry->second = look_for(wanted[n], std::min<uint64_t>(wanted.size() - n, kMostShares));
      if (entry->second == Fate::settled) continue;
      listed.add(identity);
      open.emplace_back(wanted[n], entry->second);
    }
    for (const auto& [site, fate] : open) {
      if (!reached_.hold(identity_of(site))) list(site, fate);
    }
    return std::move(reach_);
  }

 private:
  enum class Fate { settled, behind_data, outside_sample };

  std::optional<std::set<uint32_t>> regions_at(const MemorySite& site) const {
    const auto use = program_.global_uses.find(site.op_index);
    return use == program_.global_uses.end() ? std::nullopt
                                             : regions_of(use->second, program_, worker_.memory);
  }

  Identity identity_of(uint32_t index) const {
    const MemorySite& site = program_.sites[index];
    return {{program_.places[site.place].source, site.callers, site.op, regions_at(site)},
            lane_patterns_.at(site.op_index),
            slicer_.control.loops[slicer_.control.node_of(site.op_index)]};
  }

  // Returns whether anything was reached since the last call.
  bool note_reached() {
    return 0 != std::erase_if(missed_, [&](uint32_t site) {
             const bool reached = was_reached(worker_, counter_, site);
             if (reached) reached_.add(identity_of(site));
             return reached;
           });
  }

  void list(uint32_t index, Fate fate) {
    const MemorySite& site = program_.sites[index];
    const auto regions = regions_at(site);
    const bool has_one_buffer = regions && regions->size() == 1;
    reach_.unreached.push_back({program_.places[site.place].source, site.op,
                                has_one_buffer ? worker_.memory.region(*regions->begin()).buffer.name : "",
                                fate == Fate::outside_sample});
  }

  // The grid, with only the first block along each axis that makes no difference to whether the op runs.
  Box blocks_that_differ(uint32_t op) const {
    std::set<Slot> inputs;
    bool sees_other_blocks = false;
    for (const uint32_t index : slicer_.deciding(op, true)) {
      inputs.insert(program_.ops[index].ins.begin(), program_.ops[index].ins.end());
      sees_other_blocks |= sharing_ != Sharing::none && (program_.ops[index].reads_cells & kGlobalCells) != 0;
    }
    Box box{{0, 0, 0}, {0, 0, 0}};
    for (const auto axis : kAxes) {
      const auto read_at = [&](const Program::Special& special, uint32_t coordinate) {
        Dim3 position{0, 0, 0};
        position.*axis = coordinate;
        return special.read(worker_.first_thread(position));
      };
      const auto tells = [&](const Program::Special& special) {
        const uint32_t first = read_at(special, 0);
        return inputs.contains(special.slot) &&
               (read_at(special, 1) != first || read_at(special, worker_.cluster_size.*axis) != first);
      };
      if (sees_other_blocks || std::ranges::any_of(program_.specials, tells)) {
        box.last.*axis = worker_.launch.grid.*axis - 1;
      }
    }
    return box;
  }

  Fate look_for(uint32_t site, uint64_t shares) {
    const Fate if_in_doubt = sample_.is_whole_launch ? Fate::behind_data : Fate::outside_sample;
    if (steps_ >= kProverSteps) return if_in_doubt;
    const uint32_t op = program_.sites[site].op_index;
    const std::vector<uint32_t> slice = slicer_.deciding(op, false);
    steps_ += slice.size() + program_.ops.size() / 16;
    const auto is_behind_data = [&] {
      const auto is_steered = [&](uint32_t index) { return worker_.log.steered_by_missing_data[index] != 0; };
      return is_steered(op) || std::ranges::any_of(slice, is_steered);
    };
    if (sample_.is_whole_launch && !is_behind_data()) return Fate::settled;

    const uint64_t limit = steps_ + (kProverSteps - std::min(steps_, kProverSteps)) / shares;
    Prover prover(slicer_.control, slice, op, scratch_, sharing_ == Sharing::none);
    for (std::vector<Box> boxes = {blocks_that_differ(op)}; !boxes.empty();) {
      throw_if_interrupted();
      if (steps_ > limit) return is_behind_data() ? Fate::behind_data : if_in_doubt;
      const Box box = boxes.back();
      boxes.pop_back();
      if (!prover.may_reach(box, steps_)) continue;
      if (box.first != box.last) {
        split(box, boxes);
        continue;
      }
      if (!is_behind_data() && !sample_.holds(box.first)) {
        if (!sample_.add(box.first)) return Fate::outside_sample;
        if (note_reached()) reach_.found_blocks.push_back(box.first);
        if (was_reached(worker_, counter_, site)) return Fate::settled;
      }
      if (is_behind_data()) return Fate::behind_data;
    }
    return Fate::settled;
  }

  // Halves the longest side. The lower half comes off the stack first.
  static void split(const Box& box, std::vector<Box>& boxes) {
    const auto length = [&](uint32_t Dim3::*side) { return box.last.*side - box.first.*side; };
    const auto axis = std::ranges::max(kAxes, {}, length);
    Box lower = box;
    Box upper = box;
    lower.last.*axis = box.first.*axis + length(axis) / 2;
    upper.first.*axis = lower.last.*axis + 1;
    boxes.insert(boxes.end(), {upper, lower});
  }

  const Block& worker_;
  const Counter& counter_;
  const Sharing sharing_;
  const SampledBlocks& sample_;
  const Program& program_;
  const Slicer slicer_;
  const std::map<uint32_t, uint64_t> lane_patterns_;
  Block quiet_block_;
  Warp scratch_;
  std::vector<uint32_t> missed_;  // Sites.
  Copies reached_;
  uint64_t steps_ = 0;
  Reach reach_;
};

}  // namespace

Reach account_for_unreached(const Block& worker, const Counter& counter, Sharing sharing,
                            const SampledBlocks& sample) {
  if (sample.is_whole_launch && (worker.log.branch_sources & kMissingData) == 0) return {};
  for (uint32_t site = 0; site < worker.program.sites.size(); ++site) {
    if (worker.program.sites[site].listed_if_unreached && !was_reached(worker, counter, site)) {
      return Search(worker, counter, sharing, sample).run();
    }
  }
  return {};
}

}  // namespace coalcheck::simulate
