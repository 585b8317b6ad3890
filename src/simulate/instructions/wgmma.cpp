// wgmma, in which four warps multiply matrices that lie in shared memory. Each computes its own 16 rows at
// once.
#include "simulate/instructions/fragments.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/machine/block.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kRowsPerWarp = 16;

struct Factor {
  Fragment fragment;
  bool transposed = false;  // Neighbours in memory differ in m or n, not in k.
  double scale = 1;
};

struct GroupProduct {
  MatrixShape shape;
  Fragment d;
  Factor a, b;
  bool a_in_registers;
  bool saturate;
};

// Where an element lies in shared memory, by a matrix descriptor. Memory holds blocks of 8 lines of 16 B, or
// with swizzling, of 32, 64 or 128 B, whose 16 B parts are permuted by the line's number.
uint32_t locate(uint64_t descriptor, const Factor& factor, uint32_t row, uint32_t k) {
  const auto field = [&](int shift) { return static_cast<uint32_t>(descriptor >> shift & 0x3fff) << 4; };
  const bool swizzled = descriptor >> 62 != 0;
  const uint32_t line_bytes = swizzled ? 256U >> (descriptor >> 62) : 16;
  const uint32_t line = factor.transposed ? k : row;
  const uint32_t along_bytes = (factor.transposed ? row : k) * factor.fragment.type.bytes();
  const bool strides_swapped = factor.transposed && !swizzled;
  const uint32_t address = field(0) + line / 8 * field(strides_swapped ? 16 : 32) + line % 8 * line_bytes +
                           along_bytes / line_bytes * field(strides_swapped ? 32 : 16) +
                           along_bytes % line_bytes;
  return address ^ (address >> 3 & (line_bytes - 16));
}

std::vector<double> read_shared(Warp& warp, const MicroOp& op, Slot descriptor, const Factor& factor,
                                uint32_t first_row) {
  const Fragment& fragment = factor.fragment;
  Scratch& shared = warp.block.shared;
  std::vector<double> matrix;
  for (uint32_t row = 0; row < fragment.rows; ++row) {
    for (uint32_t k = 0; k < fragment.columns; ++k) {
      const uint32_t address =
          locate(warp.registers.lanes<uint64_t>(descriptor)[0], factor, first_row + row, k);
      if (address + fragment.type.bytes() > shared.size_bytes()) {
        warp.fault(op, 0,
                   fmt::format("reads a matrix at byte {} of shared memory, which has {} B", address,
                               shared.size_bytes()));
      }
      uint64_t bits = 0;
      std::memcpy(&bits, shared.bytes() + address, fragment.type.bytes());
      matrix.push_back(decode_element(bits, fragment.type));
    }
  }
  return matrix;
}

// Inputs: whether to keep D, B's descriptor, D, and A's descriptor or registers.
void run_group_product(Warp& warp, const MicroOp& op, LaneMask active) {
  if (active != kAllLanes) warp.fault(op, *EachLane{active}, "multiplies matrices without its whole warp");
  warp.block.log.unjudged[op.place] = OmissionKind::warpgroup_operands;
  if (!warp.block.needs_product(op)) return;
  const auto& [shape, d, a, b, a_in_registers, saturate] = op.detail<GroupProduct>();
  const std::span<const Slot> a_slots = std::span(op.ins).subspan(2 + d.registers());
  std::vector<double> left = a_in_registers
                                 ? a.fragment.read(warp.registers, a_slots)
                                 : read_shared(warp, op, a_slots[0], a, warp.index % 4 * kRowsPerWarp);
  for (double& element : left) element *= a.scale * b.scale;
  std::vector<double> sums = d.read(warp.registers, std::span(op.ins).subspan(2));
  if (warp.registers.predicate(op.ins[0]) == 0) std::ranges::fill(sums, 0);
  multiply_add(shape, left, read_shared(warp, op, op.ins[1], b, 0), sums);
  d.write(warp.registers, op.outs, sums, saturate);
  warp.block.log.work += uint64_t{shape.m} * shape.n * shape.k / 2;
}

void lower_wgmma(Emitter& e) {
  e.ignore({"sync", "aligned"});
  if (e.choice({"fence", "commit_group", "wait_group"})) return;
  e.required_choice({"mma_async"});
  MatrixShape shape = take_shape(e);
  shape.m = kRowsPerWarp;
  GroupProduct product{shape,
                       Fragment::of_accumulator(shape, e.type(0)),
                       {Fragment::of_a(shape, e.type(1))},
                       {Fragment::of_b(shape, e.type(2))},
                       e.operand(1).kind == ptx::Operand::Kind::list,
                       e.has("satfinite")};
  if (e.operand_count() > 4) {
    product.a.scale = static_cast<double>(e.operand(4).value);
    product.b.scale = static_cast<double>(e.operand(5).value);
  }
  if (e.operand_count() > 6) {
    product.a.transposed = !product.a_in_registers && e.operand(6).value != 0;
    product.b.transposed = e.operand(e.operand_count() - 1).value != 0;
  }
  std::vector<Value> ins = {e.read(3, ptx::kPredicate), e.read(2, ptx::kU64)};
  product.d.append_inputs(e, e.operand(0), ins);
  if (product.a_in_registers) product.a.fragment.append_inputs(e, e.operand(1), ins);
  if (!product.a_in_registers) ins.push_back(e.read(1, ptx::kU64));
  const std::vector<Value> outs = e.temporaries(product.d.registers(), width_of(product.d.type));
  e.emit(run_group_product, Role::exchange, outs, ins, product);
  // The four warps read B once between them.
  const ptx::Type type = product.b.fragment.type;
  const uint32_t rows_read = shape.n / 4 + (product.a_in_registers ? 0 : shape.m);
  e.builder.program.places.back().matrix_work = {shape.m * shape.n * shape.k, type.bits(),
                                                 rows_read * shape.k * type.bytes()};
  e.write_all(e.operand(0), outs);
}

constexpr auto kWgmmaOpcodes = std::to_array<Opcode>({{"wgmma", lower_wgmma}});

}  // namespace

std::span<const Opcode> wgmma_opcodes() { return kWgmmaOpcodes; }

}  // namespace coalcheck::simulate
