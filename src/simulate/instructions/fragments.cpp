#include "simulate/instructions/fragments.h"

#include <algorithm>
#include <cmath>

#include "ptx/small_float.h"
#include "simulate/machine/block.h"
#include "support/text.h"

namespace coalcheck::simulate {
namespace {

Fragment checked(Fragment fragment) {
  if (fragment.type.bits() < 4 || fragment.type.bits() > 64 || fragment.type.elements != 1 ||
      fragment.rows % 8 != 0 || fragment.columns % (4 * fragment.run) != 0) {
    throw Unsupported{"this shape with these types is not implemented"};
  }
  return fragment;
}

uint64_t encode_element(double value, ptx::Type type, bool saturate) {
  if (type == ptx::kF64) return std::bit_cast<uint64_t>(value);
  if (type == ptx::kF16) return ptx::to_half(static_cast<float>(value));
  if (type.is_float()) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const double limit = saturate ? 0x1p31 : 0x1p52;
  return static_cast<uint32_t>(
      static_cast<int64_t>(std::isnan(value) ? 0 : std::clamp(value, -limit, limit - 1)));
}

struct Product {
  MatrixShape shape;
  Fragment d, a, b, c;
  bool saturate;
  bool swapped;  // Then this is Dᵀ = Bᵀ × Aᵀ + Cᵀ.
};

void run_product(Warp& warp, const MicroOp& op, LaneMask active) {
  if (active != kAllLanes) warp.fault(op, *EachLane{active}, "multiplies matrices without its whole warp");
  if (!warp.block.needs_product(op)) return;
  const auto& [shape, d, a, b, c, saturate, swapped] = op.detail<Product>();
  const std::span<const Slot> ins = op.ins;
  const std::vector<double> left = a.read(warp.registers, ins);
  const std::vector<double> right = b.read(warp.registers, ins.subspan(a.registers()));
  std::vector<double> sums = c.read(warp.registers, ins.subspan(a.registers() + b.registers()));
  if (swapped) multiply_add({shape.n, shape.m, shape.k}, right, left, sums);
  if (!swapped) multiply_add(shape, left, right, sums);
  d.write(warp.registers, op.outs, sums, saturate);
  warp.block.log.work += uint64_t{shape.m} * shape.n * shape.k / 4;
}

void run_transpose(Warp& warp, const MicroOp& op, LaneMask active) {
  const Lanes<uint32_t>& tile = warp.registers.lanes<uint32_t>(op.ins[0]);
  Lanes<uint32_t> transposed;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t source = lane % 4 * 8 + lane / 8;
    const uint32_t shift = lane / 4 % 2 * 16;
    transposed[lane] = (tile[source] >> shift & 0xffff) | tile[source + 4] >> shift << 16;
  }
  warp.registers.write(op.outs[0], transposed, active);
}

}  // namespace

MatrixShape take_shape(Emitter& e) {
  for (const std::string_view modifier : e.instruction.modifiers) {
    const size_t n = modifier.find('n');
    const size_t k = modifier.find('k');
    if (!modifier.starts_with('m') || k == std::string_view::npos || n > k) continue;
    const auto size = [&](size_t after, size_t end) {
      return parse_number<uint32_t>(modifier.substr(after + 1, end - after - 1)).value_or(0);
    };
    const MatrixShape shape{size(0, n), size(n, k), size(k, modifier.size())};
    if (std::max({shape.m - 1, shape.n - 1, shape.k - 1}) < 256 && e.has(modifier)) return shape;
  }
  throw Unsupported{"its shape is unknown"};
}

Fragment Fragment::of_a(MatrixShape shape, ptx::Type type) {
  return checked({type, shape.m, shape.k, per_word(type)});
}

Fragment Fragment::of_b(MatrixShape shape, ptx::Type type) {
  return checked({type, shape.n, shape.k, per_word(type), false});
}

Fragment Fragment::of_accumulator(MatrixShape shape, ptx::Type type) {
  if (type.bits() < 16) throw Unsupported{"its accumulator is too narrow"};
  return checked({type, shape.m, shape.n, 2});
}

Fragment::Position Fragment::position(uint32_t lane, uint32_t element) const {
  const uint32_t tile = element / run;
  const uint32_t tiles = tiles_go_down ? rows / 8 : columns / (4 * run);
  const uint32_t down = tiles_go_down ? tile % tiles : tile / tiles;
  const uint32_t along = tiles_go_down ? tile / tiles : tile % tiles;
  return {8 * down + lane / 4, (4 * along + lane % 4) * run + element % run};
}

