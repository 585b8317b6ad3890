// Calls and returns. A function has its own registers, as lanes don't disturb each other's, and a frame in
// each thread's local memory, which holds its parameters too. Only recursion has to save registers.
#include <algorithm>

#include "simulate/instructions/builtins.h"
#include "simulate/instructions/opcodes.h"
#include "support/numbers.h"
#include "support/symbols.h"

namespace coalcheck::simulate {

// A call in progress.
struct Call {
  const MicroOp* op;
  const Routine* callee;
  uint64_t caller_frame;
  uint64_t callee_frame;
  uint32_t depth;
  std::optional<Registers> saved;
};

namespace {

constexpr uint32_t kMaxCallDepth = 256;

struct CallSite {
  std::vector<FrameField> results;  // In the caller's frame.
  std::vector<FrameField> arguments;
  uint32_t frame_bytes = 0;
  const Builtin* builtin = nullptr;
};

void copy_fields(Scratch& memory, uint64_t to_frame, const std::vector<FrameField>& to, uint64_t from_frame,
                 const std::vector<FrameField>& from) {
  for (size_t n = 0; n < std::min(to.size(), from.size()); ++n) {
    memory.copy_within(to_frame + to[n].offset, from_frame + from[n].offset,
                       std::min(to[n].size_bytes, from[n].size_bytes));
  }
}

void enter(Warp& warp, const MicroOp& op, LaneMask lanes, const Routine& callee,
           const std::shared_ptr<const Join>& after) {
  const auto& site = op.detail<CallSite>();
  const uint64_t frame = warp.registers.lanes<uint64_t>(op.ins[0])[*EachLane{lanes}];
  uint32_t allocated_bytes = 0;
  for (const uint32_t lane : EachLane{lanes}) {
    allocated_bytes = std::max(allocated_bytes, warp.registers.lanes<uint32_t>(op.ins[2])[lane]);
  }
  auto call =
      std::make_shared<Call>(Call{&op, &callee, frame, frame + site.frame_bytes + allocated_bytes, 1});
  for (const Join* join = after.get(); join != nullptr; join = join->outer.get()) {
    if (!join->call) continue;
    ++call->depth;
    if (join->call->callee == &callee && !call->saved) call->saved = warp.registers;
  }
  if (call->depth > kMaxCallDepth || call->callee_frame + callee.frame_bytes > kMaxLocalBytes) {
    warp.fault(op, *EachLane{lanes}, fmt::format("overflows its stack, {} calls deep", call->depth));
  }
  for (const uint32_t lane : EachLane{lanes}) {
    warp.local[lane].grow(call->callee_frame + callee.frame_bytes);
    copy_fields(warp.local[lane], call->callee_frame, callee.parameters, frame, site.arguments);
    warp.registers.lanes<uint64_t>(callee.frame)[lane] = call->callee_frame;
    warp.registers.lanes<uint32_t>(callee.allocated)[lane] = 0;
  }
  if (lanes == kAllLanes) {
    warp.least_local_bytes = std::max(warp.least_local_bytes, call->callee_frame + callee.frame_bytes);
  }
  warp.paths.park({callee.entry, lanes, std::make_shared<Join>(Join{after->pc, after, std::move(call)})});
}

// Inputs: the caller's frame, the callee's address, and the bytes that the caller has allocated. An op that
// joins the lanes again follows.
void call(Warp& warp, const MicroOp& op, LaneMask active) {
  warp.steer(op, warp.registers.taint(op.ins[1]).within(active));
  const Lanes<uint64_t>& targets = warp.registers.lanes<uint64_t>(op.ins[1]);
  warp.paths.rejoin_at(warp.paths.current.pc);
  while (active != 0) {
    const uint32_t first = *EachLane{active};
    const uint64_t function = targets[first] - region_address(kFunctionTable);
    const auto callee = warp.block.program.routines.find(static_cast<uint32_t>(function));
    if (callee == warp.block.program.routines.end() || callee->first != function ||
        function == warp.block.program.kernel) {
      warp.fault(op, first, "calls through a pointer that leads to no function");
    }
    LaneMask alike = 0;
    for (const uint32_t lane : EachLane{active}) alike |= targets[lane] == targets[first] ? 1U << lane : 0;
    enter(warp, op, alike, callee->second, warp.paths.current.join);
    active &= ~alike;
  }
}

void return_from_call(Warp& warp, const MicroOp&, LaneMask active) {
  const Join* join = warp.paths.current.join.get();
  while (join != nullptr && !join->call) join = join->outer.get();
  if (join == nullptr) {
    warp.paths.current.lanes &= ~active;
    return;
  }
  Call& call = *join->call;
  for (const uint32_t lane : EachLane{active}) {
    copy_fields(warp.local[lane], call.caller_frame, call.op->detail<CallSite>().results, call.callee_frame,
                call.callee->results);
  }
  if (call.saved) {
    for (const Value value : call.callee->registers) warp.registers.restore(value, *call.saved, active);
  }
  warp.paths.park({join->pc, active, join->outer});
}

void call_builtin(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& site = op.detail<CallSite>();
  for (const uint32_t lane : EachLane{active}) {
    std::byte* frame = warp.local[lane].bytes() + warp.registers.lanes<uint64_t>(op.ins[0])[lane];
    BuiltinCall lane_call{warp, op, lane};
    for (const FrameField field : site.arguments) {
      auto& argument = lane_call.arguments.emplace_back();
      std::copy_n(frame + field.offset, std::min<size_t>(field.size_bytes, argument.size()),
                  argument.begin());
    }
    const auto result = std::bit_cast<std::array<std::byte, 8>>(site.builtin->run(lane_call));
    for (const FrameField field : site.results) {
      std::copy_n(result.begin(), std::min<size_t>(field.size_bytes, result.size()), frame + field.offset);
    }
  }
}

std::vector<FrameField> fields_of(const Emitter& e, const ptx::Operand& list) {
  std::vector<FrameField> fields;
  for (const ptx::Operand& part : list.parts) {
    const auto field = e.context.fields.find(part.index);
    if (part.kind != ptx::Operand::Kind::variable || field == e.context.fields.end()) {
      throw Unsupported{"arguments must be passed in .param variables"};
    }
    fields.push_back(field->second);
  }
  return fields;
}

// A pointer may come from another kernel, as an object's table of virtual functions does. So the callee may
// be any function that fits the call, and whose address the module takes anywhere.
void use_addressed_functions(Builder& builder, const CallSite& site) {
  const ptx::Module& module = builder.module;
  const auto consider = [&](const ptx::Operand& operand) {
    if (operand.kind != ptx::Operand::Kind::function) return;
    const auto fits = [&](uint32_t parameter, FrameField argument) {
      return module.variables[parameter].size_bytes == argument.size_bytes;
    };
    const ptx::Function& function = module.functions[operand.index];
    if (std::ranges::equal(function.parameters, site.arguments, fits)) {
      builder.address_of_function(operand.index);
    }
  };
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Variable::Pointer& pointer : variable.pointers) consider(pointer.target);
  }
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.opcode != "call") std::ranges::for_each(instruction.operands, consider);
    }
  }
}

