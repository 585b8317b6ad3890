#include "timing/recorder.h"

#include <algorithm>
#include <set>

#include "simulate/facts/data_flow.h"
#include "simulate/host.h"
#include "timing/instruction_cost.h"
#include "timing/occupancy.h"
#include "timing/warp_clock.h"
#include "types/rules.h"

namespace coalcheck::timing {
namespace {

// Together these keep an estimate to a few tenths of a second and some tens of MB.
constexpr uint64_t kOpsInAll = 2'400'000;
constexpr uint64_t kOpsInBlock = 600'000;
constexpr size_t kMostRequests = 16'000;
constexpr uint64_t kOpsPerRequest = 4;  // What a request takes, in the time of simple ops.
// Warps take short turns, so that all have come about as far when a block's budget ends.
constexpr uint64_t kStepsPerTurn = 2048;

constexpr uint32_t kUsualRegisters = 32;
// ptxas starts every kernel by loading its stack pointer, a descriptor of memory and the parameters.
constexpr double kPrologueInstructions = 4;

// A block inside the grid, away from the edges where guards hold threads back; its neighbours, which show how
// addresses move from block to block; those that would share its SM; and two far ones.
std::vector<RecordedBlock> choose_blocks(Dim3 grid, uint32_t resident, uint32_t sms) {
  const auto inner = [](uint32_t size) {
    return size > 2 ? std::max<uint32_t>(1, uint64_t{size} * 3 / 8) : 0;
  };
  const Dim3 first{inner(grid.x), inner(grid.y), inner(grid.z)};
  const uint64_t total = grid.volume();
  std::vector<RecordedBlock> blocks;
  const auto choose = [&](Dim3 position, bool is_resident) {
    if (position.x >= grid.x || position.y >= grid.y || position.z >= grid.z) return;
    auto known = std::ranges::find(blocks, position, &RecordedBlock::position);
    if (known == blocks.end()) known = blocks.insert(known, {.position = position, .whole = true});
    known->resident |= is_resident;
  };
  const auto after_first = [&](uint64_t distance) {
    return grid.coordinates((grid.linear(first) + distance) % total);
  };
  choose(first, true);
  choose({first.x + 1, first.y, first.z}, false);
  choose({first.x, first.y + 1, first.z}, false);
  choose({first.x, first.y, first.z + 1}, false);
  choose(after_first(total * 3 / 7), false);
  // Blocks are dealt to the SMs in turn.
  for (uint64_t other = 1; other < resident && other * sms < total; ++other) {
    choose(after_first(other * sms), true);
  }
  choose(after_first(total * 7 / 9), false);
  return blocks;
}

AtomicUse use_of(const ptx::Instruction& atomic, const ptx::Function& function) {
  if (!atomic.has("add")) return AtomicUse::other;
  const ptx::Operand& old = atomic.operands.front();
  const auto is_old = [&](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::reg && operand.index == old.index;
  };
  const auto reads_old = [&](const ptx::Instruction& each) {
    return !each.operands.empty() && std::any_of(each.operands.begin() + 1, each.operands.end(), is_old);
  };
  return is_old(old) && std::ranges::any_of(function.body, reads_old) ? AtomicUse::ticket : AtomicUse::sum;
}

// For each op, whether it contributes to a stored value or takes part in a floating-point comparison. Such
// ops are a kernel's useful work even if it loads nothing, as when it draws a fractal or random numbers.
// Computing a load's address doesn't count.
std::vector<bool> find_result_ops(const simulate::Program& program) {
  simulate::DataFlow flow(program);
  const uint32_t results = flow.add_node();
  const uint32_t comparisons = flow.add_node();
  for (uint32_t index = 0; index < program.ops.size(); ++index) {
    const simulate::MicroOp& op = program.ops[index];
    const ptx::Instruction& instruction = program.instruction_of(op);
    std::vector<uint32_t>& successors = flow.graph[flow.node_of_op(index)];
    if (op.role == simulate::Role::memory) {
      successors.clear();
      for (size_t n = op.addresses; n < op.ins.size(); ++n) {
        flow.graph[flow.value(op, op.ins[n])].push_back(results);
      }
    } else if (instruction.opcode == "setp" && (instruction.has("f32") || instruction.has("f64"))) {
      successors.push_back(results);
      flow.graph[comparisons].push_back(flow.node_of_op(index));
    }
  }
  const std::vector<bool> before = simulate::reachable(simulate::reversed(flow.graph), results);
  const std::vector<bool> after = simulate::reachable(flow.graph, comparisons);
  std::vector<bool> ops(program.ops.size());
  for (uint32_t index = 0; index < ops.size(); ++index) {
    ops[index] = before[flow.node_of_op(index)] || after[flow.node_of_op(index)];
  }
  return ops;
}

class Recorder : public simulate::Observer {
 public:
  Recorder(const Kernel& kernel, Recording& recording)
      : kernel_(kernel),
        program_(kernel.program),
        recording_(recording),
        result_ops_(find_result_ops(program_)),
        costs_(program_.ops.size()),
        streams_by_site_(program_.sites.size()) {}