double decode_element(uint64_t bits, ptx::Type type) {
  if (type == ptx::kF16) return ptx::from_half(bits);
  if (type == ptx::kF64) return std::bit_cast<double>(bits);
  const uint32_t spare_bits = 64 - type.bits();
  if (type.is_signed()) return static_cast<double>(static_cast<int64_t>(bits << spare_bits) >> spare_bits);
  bits = bits << spare_bits >> spare_bits;
  return type.is_integer() ? static_cast<double>(bits) : ptx::decode(bits, type.kind, type.bits());
}

std::vector<double> Fragment::read(Registers& file, std::span<const Slot> slots) const {
  std::vector<double> matrix(size_t{rows} * columns);
  for (uint32_t element = 0; element < elements(); ++element) {
    const Slot slot = slots[element / per_register()];
    const uint32_t shift = element % per_register() * type.bits();
    const Position corner = position(0, element);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits =
          type.bits() == 64 ? file.lanes<uint64_t>(slot)[lane] : file.lanes<uint32_t>(slot)[lane] >> shift;
      matrix[(corner.row + lane / 4) * columns + corner.column + lane % 4 * run] = decode_element(bits, type);
    }
  }
  return matrix;
}

void Fragment::write(Registers& file, std::span<const Slot> slots, const std::vector<double>& matrix,
                     bool saturate) const {
  for (uint32_t element = 0; element < elements(); ++element) {
    const Slot slot = slots[element / per_register()];
    const uint32_t shift = element % per_register() * type.bits();
    const Position corner = position(0, element);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits = encode_element(
          matrix[(corner.row + lane / 4) * columns + corner.column + lane % 4 * run], type, saturate);
      if (type.bits() == 64) {
        file.lanes<uint64_t>(slot)[lane] = bits;
      } else {
        uint32_t& word = file.lanes<uint32_t>(slot)[lane];
        word = (shift == 0 ? 0 : word) | static_cast<uint32_t>(bits) << shift;
      }
    }
  }
}

void Fragment::append_inputs(Emitter& e, const ptx::Operand& source, std::vector<Value>& ins) const {
  const std::vector<Value> values = e.read_all(source, type.bits() >= 32 ? type : ptx::kU32);
  if (values.size() < registers()) throw Unsupported{"a fragment has too few registers"};
  ins.insert(ins.end(), values.begin(), values.begin() + registers());
}

void multiply_add(MatrixShape shape, const std::vector<double>& a, const std::vector<double>& b,
                  std::vector<double>& sums) {
  for (uint32_t row = 0; row < shape.m; ++row) {
    for (uint32_t column = 0; column < shape.n; ++column) {
      std::array<double, 4> parts{};  // k is a multiple of 4.
      for (uint32_t k = 0; k < shape.k; k += 4) {
        for (uint32_t part = 0; part < 4; ++part) {
          parts[part] += a[row * shape.k + k + part] * b[column * shape.k + k + part];
        }
      }
      sums[row * shape.n + column] += parts[0] + parts[1] + parts[2] + parts[3];
    }
  }
}

void emit_matrix_product(Emitter& e, MatrixShape shape, std::array<ptx::Type, 4> types,
                         bool accumulator_transposed) {
  const MatrixShape sums = accumulator_transposed ? MatrixShape{shape.n, shape.m} : shape;
  const Product product{shape,
                        Fragment::of_accumulator(sums, types[0]),
                        Fragment::of_a(shape, types[1]),
                        Fragment::of_b(shape, types[2]),
                        Fragment::of_accumulator(sums, types[3]),
                        e.has("satfinite"),
                        accumulator_transposed};
  std::vector<Value> ins;
  product.a.append_inputs(e, e.operand(1), ins);
  product.b.append_inputs(e, e.operand(2), ins);
  product.c.append_inputs(e, e.operand(3), ins);
  const std::vector<Value> outs = e.temporaries(product.d.registers(), width_of(types[0]));
  e.emit(run_product, Role::exchange, outs, ins, product);
  e.builder.program.places.back().matrix_work = {shape.m * shape.n * shape.k, types[1].bits()};
  e.write_all(e.operand(0), outs);
}

Value emit_transpose(Emitter& e, Value tile) {
  const Value result = e.builder.temporary(Width::word);
  e.emit(run_transpose, Role::exchange, {&result, 1}, {&tile, 1});
  return result;
}

}  // namespace coalcheck::simulate
