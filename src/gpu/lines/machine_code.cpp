#include "gpu/lines/machine_code.h"

#include <algorithm>
#include <array>
#include <optional>

#include "gpu/lines/instruction.h"
#include "gpu/lines/sections.h"
#include "support/lists.h"

namespace coalcheck::gpu {
namespace {

constexpr std::string_view kCodePrefix = ".text.";

// Opcodes, under the names that nvdisasm gives them.
constexpr uint64_t kJump = 0x14a;  // JMP
constexpr auto kAccesses = std::to_array<uint64_t>({
    0x180,      0x181, 0x184, 0x03b,         // LD, LDG, LDS, LDSM
    0x185,      0x186, 0x188, 0x044,         // ST, STG, STS, STSM
    0x18a,      0x18b, 0x1a2, 0x18c, 0x18d,  // ATOM, ATOMS
    0x1a3,      0x1a8, 0x1a9, 0x18e, 0x1a6,  // ATOMG, RED, REDG
    kAsyncCopy,
});

std::optional<OmissionKind> untraced_kind(uint64_t opcode) {
  const auto within = [=](uint64_t first, uint64_t last) { return opcode >= first && opcode <= last; };
  if (within(0x160, 0x167) || within(0x16c, 0x16d)) return OmissionKind::texture_fetch;  // TEX, TLD, TXD
  if (within(0x199, 0x1a0)) return OmissionKind::surface_access;                         // SULD, SUST, SURED
  if (within(0x1b4, 0x1b6) || within(0x1ba, 0x1bb)) return OmissionKind::bulk_copy;      // UTMA…, UBLK…
  if (within(0x1f0, 0x1f3)) return OmissionKind::warpgroup_operands;                     // …GMMA
  return std::nullopt;
}

bool launches_a_kernel(std::string_view callee) {
  return callee.starts_with("__cudaCDP2LaunchDevice") || callee.starts_with("cudaLaunchDevice");
}

}  // namespace

MachineCode::MachineCode(std::string_view image) {
  const Sections sections(image);
  for (const Elf64_Shdr& section : sections.all()) {
    const bool relocates = section.sh_type == SHT_REL || section.sh_type == SHT_RELA;
    const std::string_view name = sections.name(relocates ? sections.at(section.sh_info) : section);
    if (!name.starts_with(kCodePrefix)) continue;
    Function& function = functions_[name.substr(kCodePrefix.size())];
    if (!relocates) {
      function.code = sections.contents(section);
      continue;
    }
    const std::string_view names = sections.contents(sections.at(sections.at(section.sh_link).sh_link));
    for (const Sections::Relocation& each : sections.relocations(section)) {
      function.relocations[each.offset] = ByteReader(names, each.symbol.st_name).c_string();
    }
  }
}

std::set<InstructionAt> MachineCode::bypassing_copies() const {
  constexpr uint64_t kKeepsInL1 = 1 << 17;
  std::set<InstructionAt> copies;
  for (const auto& each : functions_) {
    for_each_instruction(each.second.code, [&](uint64_t offset, Instruction instruction) {
      if (instruction.opcode() == kAsyncCopy && (instruction.high & kKeepsInL1) == 0) {
        copies.insert({std::string(each.first), offset});
      }
    });
  }
  return copies;
}

std::map<std::string, MachineCode::Untraced, std::less<>> MachineCode::untraced() const {
  std::map<std::string_view, Untraced> own;
  for (const auto& each : functions_) {
    const auto add = [&](uint64_t offset, OmissionKind kind) {
      own[each.first][{std::string(each.first), offset}] = kind;
    };
    for_each_instruction(each.second.code, [&](uint64_t offset, Instruction instruction) {
      if (const auto kind = untraced_kind(instruction.opcode())) add(offset, *kind);
    });
    for (const auto& [offset, callee] : each.second.relocations) {
      if (launches_a_kernel(callee) && callee != each.first) add(offset, OmissionKind::child_launch);
    }
  }
  std::map<std::string, Untraced, std::less<>> all;
  if (own.empty()) return all;
  for (const auto& [name, function] : functions_) {
    for (const std::string_view reached : with_callees(name)) {
      const auto found = own.find(reached);
      if (found != own.end()) all[std::string(name)].insert(found->second.begin(), found->second.end());
    }
  }
  return all;
}

std::vector<std::string_view> MachineCode::with_callees(std::string_view function) const {
  std::vector<std::string_view> reached;
  if (functions_.contains(function)) reached.push_back(function);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const auto& [offset, symbol] : functions_.at(reached[next]).relocations) {
      if (functions_.contains(symbol)) add_if_new(reached, symbol);
    }
  }
  return reached;
}

// The loader changes a few instructions too, which must stay as they are.
bool MachineCode::restore_accesses(std::string_view function, std::string& loaded) const {
  const auto found = functions_.find(function);
  if (found == functions_.end() || found->second.code.size() != loaded.size()) return false;
  const Function& compiled = found->second;
  std::string restored = loaded;
  uint64_t unexplained_bytes = 0;
  for_each_instruction(compiled.code, [&](uint64_t offset, Instruction original) {
    const auto now = ByteReader(loaded, offset).read<Instruction>();
    if (compiled.relocations.contains(offset)) return;
    if (now.opcode() == kJump && std::ranges::count(kAccesses, original.opcode()) > 0) {
      restored.replace(offset, kInstructionBytes, compiled.code.substr(offset, kInstructionBytes));
    } else if (now.opcode() != kJump && now.low != original.low) {
      unexplained_bytes += kInstructionBytes;
    }
  });
  if (unexplained_bytes > loaded.size() / 16) return false;
  loaded = std::move(restored);
  return true;
}

}  // namespace coalcheck::gpu
