#include "simulate/lower/builder.h"

#include <algorithm>

#include "simulate/facts/pointers.h"
#include "simulate/facts/tracking.h"
#include "simulate/lower/elision.h"
#include "simulate/lower/homes.h"
#include "simulate/lower/shortcuts.h"
#include "simulate/lower/special_registers.h"
#include "simulate/machine/address_space.h"
#include "simulate/machine/warp.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/numbers.h"
#include "support/symbols.h"

namespace coalcheck::simulate {
namespace {

constexpr uint64_t kMaxStaticSharedBytes = 1 << 20;
constexpr uint64_t kGroupScratchBytes = 384;  // For tiles of several warps.
constexpr size_t kMostFrames = 64;  // Of one inlined stack. It keeps the time linear for any line table.

}  // namespace

Width width_of(ptx::Type type) {
  if (type == ptx::kPredicate) return Width::predicate;
  return type.bits() > 32 ? Width::wide : Width::word;
}

Builder::Builder(const launch::Code& code, uint32_t kernel) : module(*code.module), code_(code) {
  program.module = code.module;
  program.kernel = kernel;
  constant(1, Width::predicate);  // kAlways
  carry_ = new_register(Width::word);
  mailbox_ = new_register(Width::wide);
  dynamic_shared_ = allocate(Lifetime::constant, Width::word);
  used_functions_ = {kernel};
  pending_functions_.push_back(kernel);
}

Value Builder::allocate(Lifetime lifetime, Width width) {
  Slot& next = next_slot_.at(static_cast<size_t>(lifetime));
  allocations_.push_back({lifetime, width, next});
  next += slots_in(width);
  if (lifetime == Lifetime::temporary) temporary_slots_ = std::max(temporary_slots_, next);
  return {static_cast<Slot>(allocations_.size() - 1), width};
}

Value Builder::constant(uint64_t bits, Width width) {
  const auto [entry, is_new] = constants_.try_emplace({bits, width});
  if (is_new) {
    entry->second = allocate(Lifetime::constant, width);
    program.constants.push_back({entry->second, bits});
  }
  return entry->second;
}

Value Builder::new_register(Width width) { return allocate(Lifetime::persistent, width); }

Value Builder::temporary(Width width) { return allocate(Lifetime::temporary, width); }

Value Builder::special(const std::string& name) {
  if (const auto known = specials_.find(name); known != specials_.end()) return known->second;
  if (name == "%reserved_smem_offset_1") {
    return specials_[name] =
               constant(place_shared("cooperative groups' scratch", kGroupScratchBytes, 16), Width::word);
  }
  Program::Special special = find_special_register(name);
  const Value value = new_register(Width::word);
  special.slot = value.slot;
  program.specials.push_back(special);
  return specials_[name] = value;
}

std::vector<SourceLine> Builder::stack_of(std::optional<uint32_t> location, size_t most_frames) {
  std::vector<SourceLine> stack;
  for (; location && stack.size() < most_frames; location = module.locations[*location].inlined_at) {
    const ptx::Location& at = module.locations[*location];
    const auto [file, is_new] = reported_files_.try_emplace(at.file);
    if (const auto path = module.files.find(at.file); is_new && path != module.files.end()) {
      file->second = code_.reported_file(path->second);
    }
    if (!file->second.empty() && at.line != 0) stack.push_back({file->second, at.line, at.column});
  }
  return stack;
}

void Builder::start_instruction(uint32_t function, const ptx::Instruction& instruction) {
  next_slot_.at(static_cast<size_t>(Lifetime::temporary)) = 0;
  std::vector<SourceLine> stack = stack_of(instruction.location, 1);
  program.places.push_back({stack.empty() ? SourceLine{} : std::move(stack.front()), &instruction, function});
}

std::vector<SourceLine> Builder::callers() {
  std::vector<SourceLine> stack = stack_of(program.places.back().instruction->location, kMostFrames);
  if (!stack.empty()) stack.erase(stack.begin());
  return stack;
}

void Builder::add_join() {
  program.ops.push_back(
      {.run = [](Warp& warp, const MicroOp&, LaneMask) { warp.paths.arrive_at(warp.paths.current.pc - 1); },
       .role = Role::control,
       .place = static_cast<uint32_t>(program.places.size() - 1)});
}

Value Builder::shared_address(uint32_t variable) {
  const ptx::Variable& declared = module.variables[variable];
  if (declared.size_bytes == 0) {
    program.has_dynamic_shared = true;
    dynamic_shared_variable_ = variable;
    dynamic_shared_alignment_ = std::max(dynamic_shared_alignment_, declared.alignment_bytes);
    return dynamic_shared_;
  }
  const auto [entry, is_new] = shared_offsets_.try_emplace(variable);
  if (is_new) {
    entry->second = place_shared(variable_name(declared.name), declared.size_bytes, declared.alignment_bytes);
  }
  return constant(entry->second, Width::word);
}

uint32_t Builder::place_shared(const std::string& name, uint64_t size_bytes, uint32_t alignment_bytes) {
  const uint32_t start = round_up(program.static_shared_bytes, std::max(alignment_bytes, 16U));
  if (start + size_bytes > kMaxStaticSharedBytes) {
    throw BadInput("'{}' takes {} B of shared memory, which no GPU has", name, size_bytes);
  }
  program.static_shared_bytes = start + static_cast<uint32_t>(size_bytes);
  program.shared_variables[start] = name;
  program.shared_sizes_bytes[start] = static_cast<uint32_t>(size_bytes);
  return start;
}

Value Builder::global_address(uint32_t variable) {
  const auto [entry, is_new] = program.variable_addresses.try_emplace(variable);
  if (!is_new) return {entry->second, Width::wide};
  entry->second = allocate(Lifetime::constant, Width::wide).slot;
  std::vector<uint32_t>& used = program.global_variables;
  size_t next = used.size();
  for (add_if_new(used, variable); next < used.size(); ++next) {
    for (const ptx::Variable::Pointer& pointer : module.variables[used[next]].pointers) {
      if (pointer.target.kind == ptx::Operand::Kind::variable) add_if_new(used, pointer.target.index);
      if (pointer.target.kind == ptx::Operand::Kind::function) address_of_function(pointer.target.index);
    }
  }
  return {entry->second, Width::wide};
}

Value Builder::address_of(uint32_t variable) {
  const ptx::Variable& declared = module.variables[variable];
  if (declared.space == ptx::StateSpace::shared) return shared_address(variable);
  const std::vector<uint32_t>& parameters = program.kernel_function().parameters;
  if (const auto found = std::ranges::find(parameters, variable); found != parameters.end()) {
    const uint32_t offset = module.parameter_offsets(program.kernel_function())[found - parameters.begin()];
    return constant(region_address(kParameterRegion) + offset, Width::wide);
  }
  if (declared.external || !declared.is_global_or_constant()) {
    throw Unsupported{fmt::format("'{}' is defined in another file", variable_name(declared.name))};
  }
  return global_address(variable);
}

Value Builder::address_of_function(uint32_t function) {
  addressed_functions_.insert(function);
  return use_function(function);
}

Value Builder::call_target(uint32_t function) {
  calls_[function].push_back(static_cast<uint32_t>(program.places.size() - 1));
  return use_function(function);
}

void Builder::claim_sites() {
  for (size_t site = program.sites.size(); site > 0 && program.sites[site - 1].op_index == kUnclaimed;
       --site) {
    program.sites[site - 1].op_index = static_cast<uint32_t>(program.ops.size() - 1);
  }
}

Value Builder::use_function(uint32_t function) {
  const ptx::Function& declared = module.functions[function];
  if (declared.defined && !declared.is_kernel && used_functions_.insert(function).second) {
    pending_functions_.push_back(function);
  }
  return constant(region_address(kFunctionTable) + function, Width::wide);
}

std::optional<uint32_t> Builder::next_function() {
  if (pending_functions_.empty()) return std::nullopt;
  const uint32_t function = pending_functions_.back();
  pending_functions_.pop_back();
  return function;
}

Program Builder::finish() {
  if (program.has_dynamic_shared) {
    program.static_shared_bytes = round_up(program.static_shared_bytes, dynamic_shared_alignment_);
    program.shared_variables[program.static_shared_bytes] =
        variable_name(module.variables[dynamic_shared_variable_].name);
  }
  program.constants.push_back({dynamic_shared_, program.static_shared_bytes});
  for (auto& [function, routine] : program.routines) {
    routine.calls = calls_[function];
    routine.address_taken = addressed_functions_.contains(function);
  }
  const std::vector<Value> lasting = place_slots();
  add_callers();
  plan_tracking(program);
  trace_pointers(program);
  const std::vector<bool> surely_written = find_surely_written(program);
  plan_elisions(program, surely_written);
  program.homes = assign_homes(program, lasting, surely_written);
  add_shortcuts(program);
  return std::move(program);
}

// A function that is called from one place has the same callers whenever it runs, as if it were inlined.
void Builder::add_callers() {
  constexpr size_t kMostCalls = 16;  // Ends the walk in a cycle of calls.
  for (MemorySite& site : program.sites) {
    uint32_t place = site.place;
    for (size_t depth = 0; depth < kMostCalls; ++depth) {
      const Routine& routine = program.routines.at(program.places[place].function);
      if (routine.address_taken || routine.calls.size() != 1) break;
      place = routine.calls.front();
      std::ranges::move(stack_of(program.places[place].instruction->location, kMostFrames),
                        std::back_inserter(site.callers));
    }
  }
}

std::vector<Value> Builder::place_slots() {
  const std::array<Slot, 3> first_slot = {0, next_slot_[0], next_slot_[0] + temporary_slots_};
  program.first_register = first_slot[1];
  program.first_lasting = first_slot[2];
  program.slot_count = first_slot[2] + next_slot_[2];
  const auto place = [&](Slot& slot) {
    slot = first_slot.at(static_cast<size_t>(allocations_[slot].lifetime)) + allocations_[slot].slot;
  };
  for (MicroOp& op : program.ops) {
    place(op.guard);
    std::ranges::for_each(op.ins, place);
    std::ranges::for_each(op.outs, place);
  }
  for (Program::Constant& constant : program.constants) place(constant.value.slot);
  for (Program::Special& special : program.specials) place(special.slot);
  for (auto& [index, routine] : program.routines) {
    place(routine.frame);
    place(routine.allocated);
    for (Value& value : routine.registers) place(value.slot);
  }
  for (auto& [variable, slot] : program.variable_addresses) place(slot);
  std::vector<Value> lasting;
  for (const auto [lifetime, width, slot] : allocations_) {
    if (lifetime == Lifetime::persistent) lasting.push_back({program.first_lasting + slot, width});
  }
  return lasting;
}

}  // namespace coalcheck::simulate
