// mma, and the instructions that move its 8 × 8 tiles.
#include "simulate/instructions/fragments.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kRowBytes = 16;

// Each group of 8 lanes gives the addresses of a tile's rows.
LaneMask row_lanes(size_t tiles) { return kAllLanes >> (kWarpSize - 8 * tiles); }

uint32_t& word_of(const MemoryRequest& request, uint32_t tile, uint32_t lane) {
  return reinterpret_cast<uint32_t*>(request.at(8 * tile + lane / 4))[lane % 4];
}

Taint across(Taint taint) { return {taint.lanes != 0 ? kAllLanes : 0, taint.sources}; }

void load_tiles(Warp& warp, const MicroOp& op, LaneMask active) {
  const MemoryRequest request(warp, op, op.detail<MemoryOperand>(), op.ins[0],
                              active & row_lanes(op.outs.size()));
  for (uint32_t tile = 0; tile < op.outs.size(); ++tile) {
    Lanes<uint32_t> words;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) words[lane] = word_of(request, tile, lane);
    warp.registers.write(op.outs[tile], words, active);
    if (warp.tracks(op)) {
      warp.registers.taint(op.outs[tile]).assign(active, across(request.taint(0, kRowBytes)));
    }
  }
}

void store_tiles(Warp& warp, const MicroOp& op, LaneMask active) {
  MemoryRequest request(warp, op, op.detail<MemoryOperand>(), op.ins[0],
                        active & row_lanes(op.ins.size() - 1));
  Taint taint;
  for (uint32_t tile = 0; tile + 1 < op.ins.size(); ++tile) {
    for (const uint32_t lane : EachLane{active}) {
      word_of(request, tile, lane) = warp.registers.lanes<uint32_t>(op.ins[tile + 1])[lane];
    }
    taint = taint | warp.registers.taint(op.ins[tile + 1]);
  }
  if (warp.tracks(op)) request.mark(0, kRowBytes, across(taint));
}

// Returns the number of tiles.
size_t take_tile_modifiers(Emitter& e) {
  e.ignore({"sync", "aligned", "m8n8", "b16"});
  return size_t{1} << e.required_choice({"x1", "x2", "x4"});
}

void transpose_if_asked(Emitter& e, std::vector<Value>& tiles) {
  if (!e.has("trans")) return;
  for (Value& tile : tiles) tile = emit_transpose(e, tile);
}

void lower_load_tiles(Emitter& e) {
  std::vector<Value> tiles = e.temporaries(take_tile_modifiers(e), Width::word);
  const Address address = e.address(e.operand(1), e.space());
  const MemoryOperand operand = make_matrix_operand(e, address, kRowBytes);
  if (operand.site_count != 0) e.builder.program.sites.back().banked_as = Op::store;
  emit_memory_op(e, load_tiles, operand, tiles, {&address.base, 1}, operand);
  transpose_if_asked(e, tiles);
  e.write_all(e.operand(0), tiles);
}

void lower_store_tiles(Emitter& e) {
  std::vector<Value> ins = e.read_all(e.operand(1), ptx::kU32);
  if (ins.size() != take_tile_modifiers(e)) throw Unsupported{"it has the wrong number of registers"};
  transpose_if_asked(e, ins);
  const Address address = e.address(e.operand(0), e.space());
  const MemoryOperand operand = make_operand(e, address, Op::store, kRowBytes);
  ins.insert(ins.begin(), address.base);
  emit_memory_op(e, store_tiles, operand, {}, ins, operand);
}

void lower_move_tile(Emitter& e) {
  e.ignore({"sync", "aligned", "m8n8", "trans", "b16"});
  e.write(0, emit_transpose(e, e.read(1, ptx::kU32)));
}

void lower_mma(Emitter& e) {
  e.ignore({"sync", "aligned", "rn"});
  if (e.required_choice({"row", "col"}) != 0 || e.required_choice({"row", "col"}) != 1) {
    throw Unsupported{"only .row.col is implemented"};
  }
  emit_matrix_product(e, take_shape(e), {e.type(0), e.type(1), e.type(2), e.type(3)});
}

constexpr auto kMatrixOpcodes = std::to_array<Opcode>({
    {"mma", lower_mma},
    {"ldmatrix", lower_load_tiles},
    {"stmatrix", lower_store_tiles},
    {"movmatrix", lower_move_tile},
});

}  // namespace

std::span<const Opcode> matrix_opcodes() { return kMatrixOpcodes; }

}  // namespace coalcheck::simulate
