#include "simulate/lower/elision.h"

#include <algorithm>

#include "simulate/facts/control_flow.h"
#include "simulate/lower/homes.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kMostHoistedSlots = 64;  // Each takes room in the processor's cache, for every warp.
constexpr size_t kMostFeeders = 8;
constexpr uint64_t kScaleBits = 20;
constexpr uint64_t kLargestScale = 1 << kScaleBits;

// For how long a register keeps its value in a warp. Each is longer than the one before.
enum class Steady : uint8_t {
  never,
  in_block,
  in_launch,
  everywhere,  // All threads of the launch have the same value.
};

class Elider {
 public:
  Elider(Program& program, const std::vector<bool>& surely_written)
      : program_(program),
        surely_written_(surely_written),
        steady_(program.slot_count),
        writes_(program.slot_count),
        last_write_(program.slot_count, kNoNode) {
    std::fill_n(steady_.begin(), program.first_register, Steady::everywhere);
    for (const Program::Special& special : program.specials) {
      steady_[special.slot] = special.varies_by_block ? Steady::in_block : Steady::in_launch;
    }
    for (const auto& [value, bits] : program.constants) constants_[value.slot] = bits;
    for (const MicroOp& op : program.ops) {
      for (const Slot out : op.outs) ++writes_[out];
    }
  }

  void run() {
    const std::vector<bool> starts = find_stretch_starts(program_);
    uint32_t stretch = 0;
    for (uint32_t index = 0; index < program_.ops.size(); ++index) {
      MicroOp& op = program_.ops[index];
      if (starts[index]) stretch = index;
      if (op.route != kNoRoute) find_key(program_.routes[op.route], op, stretch);
      if (defines_register(op) && op.tracking == Tracking::never) try_hoisting(op);
      for (const Slot out : op.outs) last_write_[out] = index;
    }
    fold_feeders();
  }

 private:
  // Whether the op is all that gives a register its value, and does nothing else.
  bool defines_register(const MicroOp& op) const {
    return op.role == Role::compute && op.arithmetic != Arithmetic::unknowable && op.guard == kAlways &&
           op.outs.size() == 1 && op.out_width != Width::predicate && op.outs[0] >= program_.first_lasting &&
           writes_[op.outs[0]] == 1 && surely_written_[op.outs[0]];
  }

  void try_hoisting(MicroOp& op) {
    Steady steady = Steady::everywhere;
    for (const Slot in : op.ins) steady = std::min(steady, steady_[in]);
    if (steady != Steady::never && op.arithmetic == Arithmetic::copy && op.in_widths[0] == op.out_width) {
      op.elision = Elision::aliased;
    } else if (steady >= Steady::in_launch && hoisted_slots_ < kMostHoistedSlots) {
      op.elision = Elision::hoisted;
      hoisted_slots_ += slots_in(op.out_width);
    }
    if (op.elision != Elision::none) steady_[op.outs[0]] = steady;
  }

  // The key in terms of an input of the op that computed it. Unset if the op is no such step.
  std::optional<AddressKey> through(const MicroOp& op, AddressKey key) const {
    size_t input = 0;
    const auto constant = op.ins.size() == 2 ? constants_.find(op.ins[1]) : constants_.end();
    const uint64_t amount = constant != constants_.end() ? constant->second : UINT64_MAX;
    if (op.arithmetic == Arithmetic::add) {
      input = steady_[op.ins[0]] == Steady::everywhere ? 1 : 0;
      if (steady_[op.ins[1 - input]] != Steady::everywhere) return std::nullopt;
    } else if (op.arithmetic == Arithmetic::multiply && amount - 1 < kLargestScale) {
      key.scale *= amount;
    } else if (op.arithmetic == Arithmetic::shift_left && amount < kScaleBits) {
      key.scale <<= amount;
    } else if (op.arithmetic != Arithmetic::copy) {
      return std::nullopt;
    }
    if (op.in_widths[input] > op.out_width || key.scale > kLargestScale) return std::nullopt;
    if (op.in_widths[input] < op.out_width) key.is_signed = op.is_signed;
    key.slot = op.ins[input];
    key.width = op.in_widths[input];
    return key;
  }

