#include <fmt/ranges.h>

#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

Advice order_lanes(const Context& c) {
  const std::string text = format("Let neighbouring lanes take neighbouring words of {}.", c.buffers);
  const bool has_own_row = c.situation.index && c.situation.index->step(checks::Axis::visit).value_or(0) != 0;
  if (!has_own_row) {
    return {text + " In a reduction, that means adding element t + s to element t, as s halves."};
  }
  return {text + " If each thread has a row there, store the rows as columns.",
          format("{0}[j * threads + t]  // was {0}[t * length + j]", c.name)};
}

Advice pad_tile(const Remedy& remedy, const Context& c) {
  const edit::Pad& padding = *find_edit<edit::Pad>(remedy.edits);
  const auto row = static_cast<int64_t>(padding.row_bytes);
  const auto extra = static_cast<int64_t>(padding.padding_bytes);
  Advice advice{format("Pad each row of {} from {} B by {}.", c.buffers, row, c.amount(extra)), "", "",
                price_of(padding, c)};
  if (c.is(Language::numba)) {
    advice.text = format("Lengthen each {} B row of this cuda.shared.array by {} B.", row, extra);
    return advice;
  }
  if (c.situation.declaration.kind == Declaration::Kind::record) {
    advice.text = format("Lengthen each {} B record of {} by {} B.", row, c.buffers, extra);
    advice.code = format("struct {} {{ … char padding[{}]; }};", c.type, extra);
    return advice;
  }
  std::vector<std::string> dimensions = c.situation.declaration.extents;
  if (extra % c.unit != 0 || row % c.unit != 0) return advice;
  if (dimensions.size() > 1) {
    const bool plain = dimensions.back().find_first_of("<>?&|^") == std::string::npos;
    dimensions.back() =
        format("{}{}{} + {}", plain ? "" : "(", dimensions.back(), plain ? "" : ")", extra / c.unit);
    advice.code = format("__shared__ {} {}[{}];", c.type, c.name, fmt::join(dimensions, "]["));
  } else {
    advice.text =
        format("Leave {} unused after every {} of {}, in all its accesses, and lengthen it to match.",
               c.amount(extra), c.amount(row), c.buffers);
    advice.code = format("{0}[i + i / {1}{2}]  // was {0}[i]", c.name, row / c.unit,
                         extra == c.unit ? "" : format(" * {}", extra / c.unit));
  }
  return advice;
}

Advice swizzle_tile(const Remedy& remedy, bool filled_past_l1, const Context& c) {
  const edit::Swizzle& edit = *find_edit<edit::Swizzle>(remedy.edits);
  const bool has_rows = c.situation.declaration.extents.size() > 1;
  const int64_t unit = std::min<int64_t>(c.unit, edit.piece_bytes);
  const int64_t divisor = int64_t{edit.rows_per_step} * (has_rows ? 1 : edit.row_bytes / unit);
  const std::string mask =
      format("{}{} % {}{}", has_rows ? "row" : "i", divisor == 1 ? "" : format(" / {}", divisor), edit.steps,
             edit.piece_bytes == unit ? "" : format(" * {}", edit.piece_bytes / unit));
  return {
      format("Swizzle the {} B pieces of each {} B row of {}, in all its accesses.{}", edit.piece_bytes,
             edit.row_bytes, c.buffers,
             filled_past_l1 ? " Padding by 16 B would make the cp.async.cg that fills it uncoalesced." : ""),
      has_rows ? format("{0}[row][column ^ ({1})]  // was {0}[row][column]", c.name, mask)
               : format("{0}[i ^ ({1})]  // was {0}[i]", c.name, mask)};
}

}  // namespace

template <>
Words words_for(const checks::BankConflict& seen, const Context& c) {
  return {c.with_index(c.worst->evidence), [&](const Remedy& remedy) -> Advice {
            if (remedy.kind == RemedyKind::pad) return pad_tile(remedy, c);
            if (remedy.kind == RemedyKind::swizzle) return swizzle_tile(remedy, seen.filled_past_l1, c);
            if (find_edit<edit::FillWarps>(remedy.edits) == nullptr) return order_lanes(c);
            return {"Give the work to neighbouring threads."};
          }};
}

}  // namespace coalcheck::report
