#include "timing/recorder.h"

#include <algorithm>

#include "simulate/facts/data_flow.h"
#include "simulate/host.h"
#include "timing/bulk_pipeline.h"
#include "timing/load_order.h"
#include "timing/machine_work.h"
#include "timing/occupancy.h"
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
        facts_(program_.ops.size()),
        streams_by_site_(program_.sites.size()),
        executions_{std::vector<OpCount>(facts_.size()), std::vector<OpCount>(facts_.size()),
                    std::vector<uint32_t>(facts_.size())} {}

  bool wants_ops() const override { return true; }

  void block_started(const simulate::BlockEvent& /*block*/) override {
    // A block is recorded only if the budget would let it come as far as those before it.
    budget_ = ops_ + longest_block_ops_ > kOpsInAll ? 0 : kOpsInBlock;
    block_ops_ = 0;
    // About half of a thread's registers hold addresses and sums.
    const uint32_t registers =
        kernel_.resources.registers != 0 ? kernel_.resources.registers : kUsualRegisters;
    warps_.clear();
    for (uint32_t warp = 0; budget_ != 0 && warp < recording_.needs.warps(); ++warp) {
      warps_.push_back(
          {LoadOrder(program_, std::max(8U, registers / 2)), std::vector<OpCount>(facts_.size())});
    }
  }

  void executing(const simulate::OpEvent& event) override {
    if (++block_ops_ > budget_) throw simulate::EndBlock{};
    bulk_lanes_ = 0;
    last_kept_ = nullptr;
    facts_of_op_ = &facts_at(event);
    WarpState& warp = warps_[event.warp];
    warp.order.execute(event.op, event.op_index, facts_of_op_->is_free);
    if (facts_of_op_->starts_round) round_ = warp.order.start_round();
    warp.clock += facts_of_op_->cycles;
    if (facts_of_op_->enters_dynamic_call) ++(event.active == warp.lanes ? whole_calls_ : divergent_calls_);
    warp.lanes |= event.active;
    ++warp.counts[event.op_index].executed;
    warp.counts[event.op_index].idle += event.active == 0 ? 1 : 0;
    executions_.on_data[event.op_index] += warp.order.works_on_data() || result_ops_[event.op_index] ? 1 : 0;
  }

  void requested(const simulate::RequestEvent& event) override {
    // ptxas keeps an array in registers if it can, although the PTX has it in local memory.
    const bool in_registers = event.space == MemorySpace::local && kernel_.resources.registers != 0 &&
                              kernel_.resources.stack_frame_bytes == 0;
    if (event.active == 0 || in_registers) return;
    WarpState& warp = warps_[event.warp];
    const uint32_t index = stream_of(event);
    const Stream& stream = recording_.streams[index];
    recording_.arrays[stream.array].follows_block |= warp.order.address_follows_block();
    note_extent(recording_.arrays[stream.array], event);
    RecordedRequest* request = keep(index, event.warp, pass(warp.order, stream));
    if (request == nullptr) return;
    // Floats and 64-bit integers are combined only in that their loop loads each word once.
    const bool loops = stream.op == Op::atomic && (stream.on_floats || stream.width_bytes > kBankBytes);
    request->active = loops ? event.uncombined : event.active;
    for (const uint32_t lane : EachLane{request->active}) request->addresses[lane] = address_of(event, lane);
    // ptxas reduces integers within the warp first if it can prove that all lanes update one address.
    if (stream.op == Op::atomic && event.site.combines_lanes && !stream.on_floats &&
        !warp.order.address_varies()) {
      request->active = first_at_each_address(request->addresses, request->active);
    }
  }

  void updated(LaneMask changed) override {
    if (last_kept_ != nullptr) last_kept_->changed = changed;
  }

  void moved_in_bulk(const simulate::BulkEvent& event) override {
    constexpr uint32_t kPieceBytes = 16;
    const uint32_t index = recording_.stream_for({.site = program_.sites.size() + event.op_index,
                                                  .op = event.op,
                                                  .width_bytes = kPieceBytes,
                                                  .bypasses_l1 = true,
                                                  .asynchronous = true,
                                                  .bulk = true},
                                                 event.buffer.name);
    Array& array = recording_.arrays[recording_.streams[index].array];
    array.follows_block = true;
    array.lowest = std::min(array.lowest, event.offset);
    array.end = std::max(array.end, event.offset + event.size_bytes);
    for (uint64_t at = event.offset / kPieceBytes * kPieceBytes; at < event.offset + event.size_bytes;
         at += kPieceBytes) {
      if (bulk_lanes_++ % kWarpSize == 0) keep(index, event.warp, round_);
      if (last_kept_ == nullptr) continue;
      last_kept_->addresses[std::popcount(last_kept_->active)] = at;
      last_kept_->active = last_kept_->active << 1 | 1;
    }
  }

  void delivered(uint32_t warp, uint32_t barrier) override {
    pipeline_.started(barrier, warp, warps_[warp].clock);
  }
  void passed(uint32_t warp, uint32_t barrier) override {
    pipeline_.passed(barrier, warp, warps_[warp].clock);
  }

  void block_ended(bool complete) override {
    if (!warps_.empty()) {
      recording_.was_cut_short |= !complete;
      const WarpState* slowest = &*std::ranges::max_element(warps_, {}, &WarpState::clock);
      for (const WarpState& warp : warps_) {
        add_counts(executions_.all, warp.counts);
        if (&warp == slowest) add_counts(executions_.of_slowest_warps, warp.counts);
      }
      pipeline_.end_block(slowest->clock);
    }
    recording_.blocks[block_++].whole = !warps_.empty();
    ops_ += block_ops_;
    longest_block_ops_ = std::max(longest_block_ops_, block_ops_);
  }

  const Executions& executions() const { return executions_; }
  // A GPU is slow to switch between such calls, and rejoins their lanes later than the CPU does.
  bool calls_diverge() const { return divergent_calls_ > whole_calls_; }
  const BulkPipeline& pipeline() const { return pipeline_; }

 private:
  struct WarpState {
    LoadOrder order;
    std::vector<OpCount> counts;   // By op.
    std::vector<uint32_t> visits;  // By stream.
    uint32_t skipped = 0;
    LaneMask lanes = 0;
    double clock = 0;  // Roughly the cycles that it has taken.
  };
  struct OpFacts {
    const ptx::Instruction* instruction = nullptr;  // Null until the op is first executed.
    float cycles = 0;
    bool is_free = false;
    bool starts_round = false;
    bool read_only = false;
    bool enters_dynamic_call = false;  // It starts a recursive function, or one whose address is taken.
  };

  const OpFacts& facts_at(const simulate::OpEvent& event) {
    OpFacts& facts = facts_[event.op_index];
    if (facts.instruction != nullptr) return facts;
    const ptx::Instruction& instruction = program_.instruction_of(event.op);
    const bool is_copy = instruction.opcode == "cp";
    const bool is_free =
        !event.op.starts_instruction || instruction.invented || instruction.is_any({"mov", "cvta"});
    constexpr float kProductsInCycle = 512;
    const auto products = static_cast<float>(program_.places[event.op.place].matrix_work.multiply_adds);
    facts = {.instruction = &instruction,
             .cycles = is_free ? 0 : 1 + products / kProductsInCycle,
             .is_free = is_free,
             .starts_round = is_copy && (instruction.has("wait_all") || instruction.has("wait_group") ||
                                         instruction.has("bulk")),
             .read_only = instruction.has("nc") || is_copy};
    const uint32_t function = program_.places[event.op.place].function;
    const simulate::Routine& routine = program_.routines.at(function);
    const auto is_own = [&](uint32_t call) { return program_.places[call].function == function; };
    facts.enters_dynamic_call = routine.entry == event.op_index &&
                                (routine.address_taken || std::ranges::any_of(routine.calls, is_own));
    recording_.has_barriers |= instruction.is_any({"bar", "barrier", "mbarrier"}) && !instruction.has("warp");
    if (instruction.is_any({"tex", "tld4", "suld", "sust"})) recording_.doubt = Doubt::unmodelled;
    return facts;
  }

  static void add_counts(std::vector<OpCount>& sums, const std::vector<OpCount>& more) {
    for (size_t op = 0; op < sums.size(); ++op) {
      sums[op] = {sums[op].executed + more[op].executed, sums[op].idle + more[op].idle};
    }
  }

  // One warp copies in bulk what many would load.
  bool is_kept(const Stream& stream, uint32_t visit) const {
    return visit < kept_visits_ * (stream.bulk ? kWarpSize : 1);
  }

  // Counts a request. Returns a new one without lanes to fill in, or null if it isn't to be kept.
  RecordedRequest* keep(uint32_t index, uint32_t warp_index, uint32_t round) {
    if (kept_ > kMostRequests) keep_fewer_visits();
    block_ops_ += kOpsPerRequest;
    Stream& stream = recording_.streams[index];
    stream.requests += 1;
    WarpState& warp = warps_[warp_index];
    warp.visits.resize(recording_.streams.size());
    const uint32_t visit = warp.visits[index]++;
    if (!is_kept(stream, visit)) {
      warp.skipped += stream.space == MemorySpace::global ? 1 : 0;
      return last_kept_ = nullptr;
    }
    ++kept_;
    return last_kept_ = &recording_.blocks[block_].requests.emplace_back(RecordedRequest{
               index, warp_index, visit, round, stream.uses_caches() ? std::exchange(warp.skipped, 0) : 0});
  }

  uint32_t stream_of(const simulate::RequestEvent& event) {
    auto& known = streams_by_site_[event.site_index];
    for (const auto& [region, stream] : known) {
      if (region == event.region) return stream;
    }
    const ptx::Instruction& instruction = *facts_of_op_->instruction;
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
      const ptx::Function& function = program_.module->functions[program_.places[event.site.place].function];
      stream.atomic_use = use_of(instruction, function);
      if (instruction.has("cas")) stream.retries = Retries::in_source;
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

  uint32_t pass(LoadOrder& order, const Stream& stream) const {
    if (stream.space == MemorySpace::constant) return 0;
    if (stream.space == MemorySpace::shared) return order.use_shared();
    const bool local = stream.space == MemorySpace::local;
    if (stream.op == Op::load) return order.load(local, stream.width_bytes, facts_of_op_->read_only);
    const uint32_t round = order.store(local);
    return stream.op == Op::atomic ? order.update(round) : round;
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
        const Stream& stream = recording_.streams[request.stream];
        if (is_kept(stream, request.visit)) {
          if (stream.uses_caches()) request.skipped = std::exchange(skipped[request.warp], 0);
          block.requests[kept++] = request;
        } else if (stream.space == MemorySpace::global) {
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
  std::vector<OpFacts> facts_;                                               // By op.
  std::vector<std::vector<std::pair<uint32_t, uint32_t>>> streams_by_site_;  // With their regions.
  Executions executions_;
  std::vector<WarpState> warps_;
  // These four are of the op being executed.
  const OpFacts* facts_of_op_ = nullptr;
  RecordedRequest* last_kept_ = nullptr;
  uint32_t round_ = 0;
  uint32_t bulk_lanes_ = 0;
  BulkPipeline pipeline_;
  uint64_t whole_calls_ = 0;
  uint64_t divergent_calls_ = 0;
  size_t block_ = 0;
  size_t kept_ = 0;
  uint32_t kept_visits_ = 1024;
  uint64_t ops_ = 0;
  uint64_t block_ops_ = 0;
  uint64_t longest_block_ops_ = 0;
  uint64_t budget_ = 0;
};

// A loop that adds zero never has to try again. If zeros stood in for its data, real data is assumed instead.
void assume_changes(Recording& recording, const launch::Launch& launch) {
  const auto lacks_data = [&](const Stream& stream) {
    const auto buffer =
        std::ranges::find(launch.buffers, recording.arrays[stream.array].name, &launch::Buffer::name);
    return stream.op == Op::load && buffer != launch.buffers.end() && !buffer->given;
  };
  if (std::ranges::none_of(recording.streams, lacks_data)) return;
  for (RecordedBlock& block : recording.blocks) {
    for (RecordedRequest& request : block.requests) {
      if (recording.streams[request.stream].retries <= Retries::in_source) continue;
      if (std::exchange(request.changed, kAllLanes) == 0) recording.doubt = Doubt::missing_data;
    }
  }
}

}  // namespace

uint64_t replay(const Kernel& kernel, const launch::Launch& launch, std::span<const Dim3> blocks,
                simulate::Observer& observer, simulate::Options options) {
  simulate::Host host;
  options.host = kernel.device != nullptr ? &host : nullptr;
  options.rewound = kernel.device;
  options.only_for_timing = true;
  return simulate::run_blocks(kernel.program, launch, blocks, observer, options);
}

Recording record(const Kernel& kernel, const GpuModel& gpu) {
  const launch::Launch& launch = kernel.launch;
  Recording recording{.arch = gpu.device.arch,
                      .grid = launch.grid,
                      .block = launch.block,
                      .needs = {static_cast<uint32_t>(launch.block.volume()), kernel.resources.registers,
                                kernel.program.static_shared_bytes + launch.dynamic_shared_bytes,
                                kernel.resources.stack_frame_bytes},
                      .block_count = static_cast<double>(launch.grid.volume())};
  recording.blocks = choose_blocks(launch.grid, occupancy(recording.needs, gpu).blocks, gpu.sms);
  std::vector<Dim3> positions(recording.blocks.size());
  std::ranges::transform(recording.blocks, positions.begin(), &RecordedBlock::position);
  Recorder recorder(kernel, recording);
  const uint64_t steps =
      replay(kernel, launch, positions, recorder, {.arch = gpu.device.arch, .steps_per_turn = kStepsPerTurn});

  std::erase_if(recording.blocks, std::not_fn(&RecordedBlock::whole));
  for (RecordedBlock& block : recording.blocks) {
    for (RecordedRequest& request : block.requests) recording.update_wavefronts(request);
  }
  recording.count_recorded();
  const auto recorded_blocks = static_cast<double>(recording.blocks.size());
  recording.recorded_steps = static_cast<double>(steps) / recorded_blocks;
  if (const auto& listing = kernel.resources.listing; listing != nullptr && !listing->empty()) {
    add_machine_work(recording, *listing, kernel.program, recorder.executions(), gpu.speeds);
  } else {
    recording.doubt = Doubt::from_counts;
  }
  if (auto wait = recorder.pipeline().wait_in(recording)) recording.waits.push_back(std::move(*wait));
  assume_changes(recording, launch);
  if (recorder.calls_diverge()) recording.doubt = Doubt::divergent_calls;
  if (recording.arithmetic.matrix_ns != 0 && !gpu.knows_tensor_cores) recording.doubt = Doubt::tensor_cores;
  for (Stream& stream : recording.streams) stream.requests *= recording.block_count / recorded_blocks;
  recording.scale_work(recording.block_count / recorded_blocks);
  return recording;
}

}  // namespace coalcheck::timing
