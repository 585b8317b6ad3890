// How the matrices of D = A × B + C are spread over the registers of a warp.
#pragma once

#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

struct MatrixShape {
  uint32_t m = 0, n = 0, k = 0;
};

// Takes the modifier such as .m16n8k16.
MatrixShape take_shape(Emitter& e);

// A matrix as tiles of 8 rows, in which a lane holds a few neighbouring elements of a row: lanes 0 to 3 have
// row 0. B is held transposed, so that its rows run along k, as A's do.
struct Fragment {
  struct Position {
    uint32_t row, column;
  };

  static uint32_t per_word(ptx::Type element) { return std::max(1U, 32 / element.bits()); }
  static Fragment of_a(MatrixShape shape, ptx::Type type);
  static Fragment of_b(MatrixShape shape, ptx::Type type);
  static Fragment of_accumulator(MatrixShape shape, ptx::Type type);

  uint32_t elements() const { return rows * columns / kWarpSize; }  // In each lane.
  uint32_t per_register() const { return per_word(type); }
  uint32_t registers() const { return elements() / per_register(); }
  Position position(uint32_t lane, uint32_t element) const;

  // Both take the whole matrix in row-major order.
  std::vector<double> read(Registers& file, std::span<const Slot> slots) const;
  void write(Registers& file, std::span<const Slot> slots, const std::vector<double>& matrix,
             bool saturate) const;
  // The operand's registers, which must be at least as many as the fragment needs.
  void append_inputs(Emitter& e, const ptx::Operand& source, std::vector<Value>& ins) const;

  ptx::Type type;
  uint32_t rows = 0, columns = 0;
  uint32_t run = 1;           // Neighbouring elements that a lane holds.
  bool tiles_go_down = true;  // Otherwise successive tiles go along the rows.
};

double decode_element(uint64_t bits, ptx::Type type);

// Adds A × Bᵀ to `sums`. All three are stored row by row.
void multiply_add(MatrixShape shape, const std::vector<double>& a, const std::vector<double>& b,
                  std::vector<double>& sums);

// Emits D = A × B + C for operands 0 to 3, with the types of those four.
void emit_matrix_product(Emitter& e, MatrixShape shape, std::array<ptx::Type, 4> types,
                         bool accumulator_transposed = false);

// The transpose of an 8 × 8 tile of 16-bit elements.
Value emit_transpose(Emitter& e, Value tile);

}  // namespace coalcheck::simulate
