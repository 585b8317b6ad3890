// The program under construction: its values, the variables and functions that it uses, and their places.
#pragma once

#include <map>
#include <set>

#include "launch/launch.h"
#include "simulate/program.h"

namespace coalcheck::simulate {

// Why an instruction can't be lowered. It becomes an error only if a thread gets there.
struct Unsupported {
  std::string reason;
};

Width width_of(ptx::Type type);

class Builder {
 public:
  Builder(const launch::Code& code, uint32_t kernel);

  // Until finish(), a value's slot is only a unique id, and not its final number.
  Value constant(uint64_t bits, Width width);
  Value new_register(Width width);
  // Holds its value until the next instruction starts.
  Value temporary(Width width);
  bool is_temporary(Value value) const { return allocations_[value.slot].lifetime == Lifetime::temporary; }
  Value special(const std::string& name);
  Value carry() const { return carry_; }
  // The register through which the lanes of a collective, such as a shuffle, exchange operands.
  Value mailbox() const { return mailbox_; }

  void start_instruction(uint32_t function, const ptx::Instruction& instruction);
  // The user's lines at which the current instruction was inlined, innermost first.
  std::vector<SourceLine> callers();
  // Adds an op at which diverged lanes wait for each other, if this is their reconvergence point.
  void add_join();
  // A variable's address in its own state space, for any that isn't in a frame.
  Value address_of(uint32_t variable);
  Value address_of_function(uint32_t function);
  // As address_of_function, for a direct call by the current instruction.
  Value call_target(uint32_t function);
  // Assigns the sites added since the last memory op to the op that was just emitted.
  void claim_sites();
  // The next function that is used and not yet lowered, if any.
  std::optional<uint32_t> next_function();

  Program finish();

  const ptx::Module& module;
  Program program;

 private:
  enum class Lifetime { constant, temporary, persistent };
  struct Allocation {
    Lifetime lifetime;
    Width width;
    Slot slot;  // Among those of its lifetime.
  };

  Value allocate(Lifetime lifetime, Width width);
  Value shared_address(uint32_t variable);
  uint32_t place_shared(const std::string& name, uint64_t size_bytes, uint32_t alignment_bytes);
  Value global_address(uint32_t variable);
  Value use_function(uint32_t function);
  // Returns the persistent registers.
  std::vector<Value> place_slots();
  void add_callers();
  std::vector<SourceLine> stack_of(std::optional<uint32_t> location, size_t most_frames);

  const launch::Code& code_;
  std::vector<Allocation> allocations_;
  std::array<Slot, 3> next_slot_{};
  Slot temporary_slots_ = 0;
  std::map<std::pair<uint64_t, Width>, Value> constants_;
  std::map<std::string, Value> specials_;
  std::map<uint32_t, uint32_t> shared_offsets_;
  std::map<uint32_t, std::string> reported_files_;
  std::set<uint32_t> used_functions_;
  std::set<uint32_t> addressed_functions_;
  std::map<uint32_t, std::vector<uint32_t>> calls_;  // Places, by the function that they call.
  std::vector<uint32_t> pending_functions_;
  Value carry_;
  Value mailbox_;
  Value dynamic_shared_;
  uint32_t dynamic_shared_alignment_ = 16;
  uint32_t dynamic_shared_variable_ = 0;
};

}  // namespace coalcheck::simulate
