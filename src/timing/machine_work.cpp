#include "timing/machine_work.h"

#include <map>

#include "timing/occupancy.h"
#include "timing/warp_path.h"

namespace coalcheck::timing {
namespace {

using Kind = MachineInstruction::Kind;

// Beyond 128 KiB, instructions come from L2, at a cost that isn't modelled.
constexpr size_t kCachedInstructions = 8192;

Arithmetic arithmetic_of(Kind kind) {
  switch (kind) {
    case Kind::integer: return {.instructions = 1, .integer = 1};
    case Kind::multiply: return {.instructions = 1, .multiplies = 1};
    case Kind::wide_multiply: return {.instructions = 1, .multiplies = 2};
    case Kind::special: return {.instructions = 1, .special = 1};
    case Kind::doubles: return {.instructions = 1, .doubles = 1};
    case Kind::shuffle: return {.instructions = 1, .shuffles = 1};
    default: return {.instructions = 1};
  }
}

// Tensor cores take elements of half the width twice as fast, but have a rate of their own for doubles.
double matrix_ns(const simulate::MatrixWork& work, const Speeds& speeds) {
  if (work.element_bits == 64) return work.multiply_adds / speeds.double_matrix_products_per_ns;
  const double rate =
      work.shared_bytes != 0 ? speeds.group_matrix_products_per_ns : speeds.matrix_products_per_ns;
  return work.multiply_adds * std::max(work.element_bits, 8U) / 16.0 / rate;
}

class MachineWork {
 public:
  MachineWork(Recording& recording, const Listing& listing, const simulate::Program& program,
              const Executions& executions, const Speeds& speeds)
      : recording_(recording),
        flow_(listing, program),
        program_(program),
        executions_(executions),
        speeds_(speeds) {
    for (uint32_t index = 0; index < recording.streams.size(); ++index) {
      if (!recording.streams[index].bulk) streams_.emplace(place_of(recording.streams[index]), index);
    }
  }

  void add_instructions() {
    const std::vector<double> frequencies = flow_.frequencies(executions_.all);
    double full_waits = 0;
    double partial_waits = 0;
    for (size_t block = 0; block < frequencies.size(); ++block) {
      for (uint32_t index = flow_.blocks[block].first; index < flow_.blocks[block].end; ++index) {
        add_instruction(index, frequencies[block]);
        const MachineInstruction& instruction = flow_.listing[index];
        if (instruction.kind == Kind::await_matrix) {
          (instruction.left_pending == 0 ? full_waits : partial_waits) += frequencies[block];
        }
      }
    }
    size_t executed = 0;
    for (size_t block = 0; block < frequencies.size(); ++block) {
      if (frequencies[block] != 0) executed += flow_.blocks[block].end - flow_.blocks[block].first;
    }
    if (executed > kCachedInstructions) recording_.doubt = Doubt::large_code;
    if (full_waits + partial_waits != 0) {
      recording_.products = full_waits > partial_waits ? Products::awaited : Products::overlapped;
    }
  }

  // PTX has their exact shapes.
  void add_products() {
    for (size_t index = 0; index < program_.ops.size(); ++index) {
      const simulate::MicroOp& op = program_.ops[index];
      const simulate::MatrixWork& work = program_.places[op.place].matrix_work;
      if (!op.starts_instruction || work.multiply_adds == 0) continue;
      const double times = executions_.all[index].active();
      recording_.arithmetic.matrix_ns += times * matrix_ns(work, speeds_);
      recording_.added_wavefronts += times * work.shared_bytes / kLineBytes;
    }
  }

