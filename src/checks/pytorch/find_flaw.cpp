#include "checks/pytorch/find_flaw.h"

#include <algorithm>
#include <numeric>

#include "support/lists.h"

namespace coalcheck::checks {
namespace {

using pytorch::Flaw;
using pytorch::kVectorBytes;
using pytorch::Operand;
using pytorch::Operator;

// An operand with fewer elements than this share of the largest is a bias or a scale, which stays in a cache.
constexpr uint64_t kSmallOperandShare = 8;

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

bool is_aligned(const Operand& operand, uint64_t elements) {
  return elements * operand.element_bytes() % kVectorBytes == 0;
}

// Those that step through memory, by rising stride.
std::vector<uint32_t> axes_of(const Operand& operand) {
  std::vector<uint32_t> axes;
  for (uint32_t axis = operand.rank; axis-- > 0;) {
    if (operand.sizes[axis] > 1 && operand.steps[axis] > 0) axes.push_back(axis);
  }
  std::ranges::stable_sort(axes, {}, [&](uint32_t axis) { return operand.steps[axis]; });
  return axes;
}

// Without the repeats of an expanded one.
uint64_t distinct_elements(const Operand& operand) {
  uint64_t elements = 1;
  for (const uint32_t axis : axes_of(operand)) elements *= operand.sizes[axis];
  return elements;
}

std::vector<Operand> large_operands(const Operator& op) {
  uint64_t most = 2;
  for (const Operand& operand : op.operands) most = std::max(most, distinct_elements(operand));
  std::vector<Operand> large = op.operands;
  std::erase_if(large, [&](const Operand& operand) {
    return distinct_elements(operand) * kSmallOperandShare <= most || axes_of(operand).empty();
  });
  return large;
}

Flaw flaw_of(Cause cause, RemedyKind remedy, const Operand& operand) {
  const std::vector<uint32_t> axes = axes_of(operand);
  return {cause, remedy, operand, axes.empty() ? 0 : axes.front()};
}

// Whether its elements lie in runs shorter than a sector, with gaps between.
bool leaves_gaps(const Operand& operand) {
  uint64_t run = 1;
  for (const uint32_t axis : axes_of(operand)) {
    if (operand.steps[axis] > run) return run * operand.element_bytes() < kSectorBytes;
    run = operand.steps[axis] * operand.sizes[axis];
  }
  return false;
}

// The stride of its rows, if they don't all start on a multiple of kVectorBytes.
std::optional<uint64_t> odd_pitch(const Operand& operand) {
  const std::vector<uint32_t> axes = axes_of(operand);
  if (axes.size() < 2 || operand.steps[axes[0]] != 1 || is_aligned(operand, operand.steps[axes[1]])) {
    return {};
  }
  return operand.steps[axes[1]];
}

uint32_t usual_width_bytes(const Result& result) {
  const auto requests = [](const Access& row) {
    return row.space == Space::global ? row.traffic.requests : 0;
  };
  const auto busiest = std::ranges::max_element(result.accesses, {}, requests);
  return busiest != result.accesses.end() ? busiest->width_bytes : kVectorBytes;
}

// Floats go through tensor cores only as TF32. Otherwise arithmetic sets their pace, however they are loaded.
std::optional<Flaw> flaw_of_product(const Result& result, const Operator& op) {
  if (op.operands.size() < 2 || !has_any(result.symbol, {"gemm"})) return std::nullopt;
  const Operand& left = op.operands[op.operands.size() - 2];
  const Operand& right = op.operands.back();
  const bool on_tensor_cores = left.element_bytes() == 2 ||
                               (left.dtype() == "float32" && has_any(result.symbol, {"tensorop", "tf32"}));
  if (left.rank < 2 || right.rank < 2 || !on_tensor_cores) return std::nullopt;
  const uint64_t columns = right.sizes[right.rank - 1];
  Flaw flaw{Cause::unaligned_operand, RemedyKind::pad, left};
  uint64_t divisor = std::gcd(columns, kVectorBytes / left.element_bytes());
  if (!is_aligned(left, columns)) flaw.odd_sizes.push_back(columns);
  for (const Operand* matrix : {&left, &right}) {
    if (const auto pitch = odd_pitch(*matrix)) add_if_new(flaw.odd_sizes, *pitch);
    divisor = std::gcd(divisor, std::gcd(odd_pitch(*matrix).value_or(0), matrix->offset));
  }
  if (flaw.odd_sizes.empty()) {
    if (is_aligned(left, divisor)) return std::nullopt;
    flaw = flaw_of(Cause::unaligned_operand, RemedyKind::shift, is_aligned(left, left.offset) ? right : left);
  }
  flaw.width_bytes = std::min<uint32_t>(usual_width_bytes(result), divisor * left.element_bytes());
  const auto rows = static_cast<double>(left.elements()) / static_cast<double>(left.sizes[left.rank - 1]);
  flaw.operations = 2.0 * static_cast<double>(left.elements()) * static_cast<double>(columns);
  flaw.bytes = static_cast<double>(left.element_bytes()) *
               (static_cast<double>(distinct_elements(left) + distinct_elements(right)) +
                rows * static_cast<double>(columns));
  return flaw;
}

const Finding* finding_for(const Result& result, std::initializer_list<Cause> causes) {
  const auto found = std::ranges::find_if(result.findings, [&](const Finding& finding) {
    return std::ranges::count(causes, finding.cause) != 0;
  });
  return found != result.findings.end() ? &*found : nullptr;
}

std::optional<Flaw> flaw_of_indexing(const Result& result, const Operator& op) {
  const Finding* worst = finding_for(result, {Cause::same_address, Cause::scattered});
  if (worst == nullptr) return std::nullopt;
  if (worst->cause == Cause::same_address) return Flaw{worst->cause, RemedyKind::reduce_first};
  if (!op.operands.empty() && op.dim != pytorch::kNoDim) {
    const Operand& table = op.operands.front();
    const std::vector<uint32_t> axes = axes_of(table);
    const bool whole_slices = op.operands.size() > 1 && axes_of(op.operands[1]).size() == 1;
    if (whole_slices && axes.size() > 1 && axes.front() == (op.dim + table.rank) % table.rank) {
      return flaw_of(Cause::scattered, RemedyKind::transpose, table);
    }
  }
  return Flaw{Cause::scattered, RemedyKind::sort};
}

// Dimensions are matched from the last, as in broadcasting.
std::optional<Flaw> flaw_of_layouts(const std::vector<Operand>& large, bool copies) {
  const auto from_last = [](const Operand& operand) { return operand.rank - 1 - axes_of(operand).front(); };
  const auto [usual, odd] = std::ranges::minmax_element(large, {}, from_last);
  if (large.empty() || from_last(*usual) == from_last(*odd)) return std::nullopt;
  Flaw flaw = flaw_of(Cause::mixed_layouts, RemedyKind::transpose, copies ? large.back() : *odd);
  flaw.is_copy = copies;
  return flaw;
}

std::optional<Flaw> flaw_of_operands(const Result& result, const Operator& op) {
  const std::vector<Operand> large = large_operands(op);
  if (const auto sparse = std::ranges::find_if(large, leaves_gaps); sparse != large.end()) {
    return flaw_of(Cause::strided, RemedyKind::split_fields, *sparse);
  }
  if (has_any(result.symbol, {"elementwise_kernel"})) {
    if (auto flaw = flaw_of_layouts(large, op.name == "aten::copy_")) return flaw;
  }
  if (finding_for(result, {Cause::misaligned, Cause::row_pitch}) == nullptr) return std::nullopt;
  for (const Operand& operand : large) {
    if (!is_aligned(operand, operand.offset)) return flaw_of(Cause::misaligned, RemedyKind::shift, operand);
    if (const auto pitch = odd_pitch(operand)) {
      Flaw flaw = flaw_of(Cause::row_pitch, RemedyKind::pad, operand);
      flaw.odd_sizes = {*pitch};
      return flaw;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> find_flaw(const Result& result, const Operator& launching) {
  if (has_any(result.symbol, {"nchwToNhwc", "nhwcToNchw"})) {
    return Flaw{Cause::layout_conversion, RemedyKind::transpose};
  }
  if (launching.name.ends_with("mm") || launching.name == "aten::_addmm_activation") {
    return flaw_of_product(result, launching);
  }
  if (has_any(launching.name, {"index", "gather", "scatter", "embedding", "take"})) {
    return flaw_of_indexing(result, launching);
  }
  if (result.verdict != Verdict::uncoalesced) return std::nullopt;
  if (!launching.operands.empty()) return flaw_of_operands(result, launching);
  const std::optional<Cause> cause = result.accesses.front().cause;
  const bool skips = cause == Cause::strided || cause == Cause::struct_field || cause == Cause::swapped_axes;
  return skips && launching.name.empty() ? std::optional(Flaw{Cause::strided, RemedyKind::transpose})
                                         : std::nullopt;
}

}  // namespace coalcheck::checks
