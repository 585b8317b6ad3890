// Decodes instructions for the time model. tests/timing/listing_test.cpp checks the encodings against
// nvdisasm.
#include "gpu/lines/listing.h"

#include <algorithm>
#include <array>

#include "gpu/lines/instruction.h"
#include "gpu/lines/line_table.h"
#include "gpu/lines/machine_code.h"

namespace coalcheck::gpu {
namespace {

using Kind = MachineInstruction::Kind;

constexpr uint16_t kNothing = 0x118;  // NOP

struct Family {
  uint16_t first, last;  // Opcodes.
  Kind kind;
};

// The first that matches applies.
constexpr auto kFamilies = std::to_array<Family>({
    {0x002, 0x01f, Kind::integer},        // MOV, SEL, FMNMX, FSETP, ISETP, IADD3, LEA, LOP3, PRMT, SHF
    {0x024, 0x024, Kind::multiply},       // IMAD
    {0x026, 0x026, Kind::multiply},       // IDP
    {0x025, 0x027, Kind::wide_multiply},  // IMAD.WIDE, IMAD.HI
    {0x028, 0x02b, Kind::doubles},        // DMUL, DADD, DSETP, DFMA
    {0x030, 0x032, Kind::multiply},       // HADD2, HFMA2, HMUL2
    {0x037, 0x037, Kind::matrix},         // IMMA
    {0x03e, 0x03e, Kind::integer},        // F2FP
    {0x03c, 0x03f, Kind::matrix},         // HMMA, BMMA, DMMA
    {0x045, 0x048, Kind::integer},        // I2FP, VIADDMNMX, VIMNMX
    {0x100, 0x113, Kind::special},        // FLO, BREV, FCHK, F2F, F2I, I2F, FRND, MUFU, POPC
    {0x11a, 0x11a, Kind::await_copies},   // DEPBAR
    {0x11d, 0x11d, Kind::barrier},        // BAR
    {0x143, 0x144, Kind::call},           // CALL
    {0x147, 0x147, Kind::branch},         // BRA
    {0x14d, 0x14d, Kind::end},            // EXIT
    {0x150, 0x150, Kind::end},            // RET
    {0x160, 0x16d, Kind::load},           // TEX, TLD
    {0x180, 0x181, Kind::load},           // LD, LDG
    {0x183, 0x183, Kind::local_load},     // LDL
    {0x187, 0x187, Kind::local_store},    // STL
    {0x189, 0x189, Kind::shuffle},        // SHFL
    {0x18a, 0x18a, Kind::load},           // ATOM
    {0x18b, 0x18b, Kind::swap},           // ATOM.CAS
    {0x18d, 0x18d, Kind::shared_swap},    // ATOMS.CAS, ATOMS.CAST
    {0x192, 0x192, Kind::fence},          // MEMBAR
    {0x1a2, 0x1a3, Kind::load},           // ATOM and ATOMG on floats
    {0x1a8, 0x1a8, Kind::load},           // ATOMG
    {0x1a9, 0x1a9, Kind::swap},           // ATOMG.CAS
    {kAsyncCopy, kAsyncCopy, Kind::async_copy},
    {0x1af, 0x1af, Kind::commit_copies},  // LDGDEPBAR
    {0x1c5, 0x1c5, Kind::await_matrix},   // WARPGROUP
    {0x1f0, 0x1f3, Kind::group_matrix},   // HGMMA, IGMMA, BGMMA, QGMMA
});

// In instructions, from the next one. sm_90 moved the low eight bits of the distance.
int64_t distance_of(Instruction branch, Arch arch) {
  const auto upper = static_cast<int32_t>(branch.bits(34, 32));
  const int64_t words = arch.sm >= 90 ? int64_t{upper} * 256 + branch.bits(16, 8) : upper;
  return words * 4 / static_cast<int64_t>(kInstructionBytes);
}

MachineInstruction decode(Instruction bits, Arch arch, size_t index) {
  constexpr uint32_t kTrue = 7;  // The predicate that always holds, and the number for no scoreboard.
  MachineInstruction decoded{.opcode = static_cast<uint16_t>(bits.opcode()),
                             .guarded = bits.bits(12, 4) != kTrue,
                             .stall_cycles = static_cast<uint8_t>(bits.bits(105, 4)),
                             .holds = static_cast<uint8_t>(1U << bits.bits(110, 3) & ~(1U << kTrue)),
                             .awaits = static_cast<uint8_t>(bits.bits(116, 6))};
  const auto family = std::ranges::find_if(kFamilies, [&](const Family& each) {
    return decoded.opcode >= each.first && decoded.opcode <= each.last;
  });
  Kind& kind = decoded.kind;
  kind = family != kFamilies.end() ? family->kind : Kind::plain;
  const bool has_immediate = bits.bits(9, 3) == 4;
  if (kind == Kind::branch || (kind == Kind::call && has_immediate)) {
    decoded.target = static_cast<int64_t>(index) + 1 + distance_of(bits, arch);
  }
  if (kind == Kind::branch) {
    // A branch may have a second predicate, and a mode: BRA.U, BRA.DIV or BRA.CONV.
    const uint32_t mode = bits.bits(32, 2);
    decoded.guarded |= bits.bits(87, 4) != kTrue || mode == 2 || !has_immediate;
    if (mode == 2) kind = Kind::rare_branch;
  } else if (kind == Kind::local_load || kind == Kind::local_store) {
    decoded.words = 1U << (std::clamp(bits.bits(73, 3), 4U, 6U) - 4);
  } else if (kind == Kind::await_copies) {
    decoded.left_pending = bits.bits(38, 6);
    if (bits.bits(44, 3) != 0) kind = Kind::plain;  // Copies always use the first scoreboard.
  } else if (kind == Kind::fence) {
    if (bits.bits(76, 3) < 2) kind = Kind::plain;  // Only for the block.
  } else if (kind == Kind::await_matrix) {
    decoded.left_pending = bits.bits(72, 3);
    if (bits.bits(47, 1) == 0) kind = Kind::plain;  // WARPGROUP.ARRIVE
  }
  return decoded;
}

}  // namespace

Listing list_kernel(std::string_view image, std::string_view kernel, Arch arch) {
  const MachineCode code(image);
  const Cubin cubin = read_cubin(image, kPtxLines);
  const LineTable lines(cubin);
  Listing listing;
  for (const std::string_view function : code.with_callees(kernel)) {
    const auto symbol = cubin.functions.find(function);
    if (symbol == cubin.functions.end()) continue;
    std::map<uint64_t, bool> is_helper = {{0, false}};  // By the offset of each subroutine.
    for (const auto& [name, start] : cubin.functions) {
      if (start.section == symbol->second.section) is_helper[start.offset] = name.starts_with("$__internal");
    }
    const size_t first = listing.size();
    for_each_instruction(code.code_of(function), [&](uint64_t offset, Instruction bits) {
      MachineInstruction& decoded = listing.emplace_back(decode(bits, arch, listing.size()));
      decoded.in_helper = std::prev(is_helper.upper_bound(offset))->second;
      const std::vector<SourceLine> chain = lines.chain(function, offset);
      if (!chain.empty()) decoded.ptx_line = chain.front().line;
    });
    // A section is padded with a branch to itself, and NOPs.
    size_t end = listing.size();
    while (end > first && listing[end - 1].opcode == kNothing) --end;
    if (end > first && listing[end - 1].target == end - 1) listing.resize(end - 1);
  }
  for (MachineInstruction& each : listing) {
    if (each.target >= listing.size()) each.target.reset();
  }
  if (std::ranges::none_of(listing, &MachineInstruction::ptx_line)) listing.clear();
  return listing;
}

}  // namespace coalcheck::gpu