  bool wants_ops() const override { return true; }

  void block_started(const simulate::BlockEvent& /*block*/) override {
    // A block is recorded only if the budget would let it come as far as those before it.
    budget_ = ops_ + longest_block_ops_ > kOpsInAll ? 0 : kOpsInBlock;
    block_ops_ = 0;
    // About half of a thread's registers hold addresses and sums.
    const uint32_t registers = kernel_.registers != 0 ? kernel_.registers : kUsualRegisters;
    warps_.clear();
    for (uint32_t warp = 0; budget_ != 0 && warp < recording_.needs.warps(); ++warp) {
      warps_.push_back({WarpClock(program_, std::max(8U, registers / 2))});
    }
  }

  void executing(const simulate::OpEvent& event) override {
    if (++block_ops_ > budget_) throw simulate::EndBlock{};
    const OpCost& cost = cost_at(event);
    WarpClock& clock = warps_[event.warp].clock;
    clock.execute(event.op, event.op_index, static_cast<float>(cost.arithmetic.instructions), cost.latency);
    if (cost.groups_left) clock.wait_for_copies(*cost.groups_left);
    recording_.arithmetic.add(cost.arithmetic);
    if (clock.works_on_data() || result_ops_[event.op_index]) {
      recording_.arithmetic.on_data += cost.arithmetic.instructions;
    }
    cost_ = &cost;
  }

  void requested(const simulate::RequestEvent& event) override {
    // ptxas keeps an array in registers if it can, although the PTX has it in local memory.
    const bool in_registers =
        event.space == MemorySpace::local && kernel_.registers != 0 && kernel_.stack_bytes == 0;
    if (event.active == 0 || in_registers) return;
    block_ops_ += kOpsPerRequest;
    WarpState& warp = warps_[event.warp];
    const uint32_t index = stream_of(event);
    Stream& stream = recording_.streams[index];
    stream.requests += 1;
    recording_.arrays[stream.array].follows_block |= warp.clock.address_follows_block();
    const uint32_t round = pass(warp.clock, stream);
    if (event.space != MemorySpace::constant) recording_.arithmetic.instructions += 1;
    note_extent(recording_.arrays[stream.array], event);

    warp.visits.resize(recording_.streams.size());
    const uint32_t visit = warp.visits[index]++;
    if (visit >= kept_visits_) {
      warp.skipped += event.space == MemorySpace::global ? 1 : 0;
      return;
    }
    RecordedRequest request{index, event.warp, visit, round, std::exchange(warp.skipped, 0), event.active};
    for (const uint32_t lane : EachLane{event.active}) request.addresses[lane] = address_of(event, lane);
    // ptxas reduces integers within the warp first if it can prove that all lanes update one address.
    if (stream.op == Op::atomic && event.site.combines_lanes && !stream.on_floats &&
        !warp.clock.address_varies()) {
      request.active = first_at_each_address(request.addresses, request.active);
    }
    recording_.blocks[block_].requests.push_back(request);
    if (++kept_ > kMostRequests) keep_fewer_visits();
  }

  void block_ended(bool /*complete*/) override {
    for (const WarpState& warp : warps_) {
      recording_.arithmetic.instructions += kPrologueInstructions;
      recording_.blocks[block_].warps.push_back(
          {static_cast<double>(warp.clock.rounds()), warp.clock.chain()});
    }
    ++block_;
    ops_ += block_ops_;
    longest_block_ops_ = std::max(longest_block_ops_, block_ops_);
  }

  size_t distinct_ops() const { return distinct_ops_; }

 private:
  struct WarpState {
    WarpClock clock;
    std::vector<uint32_t> visits;  // By stream.
    uint32_t skipped = 0;
  };
  struct OpCost : InstructionCost {
    const ptx::Instruction* instruction = nullptr;  // Null until the op is first executed.
    std::optional<uint32_t> groups_left;            // Set if it waits for asynchronous copies.
    bool read_only = false;
  };

