// Instructions in which the lanes of a warp work together. Each lane first puts its value in the mailbox
// register, so that lanes can meet although they came through different instructions.
#include <algorithm>

#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kInfinityBits = 0x7f800000;

// The inputs of every collective's op. Any others follow.
enum Input : size_t { kMembers, kMailbox, kFirstExtra };

template <class T = uint32_t>
const Lanes<T>& input(Warp& warp, const MicroOp& op, size_t n) {
  return warp.registers.lanes<T>(op.ins[n]);
}

// The lanes that `lane` works with. A mask of zero stands for the forms without .sync.
LaneMask team_of(Warp& warp, const MicroOp& op, uint32_t lane) {
  const LaneMask named = input(warp, op, kMembers)[lane];
  return warp.members() & (named != 0 ? named : kAllLanes);
}

// Writes a word and a predicate for each lane, which `each` gives as a pair.
// It is asked about inactive lanes too, so that the loop becomes vector instructions.
template <class Each>
void answer(Warp& warp, const MicroOp& op, LaneMask active, Each each) {
  alignas(64) Lanes<uint32_t> words;
  LaneMask flags = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const std::pair<uint32_t, bool> result = each(lane);
    words[lane] = result.first;
    flags |= LaneMask{result.second} << lane;
  }
  warp.registers.write(op.outs[0], words, active);
  warp.registers.write_predicate(op.outs[1], flags, active);
}

enum Shuffle : size_t { kUp, kDown, kButterfly, kIndexed };

template <Shuffle Mode>
void shuffle(Warp& warp, const MicroOp& op, LaneMask active) {
  const Lanes<uint32_t>& amounts = input(warp, op, kFirstExtra);
  const Lanes<uint32_t>& controls = input(warp, op, kFirstExtra + 1);
  alignas(64) Lanes<int32_t> sources;
  alignas(64) Lanes<uint32_t> are_valid;
  for (int32_t lane = 0; lane < int32_t{kWarpSize}; ++lane) {
    const auto amount = static_cast<int32_t>(amounts[lane] & 31);
    const auto segment = static_cast<int32_t>(controls[lane] >> 8 & 31);
    const int32_t limit = (lane & segment) | (static_cast<int32_t>(controls[lane] & 31) & ~segment);
    const int32_t source = Mode == kUp          ? lane - amount
                           : Mode == kDown      ? lane + amount
                           : Mode == kButterfly ? lane ^ amount
                                                : (lane & segment) | (amount & ~segment);
    const bool valid = Mode == kUp ? source >= limit : source <= limit;
    sources[lane] = valid ? source : lane;
    are_valid[lane] = valid ? 1 : 0;
  }
  const Lanes<uint64_t>& posted = input<uint64_t>(warp, op, kMailbox);
  alignas(64) Lanes<uint32_t> words;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    words[lane] = static_cast<uint32_t>(posted[sources[lane]]);
  }
  warp.registers.write(op.first_out, words, active);
  warp.registers.write_predicate(op.outs[1], lanes_where([&](uint32_t lane) { return are_valid[lane] != 0; }),
                                 active);
}

LaneMask lanes_holding(const Lanes<uint64_t>& values, uint64_t value) {
  uint64_t lanes = 0;
  for (uint64_t lane = 0; lane < kWarpSize; ++lane) lanes |= uint64_t{values[lane] == value} << lane;
  return static_cast<LaneMask>(lanes);
}

enum Vote : uint32_t { kAll, kAny, kUniform, kBallot };

void vote(Warp& warp, const MicroOp& op, LaneMask active) {
  const LaneMask in_favour = lanes_holding(input<uint64_t>(warp, op, kMailbox), 1);
  constexpr uint32_t kNone = 1;
  constexpr uint32_t kSome = 2;
  constexpr uint32_t kEvery = 4;
  const uint32_t mode = input(warp, op, kFirstExtra)[0];
  const uint32_t wanted = mode == kAny ? kSome : mode == kUniform ? kEvery | kNone : kEvery;
  answer(warp, op, active, [&](uint32_t lane) {
    const LaneMask team = team_of(warp, op, lane);
    const LaneMask ballot = in_favour & team;
    const uint32_t outcome = (ballot == team ? kEvery : 0) | (ballot == 0 ? kNone : kSome);
    return std::pair(ballot, (outcome & wanted) != 0);
  });
}

template <bool All>
void match(Warp& warp, const MicroOp& op, LaneMask active) {
  const Lanes<uint64_t>& values = input<uint64_t>(warp, op, kMailbox);
  answer(warp, op, active, [&](uint32_t lane) {
    const LaneMask team = team_of(warp, op, lane);
    const LaneMask alike = lanes_holding(values, values[lane]) & team;
    return std::pair(All && alike != team ? 0 : alike, alike == team);
  });
}

void elect(Warp& warp, const MicroOp& op, LaneMask active) {
  answer(warp, op, active, [&](uint32_t lane) {
    const auto leader = static_cast<uint32_t>(std::countr_zero(team_of(warp, op, lane)));
    return std::pair(leader, leader == lane);
  });
}

// The mailbox holds the values extended to 64 bits, so one signed comparison serves both kinds.
void reduce(Warp& warp, const MicroOp& op, LaneMask active) {
  const Lanes<int64_t>& values = input<int64_t>(warp, op, kMailbox);
  const uint32_t operation = input(warp, op, kFirstExtra)[0];
  LaneMask reduced_team = 0;
  int64_t total = 0;
  answer(warp, op, active, [&](uint32_t lane) {
    const LaneMask team = team_of(warp, op, lane) | 1U << lane;
    if ((active >> lane & 1) != 0 && team != std::exchange(reduced_team, team)) {
      total = values[*EachLane{team}];
      for (const uint32_t other : EachLane{team & (team - 1)}) {
        const int64_t value = values[other];
        total = std::array{total + value, std::min(total, value), std::max(total, value),
                           total & value, total | value,          total ^ value}[operation];
      }
    }
    return std::pair(static_cast<uint32_t>(total), false);
  });
}

