#include "types/access_id.h"

#include "types/access.h"
#include "types/measured.h"

namespace coalcheck {
namespace {

AccessId with_stack(const auto& access, std::vector<SourceLine> stack) {
  return {std::move(stack), access.source.line == 0 ? access.instruction_offset : std::nullopt,
          access.buffer,    access.op,
          access.space,     access.width_bytes};
}

}  // namespace

AccessId id_of(const MeasuredAccess& access) {
  std::vector<SourceLine> stack = access.callers;
  stack.insert(stack.begin(), access.source);
  return with_stack(access, std::move(stack));
}

AccessId id_of(const Access& row) {
  return with_stack(row, row.stack.empty() ? std::vector{row.source} : row.stack);
}

}  // namespace coalcheck
