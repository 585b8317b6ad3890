#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

// Adds the padding and the shift that go with a change.
void add_placement(const char* verb, const Remedy& remedy, const Context& c, Advice& advice) {
  if (const auto* padding = find_edit<edit::Pad>(remedy.edits)) {
    const auto pitch = static_cast<int64_t>(padding->row_bytes + padding->padding_bytes);
    advice.text += format("{} each row of {} from {} B to a pitch of {}.", verb, c.buffers,
                          padding->row_bytes, c.amount(pitch));
    advice.price = price_of(*padding, c);
  }
  if (const auto* move = find_edit<edit::Shift>(remedy.edits)) {
    advice.text += format(" Also move the start up by {}.", c.amount(move->bytes));
  }
}

Advice reshape(const Remedy& remedy, const Context& c) {
  const Dim3 block = find_edit<edit::Reshape>(remedy.edits)->block;
  Advice advice{format(
      "Use blockDim.x = {}{}, so that the rows of a warp are whole sectors, and size the grid to match.",
      block.x, block.y == c.situation.block.y ? "" : format(" and blockDim.y = {}", block.y))};
  add_placement(" Also pad", remedy, c, advice);
  return advice;
}

Advice placement_advice(const Remedy& remedy, const Context& c) {
  if (remedy.kind == RemedyKind::shift) {
    return {format("Move the start of {} up by {}, so that each warp's first element starts a sector.",
                   c.buffers, c.amount(find_edit<edit::Shift>(remedy.edits)->bytes))};
  }
  if (remedy.kind == RemedyKind::block_shape) return reshape(remedy, c);
  if (remedy.kind == RemedyKind::pad) {
    Advice advice;
    add_placement("Pad", remedy, c, advice);
    return advice;
  }
  if (c.diagnosis.cause == Cause::inactive_lanes) {
    return {format("Give the work to neighbouring threads, and keep their elements of {} side by side.",
                   c.buffers)};
  }
  if (c.diagnosis.cause == Cause::lane_order) {
    return {
        "Give all lanes the same number of iterations, and test the bound inside the loop. Or keep the loop "
        "from being unrolled, with #pragma unroll 1."};
  }
  return {format("Make the tile, without its halo, a multiple of {} elements wide.",
                 kSectorBytes / c.situation.width_bytes)};
}

}  // namespace

template <>
Words words_for(const checks::Placement&, const Context& c) {
  Words words{c.with_index(c.worst->evidence),
              [&](const Remedy& remedy) { return placement_advice(remedy, c); }};
  if (c.diagnosis.cause == Cause::row_pitch) {
    words.no_remedy =
        "If the rows have one length, pad it to a multiple of 32 B. If the data decides where they start, as "
        "in a sparse matrix, the waste is inherent.";
  }
  return words;
}

template <>
Words words_for(const checks::Stencil&, const Context& c) {
  Words words = words_with(
      c.with_index("This is a stencil: lanes are consecutive, and each thread takes neighbouring elements "
                   "too. No shift aligns them all, so some requests touch one sector more than they need."),
      {format("Load the block's window of {} into shared memory once, from a multiple of 32 B, and slide "
              "over that.",
              c.buffers)});
  words.no_remedy = "There is nothing to mend: the extra sector is the price of a stencil.";
  return words;
}

}  // namespace coalcheck::report
