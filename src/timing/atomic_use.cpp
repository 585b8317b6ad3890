#include "timing/atomic_use.h"

#include <algorithm>
#include <set>
#include <utility>

namespace coalcheck::timing {

AtomicUse use_of(const ptx::Instruction& atomic, const ptx::Function& function) {
  std::set<uint32_t> old;  // The register with the old value, and its copies.
  if (atomic.operands.front().kind == ptx::Operand::Kind::reg) old.insert(atomic.operands.front().index);
  const auto reads_old = [&](const ptx::Instruction& each) {
    return !each.operands.empty() &&
           std::any_of(each.operands.begin() + 1, each.operands.end(), [&](const ptx::Operand& operand) {
             return operand.kind == ptx::Operand::Kind::reg && old.contains(operand.index);
           });
  };
  if (atomic.has("add")) {
    return std::ranges::any_of(function.body, reads_old) ? AtomicUse::ticket : AtomicUse::sum;
  }
  if (!atomic.has("cas")) return AtomicUse::other;
  for (size_t known = 0; std::exchange(known, old.size()) != old.size();) {
    for (const ptx::Instruction& each : function.body) {
      if (each.opcode == "mov" && reads_old(each)) old.insert(each.operands.front().index);
    }
  }
  const auto ranks_old = [&](const ptx::Instruction& each) {
    return each.opcode == "setp" && !each.has("eq") && !each.has("ne") && !each.has("neu") && reads_old(each);
  };
  return std::ranges::any_of(function.body, ranks_old) ? AtomicUse::extreme : AtomicUse::other;
}

}  // namespace coalcheck::timing