  // Follows the address back through this stretch. A word that was widened ends that, as words wrap around.
  void find_key(RoutePlan& plan, const MicroOp& access, uint32_t stretch) const {
    const Width width = access.in_widths[0];
    plan.key = {.slot = access.ins[0], .width = width};
    while (plan.key.width == width && plan.feeders.size() < kMostFeeders) {
      const uint32_t index = last_write_[plan.key.slot];
      if (index == kNoNode || index < stretch) return;
      const MicroOp& op = program_.ops[index];
      const auto has_changed = [&](Slot in) {
        return in >= program_.first_register &&
               (in < program_.first_lasting || (last_write_[in] != kNoNode && last_write_[in] >= index));
      };
      if (!defines_register(op) || op.elision != Elision::none || std::ranges::any_of(op.ins, has_changed)) {
        return;
      }
      const std::optional<AddressKey> key = through(op, plan.key);
      if (!key) return;
      plan.key = *key;
      plan.feeders.insert(plan.feeders.begin(), index);
    }
  }

  // Leaves each route the feeders whose results nothing else reads.
  void fold_feeders() {
    std::vector<MicroOp>& ops = program_.ops;
    std::vector<bool> feeds(ops.size());
    std::vector<bool> is_read(program_.slot_count);
    for (const RoutePlan& plan : program_.routes) {
      is_read[plan.key.slot] = true;
      for (const uint32_t feeder : plan.feeders) feeds[feeder] = true;
    }
    for (size_t index = 0; index < ops.size(); ++index) {
      const size_t first = ops[index].route != kNoRoute ? 1 : 0;
      for (size_t n = first; !feeds[index] && n < ops[index].ins.size(); ++n) {
        is_read[ops[index].ins[n]] = true;
      }
    }
    for (size_t index = ops.size(); index-- > 0;) {
      if (feeds[index] && !is_read[ops[index].outs[0]]) {
        ops[index].elision = Elision::folded;
      } else if (feeds[index]) {
        for (const Slot in : ops[index].ins) is_read[in] = true;
      }
    }
    for (RoutePlan& plan : program_.routes) {
      std::erase_if(plan.feeders, [&](uint32_t feeder) { return ops[feeder].elision != Elision::folded; });
    }
  }

  Program& program_;
  const std::vector<bool>& surely_written_;
  std::map<Slot, uint64_t> constants_;
  std::vector<Steady> steady_;        // These three are by slot.
  std::vector<uint32_t> writes_;      // How many ops write it.
  std::vector<uint32_t> last_write_;  // The last such op so far.
  uint32_t hoisted_slots_ = 0;
};

}  // namespace

std::vector<bool> find_surely_written(const Program& program) {
  const ControlFlow flow(program);
  Graph graph = flow.successors;
  const auto root = static_cast<uint32_t>(graph.size());
  graph.emplace_back();
  for (const auto& [function, routine] : program.routines) graph[root].push_back(flow.node_of(routine.entry));
  const Dominators dominators(graph, root);

  std::vector<uint32_t> written_in(program.slot_count, kNoNode);  // The node of the first unguarded write.
  std::vector<bool> sure(program.slot_count, true);
  for (uint32_t node = 0; node < flow.end(); ++node) {
    const auto is_written = [&](Slot slot) {
      const uint32_t writer = written_in[slot];
      return writer != kNoNode && (dominators.parent(writer) == root || !dominators.reaches(node) ||
                                   dominators.dominates(writer, node));
    };
    for (uint32_t index = flow.starts[node]; index <= flow.last_op(node); ++index) {
      const MicroOp& op = program.ops[index];
      for (const Slot in : op.ins) sure[in] = sure[in] && op.role != Role::exchange && is_written(in);
      for (const Slot out : op.outs) {
        if (op.guard == kAlways && written_in[out] == kNoNode) written_in[out] = node;
      }
    }
  }
  return sure;
}

void plan_elisions(Program& program, const std::vector<bool>& surely_written) {
  Elider(program, surely_written).run();
}

}  // namespace coalcheck::simulate
