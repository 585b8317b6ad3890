#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

Advice stage_slices(const Context& c) {
  const int64_t unit = c.situation.declaration.element_bytes != 0 ? c.unit : c.situation.width_bytes;
  const int64_t length = kWarpSize + std::max<int64_t>(1, kBankBytes / unit);
  const int64_t rows = c.situation.block.x;
  return {
      format("Go through the block's rows of {} 32 elements at a time. Let the lanes of a warp move one "
             "row's 32 between global and shared memory, and let each thread work on its own row there.{}",
             c.buffers, c.situation.stores ? kKeepSkipped : ""),
      MemoryPrice{Space::shared, 0, static_cast<uint64_t>(rows * length * unit)}};
}

Advice chunk_advice(const Remedy& remedy, const Context& c) {
  if (remedy.kind == RemedyKind::interleave) {
    return {
        format("If any thread may take any element of {}, interleave the threads: in each step, let a "
               "block's threads take neighbouring elements.",
               c.buffers)};
  }
  if (remedy.kind == RemedyKind::split_fields) {
    return {format(
        "Store {} in planes: first every thread's first element, then every thread's second, and so on.",
        c.buffers)};
  }
  const auto* regroup = find_edit<edit::Regroup>(remedy.edits);
  return regroup != nullptr && regroup->in_slices ? stage_slices(c) : common_advice(remedy, c);
}

}  // namespace

template <>
Words words_for(const checks::ChunkPerThread&, const Context& c) {
  const Situation& situation = c.situation;
  const std::string evidence =
      situation.use_is_exact
          ? format(
                "Each thread goes through its own elements in {} parts, and uses {}, so the lanes of a "
                "request are {} apart.",
                situation.parts, use_of_stretch(situation), stretch_size(situation))
          : format("Each thread loops through its own elements, so the lanes of a request are {} apart.",
                   stretch_size(situation));
  return {c.with_index(evidence), [&](const Remedy& remedy) { return chunk_advice(remedy, c); }};
}

}  // namespace coalcheck::report