// Gives the op's word and predicate. With .sync, the last operand names the members.
std::array<Value, 2> emit_collective(Emitter& e, Handler body, Value posted,
                                     std::initializer_list<Value> extras = {}) {
  e.copy(e.builder.mailbox(), posted);
  std::vector<Value> ins = {e.has("sync") ? e.read(e.operand_count() - 1, ptx::kU32) : e.word(0),
                            e.builder.mailbox()};
  ins.insert(ins.end(), extras);
  const std::array outs = {e.builder.temporary(Width::word), e.builder.temporary(Width::predicate)};
  e.emit(Warp::gather, Role::exchange, outs, ins, Collective{body});
  return outs;
}

// The result operand is `d` or `d|p`.
void write_results(Emitter& e, const std::array<Value, 2>& results) {
  e.write_all(e.operand(0),
              std::span(results).first(std::min<size_t>(2, Emitter::parts(e.operand(0)).size())));
}

void lower_shuffle(Emitter& e) {
  constexpr std::array kBodies = {vectorized<shuffle<kUp>>, vectorized<shuffle<kDown>>,
                                  vectorized<shuffle<kButterfly>>, vectorized<shuffle<kIndexed>>};
  const size_t mode = e.required_choice({"up", "down", "bfly", "idx"});
  const Value value = e.fit(e.read(1, e.type()), Width::word);
  const auto results =
      emit_collective(e, kBodies.at(mode)(), value, {e.read(2, ptx::kU32), e.read(3, ptx::kU32)});
  if (mode == kIndexed) e.builder.program.ops.back().arithmetic = Arithmetic::broadcast;
  write_results(e, results);
}

void lower_vote(Emitter& e) {
  const size_t mode = e.required_choice({"all", "any", "uni", "ballot"});
  e.type();
  const auto results = emit_collective(e, vectorized<vote>(), e.read(1, ptx::kPredicate), {e.word(mode)});
  e.write(0, results[mode == kBallot ? 0 : 1]);
}

void lower_match(Emitter& e) {
  const Handler body =
      e.required_choice({"any", "all"}) == 0 ? vectorized<match<false>>() : vectorized<match<true>>();
  write_results(e, emit_collective(e, body, e.read(1, e.type())));
}

// Floats are reduced as integers that have the same order. Each function undoes the other.
int32_t rank_of_float(uint32_t bits, uint32_t kept_bits, int32_t rank_of_nan) {
  const auto value = static_cast<int32_t>(bits & kept_bits);
  return (bits & INT32_MAX) > kInfinityBits ? rank_of_nan : value < 0 ? value ^ INT32_MAX : value;
}

uint32_t float_of_rank(int32_t rank) {
  return rank == INT32_MIN ? INT32_MAX : static_cast<uint32_t>(rank < 0 ? rank ^ INT32_MAX : rank);
}

void lower_float_reduce(Emitter& e, size_t operation) {
  constexpr size_t kMaximum = 2;
  if (operation != 1 && operation != kMaximum) {
    throw Unsupported{"only a minimum or maximum of floats is defined"};
  }
  // A NaN loses to any number, or with .NaN, wins over all.
  const uint32_t rank_of_nan = e.has("NaN") == (operation == kMaximum) ? INT32_MAX : INT32_MIN;
  const Value rank = e.compute<rank_of_float>(e.read(1, ptx::kF32), e.word(e.has("abs") ? INT32_MAX : ~0U),
                                              e.word(rank_of_nan));
  e.write(0, e.compute<float_of_rank>(
                 emit_collective(e, reduce, e.fit(rank, Width::wide, true), {e.word(operation)})[0]));
}

void lower_reduce(Emitter& e) {
  const size_t choice = e.required_choice({"add", "min", "max", "and", "or", "xor"});
  const ptx::Type type = e.type();
  if (type == ptx::kF32) return lower_float_reduce(e, choice);
  const Value operation = e.word(choice);
  if (!type.is_integer() || type.bits() != 32) {
    throw Unsupported{"only 32-bit integers and floats can be reduced"};
  }
  e.write(0,
          emit_collective(e, reduce, e.fit(e.read(1, type), Width::wide, type.is_signed()), {operation})[0]);
}

void active_mask(Warp& warp, const MicroOp& op, LaneMask active) {
  Lanes<uint32_t> masks;
  masks.fill(active);
  warp.registers.write(op.outs[0], masks, active);
}

void lower_active_mask(Emitter& e) {
  e.type();
  e.write(0, e.compute({vectorized<active_mask>, Width::word, 0, {}, Arithmetic::unknowable}, {}));
}

constexpr auto kCollectiveOpcodes = std::to_array<Opcode>({
    {"shfl", lower_shuffle},
    {"vote", lower_vote},
    {"match", lower_match},
    {"redux", lower_reduce},
    {"elect", [](Emitter& e) { write_results(e, emit_collective(e, elect, e.wide(0))); }},
    {"activemask", lower_active_mask},
});

}  // namespace

std::span<const Opcode> collective_opcodes() { return kCollectiveOpcodes; }

}  // namespace coalcheck::simulate
