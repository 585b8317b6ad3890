// tex and tld4.
#include "simulate/instructions/image_access.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

struct Fetch {
  Geometry geometry;
  bool by_index;                   // The coordinates are integers.
  std::optional<size_t> gathered;  // The channel of a tld4.
};

Texel fetch_for(const Requester& by, const Fetch& fetch) {
  Sampler sampler(by, object_of(by), fetch.geometry, by.input<uint32_t>(kLayer));
  const auto index = [&](size_t axis) { return by.input<int32_t>(kFirstCoordinate + axis); };
  if (fetch.by_index) return sampler.fetch({index(0), index(1), index(2)});
  const auto real = [&](size_t axis) { return by.input<float>(kFirstCoordinate + axis); };
  const std::array point = {real(0), real(1), real(2)};
  return fetch.gathered ? sampler.gather(point, *fetch.gathered) : sampler.sample(point);
}

void run_fetch(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& fetch = op.detail<Fetch>();
  warp.block.log.unjudged[op.place] = OmissionKind::texture_fetch;
  if (run_on_buffers(warp, op, active, fetch.by_index && fetch.geometry.dimensions == 1)) return;
  std::array<Lanes<uint32_t>, std::tuple_size_v<Texel>> channels{};
  for (const uint32_t lane : EachLane{active}) {
    const Texel texel = fetch_for({warp, op, lane}, fetch);
    for (size_t n = 0; n < texel.size(); ++n) channels[n][lane] = texel[n];
  }
  taint_results(warp, op, active);
  for (size_t n = 0; n < channels.size(); ++n) warp.registers.write(op.outs[n], channels[n], active);
}

void lower_fetch(Emitter& e) {
  // No texture here has mipmaps, so every level of detail is the first.
  constexpr std::array<size_t, 3> kOperands = {2, 3, 4};
  if (e.operand_count() != kOperands.at(e.choice({"base", "level", "grad"}).value_or(0))) {
    throw Unsupported{"offsets and depth textures are not implemented"};
  }
  if (!e.has("v4") || e.type(0).bits() != 32) throw Unsupported{"its results are not four words"};
  const bool by_index = e.type(1) != ptx::kF32;
  std::vector<Value> ins;
  Fetch fetch{read_image_operand(e, e.operand(1), by_index ? ptx::kS32 : ptx::kF32, ins), by_index};
  if (e.instruction.opcode == "tld4") fetch.gathered = e.required_choice({"r", "g", "b", "a"});
  const std::vector<Value> outs = e.temporaries(std::tuple_size_v<Texel>, Width::word);
  e.emit(run_fetch, Role::memory, outs, ins, fetch);
  // In {…}|p, the predicate says whether the texels are resident, which they always are.
  const std::span<const ptx::Operand> results = Emitter::parts(e.operand(0));
  e.write_all(results.size() == 2 ? results[0] : e.operand(0), outs);
  if (results.size() == 2) e.write(results[1], e.builder.constant(1, Width::predicate));
}

constexpr auto kTextureOpcodes = std::to_array<Opcode>({
    {"tex", lower_fetch},
    {"tld4", lower_fetch},
    {"suld", lower_surface},
    {"sust", lower_surface},
});

}  // namespace

std::span<const Opcode> texture_opcodes() { return kTextureOpcodes; }

}  // namespace coalcheck::simulate
