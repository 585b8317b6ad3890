#pragma once

#include <cstring>
#include <type_traits>
#include <vector>

#include "simulate/machine/lane_bits.h"
#include "simulate/machine/taint.h"
#include "simulate/program.h"
#include "support/vectors.h"

namespace coalcheck::simulate {

// How a register holds a value of this type from memory.
template <class T>
using InRegister = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// A warp's registers, each an array of 32 lanes, so that a loop over lanes becomes vector instructions.
class Registers {
 public:
  explicit Registers(const Program& program);

  void clear_values();
  void clear_taint();

  // T must match the register's width: 4 or 8 bytes.
  template <class T>
  Lanes<T>& lanes(Home home) {
    return *reinterpret_cast<Lanes<T>*>(bytes() + static_cast<uint32_t>(home));
  }
  template <class T>
  Lanes<T>& lanes(Slot slot) {
    return lanes<T>(home_of_slot_[slot]);
  }
  // Scratch space for a result of which only the active lanes will be kept.
  template <class T>
  Lanes<T>& spare() {
    return *reinterpret_cast<Lanes<T>*>(spare_.data());
  }
  LaneMask& predicate(Home home) {
    return *reinterpret_cast<LaneMask*>(bytes() + static_cast<uint32_t>(home));
  }
  LaneMask& predicate(Slot slot) { return predicate(home_of_slot_[slot]); }
  Taint& taint(Slot slot) { return taints_[slot]; }

  // In these two, `Register` is Slot or Home.
  template <class Register, class T>
  void write(Register reg, const Lanes<T>& values, LaneMask active) {
    using Bits = InRegister<T>;
    Lanes<Bits>& target = lanes<Bits>(reg);
    const auto& source = reinterpret_cast<const Lanes<Bits>&>(values);
    if (active == kAllLanes) {
      COALCHECK_INDEPENDENT_ITERATIONS
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) target[lane] = source[lane];
    } else {
      COALCHECK_INDEPENDENT_ITERATIONS
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
        const Bits chosen = spread<Bits>(active, lane);
        target[lane] = (source[lane] & chosen) | (target[lane] & ~chosen);
      }
    }
  }
  template <class Register>
  void write_predicate(Register reg, LaneMask values, LaneMask active) {
    predicate(reg) = (predicate(reg) & ~active) | (values & active);
  }

  // Copies some lanes of one register, and their taint, from another warp's state.
  void restore(Value value, Registers& saved, LaneMask active);

 private:
  struct alignas(64) Storage {
    Lanes<uint32_t> words;
  };

  std::byte* bytes() { return reinterpret_cast<std::byte*>(storage_.data()); }

  const Homes* homes_;
  const Home* home_of_slot_;
  std::vector<Storage> storage_;
  std::vector<Taint> taints_;
  std::array<Storage, 2> spare_{};
};

}  // namespace coalcheck::simulate