void lower_call(Emitter& e) {
  e.has("uni");
  const size_t callee_at = e.operand(0).kind == ptx::Operand::Kind::list ? 1 : 0;
  const ptx::Operand& callee = e.operand(callee_at);
  CallSite site{.results = fields_of(e, e.operand(0)), .frame_bytes = e.context.frame_bytes};
  if (callee_at + 1 < e.operand_count()) site.arguments = fields_of(e, e.operand(callee_at + 1));
  const ptx::Module& module = e.builder.module;
  if (callee.kind == ptx::Operand::Kind::function && !module.functions[callee.index].defined) {
    const std::string& name = module.functions[callee.index].name;
    site.builtin = find_builtin(name);
    if (site.builtin == nullptr) throw Unsupported{"'" + demangle(name) + "' is defined in another file"};
    e.builder.program.allocates |= site.builtin->allocates;
    e.builder.program.prints |= site.builtin->prints;
    e.emit(call_builtin, Role::control, {}, {&e.context.frame, 1}, site);
    return;
  }
  if (callee.kind != ptx::Operand::Kind::function) use_addressed_functions(e.builder, site);
  const Value target = callee.kind == ptx::Operand::Kind::function ? e.builder.call_target(callee.index)
                                                                   : e.read(callee, ptx::kU64);
  e.emit(call, Role::control, {}, std::array{e.context.frame, target, e.context.allocated}, site);
  e.builder.add_join();
}

struct Allocation {
  uint32_t frame_bytes;
  uint64_t alignment_bytes;
};

// Inputs: the frame, the bytes allocated so far, and those wanted. Outputs: the address, and the new total.
void allocate_on_stack(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& [frame_bytes, alignment_bytes] = op.detail<Allocation>();
  Registers& registers = warp.registers;
  for (const uint32_t lane : EachLane{active}) {
    const uint64_t frame_end = registers.lanes<uint64_t>(op.ins[0])[lane] + frame_bytes;
    const uint64_t start = round_up(frame_end + registers.lanes<uint32_t>(op.ins[1])[lane], alignment_bytes);
    const uint64_t wanted_bytes = std::min(registers.lanes<uint64_t>(op.ins[2])[lane], 2 * kMaxLocalBytes);
    const uint64_t end = round_up(start + wanted_bytes, alignment_bytes);
    if (end > kMaxLocalBytes) warp.fault(op, lane, "overflows its stack with alloca");
    // A request's lanes are checked against the smallest local memory among them.
    for (Scratch& memory : warp.local) memory.grow(end);
    registers.lanes<uint64_t>(op.outs[0])[lane] = start;
    registers.lanes<uint32_t>(op.outs[1])[lane] = static_cast<uint32_t>(end - frame_end);
  }
}

void lower_alloca(Emitter& e) {
  constexpr uint64_t kFrameAlignment = 16;
  const Value size_bytes = e.fit(e.read(1, e.type()), Width::wide);
  const uint64_t alignment_bytes =
      std::max<uint64_t>(e.operand_count() > 2 ? e.operand(2).value : 0, kFrameAlignment);
  if (!std::has_single_bit(alignment_bytes) || alignment_bytes > kMaxLocalBytes) {
    throw Unsupported{"its alignment is invalid"};
  }
  const Value address = e.builder.temporary(Width::wide);
  e.emit(allocate_on_stack, Role::exchange, std::array{address, e.context.allocated},
         std::array{e.context.frame, e.context.allocated, size_bytes},
         Allocation{e.context.frame_bytes, alignment_bytes});
  e.write(0, address);
}

// What stacksave gives is only ever handed back, so it need not be an address.
void lower_stack_save(Emitter& e) {
  e.type();
  e.write(0, e.context.allocated);
}

void lower_stack_restore(Emitter& e) { e.copy(e.context.allocated, e.read(0, e.type())); }

void lower_return(Emitter& e) {
  e.has("uni");
  e.emit(return_from_call, Role::control);
}

constexpr auto kCallOpcodes = std::to_array<Opcode>({{"call", lower_call},
                                                     {"ret", lower_return},
                                                     {"alloca", lower_alloca},
                                                     {"stacksave", lower_stack_save},
                                                     {"stackrestore", lower_stack_restore}});

}  // namespace

std::span<const Opcode> call_opcodes() { return kCallOpcodes; }

}  // namespace coalcheck::simulate
