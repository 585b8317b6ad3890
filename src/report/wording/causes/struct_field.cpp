#include "report/wording/words.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

Advice pad_record(const Remedy& remedy, const Context& c) {
  const edit::Pad& padding = *find_edit<edit::Pad>(remedy.edits);
  const uint64_t padded = padding.row_bytes + padding.padding_bytes;
  Advice advice{format(
      "Pad the record from {0} to {1} B, align it to that, and move it whole in one access. That is {2:.0f}% "
      "more traffic to "
      "DRAM on {3}",
      c.situation.stretch_bytes, padded,
      100.0 * static_cast<double>(padding.padding_bytes) / static_cast<double>(c.situation.stretch_bytes),
      c.buffers)};
  advice.price = price_of(padding, c);
  advice.text += advice.price ? format(": {} and not {}.", format_bytes(advice.price->after_bytes),
                                       format_bytes(advice.price->before_bytes))
                              : ".";
  return advice;
}

Advice field_advice(const Remedy& remedy, const Context& c) {
  if (remedy.kind == RemedyKind::pad) return pad_record(remedy, c);
  const auto* vector = find_edit<edit::Vectorize>(remedy.edits);
  if (vector == nullptr || c.situation.declaration.kind != Declaration::Kind::record) {
    return common_advice(remedy, c);
  }
  const uint32_t bytes = vector->width_bytes;
  return {format(
      "Align the record of {1} with alignas({0}), which leaves its size as it is, and load or store it "
      "whole, through a local variable. It then moves {0} B at a time.",
      bytes, c.buffers)};
}

}  // namespace

template <>
Words words_for(const checks::StructField&, const Context& c) {
  const Situation& situation = c.situation;
  const std::string evidence =
      situation.use_is_exact
          ? format("Each thread uses {} of its own record{}, in {}, so the lanes of a request are {} apart.",
                   use_of_stretch(situation), type_in_brackets(situation),
                   situation.parts == 1 ? "one part" : format("{} parts", situation.parts),
                   stretch_size(situation))
          : format("Each thread loops through its own record{}, so the lanes of a request are {} apart.",
                   type_in_brackets(situation), stretch_size(situation));
  return {c.with_index(evidence), [&](const Remedy& remedy) { return field_advice(remedy, c); }};
}

}  // namespace coalcheck::report