  const OpCost& cost_at(const simulate::OpEvent& event) {
    OpCost& cost = costs_[event.op_index];
    if (cost.instruction != nullptr) return cost;
    const ptx::Instruction& instruction = program_.instruction_of(event.op);
    const bool is_real = event.op.starts_instruction && !instruction.invented;
    cost = {is_real ? cost_of(instruction) : InstructionCost{.latency = 0}, &instruction};
    cost.read_only = instruction.has("nc") || instruction.opcode == "cp";
    if (instruction.has("wait_all")) cost.groups_left = 0;
    if (instruction.opcode == "cp" && instruction.has("wait_group")) {
      cost.groups_left = std::clamp<int64_t>(instruction.operands.front().value, 0, kWarpSize);
    }
    recording_.has_barriers |= instruction.is_any({"bar", "barrier"}) && !instruction.has("warp");
    if (cost.doubt) recording_.doubt = cost.doubt;
    distinct_ops_ += is_real ? 1 : 0;
    return cost;
  }

  uint32_t stream_of(const simulate::RequestEvent& event) {
    auto& known = streams_by_site_[event.site_index];
    for (const auto& [region, stream] : known) {
      if (region == event.region) return stream;
    }
    const ptx::Instruction& instruction = *cost_->instruction;
    const auto has_any = [&](std::initializer_list<std::string_view> modifiers) {
      return std::ranges::any_of(modifiers,
                                 [&](std::string_view modifier) { return instruction.has(modifier); });
    };
    Stream stream{.site = event.site_index,
                  .stack = event.site.callers,
                  .space = event.space,
                  .op = event.site.op,
                  .banked_as = event.site.banked_as,
                  .width_bytes = event.site.width_bytes,
                  .bypasses_l1 = has_any({"cg", "cv", "volatile", "relaxed", "acquire"}),
                  .asynchronous = event.site.asynchronous,
                  .on_floats = has_any({"f32", "f64", "noftz"})};
    if (stream.op == Op::atomic) {
      stream.atomic_use =
          use_of(instruction, program_.module->functions[program_.places[event.site.place].function]);
    }
    if (const SourceLine& line = program_.places[event.site.place].source; line.line != 0) {
      stream.stack.insert(stream.stack.begin(), line);
    }
    std::pair<uint32_t, std::string> array{0, event.buffer != nullptr ? event.buffer->name : ""};
    const auto after = program_.shared_variables.upper_bound(event.offsets[*EachLane{event.active}]);
    if (event.space == MemorySpace::shared && after != program_.shared_variables.begin()) {
      array = *std::prev(after);
    }
    const uint32_t index = recording_.stream_for(stream, array.second);
    recording_.arrays[recording_.streams[index].array].start = array.first;
    return known.emplace_back(event.region, index).second;
  }

  uint32_t pass(WarpClock& clock, const Stream& stream) const {
    if (stream.space == MemorySpace::constant) return 0;
    if (stream.space == MemorySpace::shared) {
      clock.use_shared(stream.op);
      return clock.rounds();
    }
    const bool local = stream.space == MemorySpace::local;
    if (stream.op == Op::load) return clock.load(local, stream.width_bytes, cost_->read_only);
    const uint32_t round = clock.store(local);
    return stream.op == Op::atomic ? clock.update(round) : round;
  }

  // The hardware interleaves local memory, so that the same word of all lanes fills one line.
  uint64_t address_of(const simulate::RequestEvent& event, uint32_t lane) const {
    if (event.space != MemorySpace::local) return event.offsets[lane];
    const uint64_t piece_bytes = std::max(event.site.width_bytes, kBankBytes);
    const uint64_t warp = block_ * kWarpSize + event.warp;
    return (warp * simulate::kMaxLocalBytes + event.offsets[lane] / piece_bytes * piece_bytes) * kWarpSize +
           lane * piece_bytes;
  }

  // The first and last lanes are enough: over many requests they come close to both ends.
  static void note_extent(Array& array, const simulate::RequestEvent& event) {
    const auto [low, high] = std::minmax(
        {event.offsets[*EachLane{event.active}], event.offsets[std::bit_width(event.active) - 1]});
    array.lowest = std::min(array.lowest, low);
    array.end = std::max(array.end, high + event.site.width_bytes);
  }

