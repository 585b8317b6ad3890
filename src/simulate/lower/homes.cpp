#include "simulate/lower/homes.h"

#include <algorithm>
#include <utility>

#include "support/numbers.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kSlotBytes = sizeof(Lanes<uint32_t>);
constexpr uint32_t kNever = ~0U;

// The ops that name a register.
struct Life {
  uint32_t first_op = kNever;
  uint32_t last_op = 0;
  // Whether it may be read before it is written, in another stretch, or by another lane.
  bool needs_own_home = false;
  bool is_alias = false;
};

std::vector<Life> find_lives(const Program& program) {
  const std::vector<bool> starts = find_stretch_starts(program);
  std::vector<Life> lives(program.slot_count);
  uint32_t stretch = 0;
  for (uint32_t index = 0; index < program.ops.size(); ++index) {
    const MicroOp& op = program.ops[index];
    if (starts[index]) stretch = index;
    const auto note = [&](Slot slot, bool may_be_first) {
      Life& life = lives[slot];
      life.needs_own_home |= life.first_op == kNever ? !may_be_first : life.first_op < stretch;
      life.first_op = std::min(life.first_op, index);
      life.last_op = index;
    };
    note(op.guard, false);
    for (const Slot in : op.ins) {
      note(in, false);
      lives[in].needs_own_home |= op.role == Role::exchange;
    }
    if (op.route != kNoRoute) {
      const RoutePlan& plan = program.routes[op.route];
      note(plan.key.slot, false);
      for (const uint32_t feeder : plan.feeders) {
        for (const Slot in : program.ops[feeder].ins) note(in, false);
        note(program.ops[feeder].outs[0], false);
      }
    }
    for (const Slot out : op.outs) note(out, op.guard == kAlways && op.elision != Elision::hoisted);
    if (op.elision == Elision::aliased) lives[op.outs[0]].is_alias = true;
  }
  return lives;
}

// A free list of homes of one width. Widths can't mix: a lane's bytes lie at other offsets in a home of the
// other width, so a diverged lane could overwrite another lane's live value.
class Pool {
 public:
  explicit Pool(Width width) : size_bytes_(slots_in(width) * kSlotBytes) {}

  Home take(uint32_t& end_bytes) {
    if (free_.empty()) return Home{std::exchange(end_bytes, end_bytes + size_bytes_)};
    const Home home = free_.back();
    free_.pop_back();
    return home;
  }
  void give_back(Home home) { free_.push_back(home); }

 private:
  uint32_t size_bytes_;
  std::vector<Home> free_;
};

// A home is freed only after its register's last op, so an op's outputs never alias its inputs unless the PTX
// says so.
void share_homes(std::vector<Value> brief, const std::vector<Life>& lives, Homes& homes) {
  std::vector<Value> ending = brief;
  std::ranges::stable_sort(brief, {}, [&](Value value) { return lives[value.slot].first_op; });
  std::ranges::stable_sort(ending, {}, [&](Value value) { return lives[value.slot].last_op; });
  Pool words(Width::word);
  Pool wides(Width::wide);
  const auto pool_of = [&](Value value) -> Pool& { return value.width == Width::wide ? wides : words; };
  auto ended = ending.begin();
  for (const Value value : brief) {
    for (; lives[ended->slot].last_op < lives[value.slot].first_op; ++ended) {
      pool_of(*ended).give_back(homes.of_slot[ended->slot]);
    }
    homes.of_slot[value.slot] = pool_of(value).take(homes.size_bytes);
  }
}

}  // namespace

std::vector<bool> find_stretch_starts(const Program& program) {
  std::vector<bool> starts(program.ops.size() + 1);
  for (const auto& [function, routine] : program.routines) starts[routine.entry] = true;
  for (size_t index = 0; index < program.ops.size(); ++index) {
    for (const uint32_t target : program.ops[index].targets) starts[target] = true;
    if (program.ops[index].role == Role::control) starts[index + 1] = true;
  }
  return starts;
}

Homes assign_homes(const Program& program, std::span<const Value> lasting,
                   const std::vector<bool>& surely_written) {
  const std::vector<Life> lives = find_lives(program);
  // A temporary is written before it is read, but an exchange may read the lanes that weren't.
  const bool exchanges = std::ranges::count(program.ops, Role::exchange, &MicroOp::role) != 0;
  Homes homes{.of_slot = std::vector<Home>(program.slot_count),
              .first_zeroed_bytes = (exchanges ? program.first_register : program.first_lasting) * kSlotBytes,
              .size_bytes = program.first_lasting * kSlotBytes};
  for (Slot slot = 0; slot < program.first_lasting; ++slot) homes.of_slot[slot] = Home{slot * kSlotBytes};
  const auto add = [&](Value value, uint32_t size_bytes) {
    homes.of_slot[value.slot] = Home{std::exchange(homes.size_bytes, homes.size_bytes + size_bytes)};
  };

  for (const Value value : lasting) {
    if (value.width == Width::predicate) add(value, sizeof(LaneMask));
  }
  homes.size_bytes = round_up(homes.size_bytes, kSlotBytes);
  std::vector<Value> unzeroed;
  std::vector<Value> brief;
  std::vector<Value> unused;
  for (const Value value : lasting) {
    const Life& life = lives[value.slot];
    if (value.width == Width::predicate || life.is_alias) continue;
    if (!life.needs_own_home) {
      (life.first_op == kNever ? unused : brief).push_back(value);
    } else if (surely_written[value.slot] ||
               std::ranges::count(program.specials, value.slot, &Program::Special::slot) != 0) {
      unzeroed.push_back(value);
    } else {
      add(value, slots_in(value.width) * kSlotBytes);
    }
  }
  homes.end_zeroed_bytes = homes.size_bytes;
  for (const Value value : unzeroed) add(value, slots_in(value.width) * kSlotBytes);
  share_homes(std::move(brief), lives, homes);
  for (const MicroOp& op : program.ops) {
    if (op.elision == Elision::aliased) homes.of_slot[op.outs[0]] = homes.of_slot[op.ins[0]];
  }
  // A recursive call saves and restores even these.
  for (const Value value : unused) homes.of_slot[value.slot] = Home{homes.size_bytes};
  homes.size_bytes += slots_in(Width::wide) * kSlotBytes;
  return homes;
}

}  // namespace coalcheck::simulate