  void add_path() {
    std::vector<double> group_ns(flow_.listing.size());
    for (uint32_t index = 0; index < group_ns.size(); ++index) {
      if (flow_.listing[index].kind != Kind::group_matrix || flow_.ops[index] == kNoNode) continue;
      group_ns[index] = kSchedulers * matrix_ns(program_.places[place_of(index)].matrix_work, speeds_);
    }
    const std::vector<double> frequencies = flow_.frequencies(executions_.of_slowest_warps);
    const std::vector<double> shares = request_shares(frequencies);
    const WarpPath path = walk_path(flow_, frequencies, group_ns, speeds_);
    recording_.chain_ns = path.chain_ns / static_cast<double>(recording_.blocks.size());
    for (const WarpPath::Round& round : path.rounds) {
      const double times = round.times * recording_.needs.warps();
      std::map<uint32_t, double> requests;  // By stream, in one round.
      for (const auto& [load, share] : round.loads) {
        for (auto [at, end] = streams_.equal_range(place_of(load)); at != end; ++at) {
          const Stream& stream = recording_.streams[at->second];
          if (stream.is_awaited()) requests[at->second] += share * shares[flow_.ops[load]] * stream.requests;
        }
      }
      // Spills, and generic loads from shared memory or from parameters, have no stream in the caches.
      if (requests.empty()) {
        recording_.chain_ns += round.times * std::max(0.0, speeds_.l1_latency_ns - round.covered_ns) /
                               static_cast<double>(recording_.blocks.size());
        continue;
      }
      Wait& wait = recording_.waits.emplace_back(Wait{.covered_ns = round.covered_ns, .depth = round.depth});
      for (const auto& [stream, count] : requests) {
        wait.loads.push_back({stream, count, times / recording_.streams[stream].requests});
      }
    }
  }

 private:
  uint32_t place_of(const Stream& stream) const { return program_.sites[stream.site.value()].place; }
  uint32_t place_of(uint32_t instruction) const {
    return flow_.ops[instruction] != kNoNode ? program_.ops[flow_.ops[instruction]].place : kNoNode;
  }

  // By op: the share of all its requests that one of its loads in the machine code makes for the slowest
  // warps. A PTX load may be several of those, and a guarded one may be skipped.
  std::vector<double> request_shares(const std::vector<double>& frequencies) const {
    constexpr std::array kLoads = {Kind::load, Kind::swap, Kind::local_load, Kind::async_copy};
    std::vector<double> shares(program_.ops.size());
    for (size_t block = 0; block < frequencies.size(); ++block) {
      for (uint32_t index = flow_.blocks[block].first; index < flow_.blocks[block].end; ++index) {
        const bool loads = std::ranges::count(kLoads, flow_.listing[index].kind) != 0;
        if (loads && flow_.ops[index] != kNoNode) shares[flow_.ops[index]] += frequencies[block];
      }
    }
    for (size_t op = 0; op < shares.size(); ++op) {
      shares[op] = executions_.of_slowest_warps[op].active() /
                   std::max(shares[op] * executions_.all[op].active(), 1.0);
    }
    return shares;
  }

  void add_instruction(uint32_t index, double times) {
    const MachineInstruction& instruction = flow_.listing[index];
    const uint32_t op = flow_.ops[index];
    Arithmetic arithmetic = arithmetic_of(instruction.kind);
    if (op != kNoNode) {
      arithmetic.on_data = executions_.on_data[op] / std::max(1.0, 1.0 * executions_.all[op].executed);
    }
    recording_.arithmetic.add(arithmetic, times);

    bool is_private_array = false;
    for (auto [at, end] = streams_.equal_range(place_of(index)); at != end; ++at) {
      Stream& stream = recording_.streams[at->second];
      is_private_array |= stream.space == MemorySpace::local;
      if (stream.op != Op::atomic) continue;
      stream.returns_old |=
          instruction.holds != 0 && (instruction.kind == Kind::load || instruction.kind == Kind::swap);
      if (stream.retries == Retries::in_source) continue;
      if (instruction.kind == Kind::swap) stream.retries = Retries::swapping;
      if (instruction.kind == Kind::shared_swap && stream.space == MemorySpace::shared) {
        stream.retries = stream.width_bytes < kBankBytes ? Retries::swapping : Retries::spinning;
      }
    }
    if (instruction.kind == Kind::local_load && !is_private_array) {
      recording_.spills.loads += times * instruction.words;
    }
    if (instruction.kind == Kind::local_store && !is_private_array) {
      recording_.spills.stores += times * instruction.words;
    }
  }

  Recording& recording_;
  const MachineFlow flow_;
  const simulate::Program& program_;
  const Executions& executions_;
  const Speeds& speeds_;
  std::multimap<uint32_t, uint32_t> streams_;  // By place.
};

}  // namespace

void add_machine_work(Recording& recording, const Listing& listing, const simulate::Program& program,
                      const Executions& executions, const Speeds& speeds) {
  MachineWork work(recording, listing, program, executions, speeds);
  work.add_instructions();
  work.add_products();
  work.add_path();
}

}  // namespace coalcheck::timing