  // Loops are kept only up to some iteration, the same for all, so that reuse between warps still shows.
  void keep_fewer_visits() {
    if (kept_visits_ == 1) {
      if (kept_ > 4 * kMostRequests) ops_ = kOpsInAll;
      if (kept_ > 8 * kMostRequests) throw simulate::EndBlock{};
      return;
    }
    kept_visits_ /= 2;
    kept_ = 0;
    for (RecordedBlock& block : recording_.blocks) {
      Lanes<uint32_t> skipped{};
      size_t kept = 0;
      for (RecordedRequest& request : block.requests) {
        skipped[request.warp] += request.skipped;
        if (request.visit < kept_visits_) {
          request.skipped = std::exchange(skipped[request.warp], 0);
          block.requests[kept++] = request;
        } else if (recording_.streams[request.stream].space == MemorySpace::global) {
          ++skipped[request.warp];
        }
      }
      block.requests.resize(kept);
      kept_ += kept;
      for (size_t warp = 0; &block == &recording_.blocks[block_] && warp < warps_.size(); ++warp) {
        warps_[warp].skipped += skipped[warp];
      }
    }
  }

  const Kernel& kernel_;
  const simulate::Program& program_;
  Recording& recording_;
  const std::vector<bool> result_ops_;
  std::vector<OpCost> costs_;                                                // By op.
  std::vector<std::vector<std::pair<uint32_t, uint32_t>>> streams_by_site_;  // With their regions.
  std::vector<WarpState> warps_;
  const OpCost* cost_ = nullptr;  // Of the op being executed.
  size_t block_ = 0;
  size_t kept_ = 0;
  size_t distinct_ops_ = 0;
  uint32_t kept_visits_ = 1024;
  uint64_t ops_ = 0;
  uint64_t block_ops_ = 0;
  uint64_t longest_block_ops_ = 0;
  uint64_t budget_ = 0;
};

// The recorder leaves each warp's number of rounds in `rounds_per_kept`.
void divide_rounds(const Recording& recording, RecordedBlock& block) {
  std::vector<std::set<uint32_t>> kept(block.warps.size());
  for (const RecordedRequest& request : block.requests) {
    if (recording.streams[request.stream].is_awaited()) kept[request.warp].insert(request.round);
  }
  for (size_t warp = 0; warp < kept.size(); ++warp) {
    block.warps[warp].rounds_per_kept /= static_cast<double>(std::max<size_t>(kept[warp].size(), 1));
  }
}

}  // namespace

void replay(const Kernel& kernel, const launch::Launch& launch, std::span<const Dim3> blocks,
            simulate::Observer& observer, simulate::Options options) {
  simulate::Host host;
  options.host = kernel.device != nullptr ? &host : nullptr;
  options.rewound = kernel.device;
  simulate::run_blocks(kernel.program, launch, blocks, observer, options);
}

Recording record(const Kernel& kernel, const GpuModel& gpu) {
  const launch::Launch& launch = kernel.launch;
  Recording recording{
      .arch = gpu.device.arch,
      .grid = launch.grid,
      .block = launch.block,
      .needs = {static_cast<uint32_t>(launch.block.volume()), kernel.registers,
                kernel.program.static_shared_bytes + launch.dynamic_shared_bytes, kernel.stack_bytes},
      .block_count = static_cast<double>(launch.grid.volume())};
  recording.blocks = choose_blocks(launch.grid, occupancy(recording.needs, gpu).blocks, gpu.sms);
  std::vector<Dim3> positions(recording.blocks.size());
  std::ranges::transform(recording.blocks, positions.begin(), &RecordedBlock::position);
  Recorder recorder(kernel, recording);
  replay(kernel, launch, positions, recorder, {.arch = gpu.device.arch, .steps_per_turn = kStepsPerTurn});

  std::erase_if(recording.blocks, [](const RecordedBlock& block) { return block.warps.empty(); });
  for (RecordedBlock& block : recording.blocks) {
    divide_rounds(recording, block);
    for (RecordedRequest& request : block.requests) recording.update_wavefronts(request);
  }
  recording.count_recorded();
  const double scale = recording.block_count / static_cast<double>(recording.blocks.size());
  for (Stream& stream : recording.streams) stream.requests *= scale;
  recording.arithmetic.scale(scale);
  // ptxas doesn't say where it spills, so a spill is taken to run as often as the average instruction.
  recording.spilled_words = kernel.spilled_bytes / 4.0 * recording.arithmetic.instructions /
                            static_cast<double>(std::max<size_t>(recorder.distinct_ops(), 1));
  return recording;
}

}  // namespace coalcheck::timing
