#include "report/wording/words.h"

namespace coalcheck::report {

template <>
Words words_for(const checks::Strided&, const Context& c) {
  const Situation& situation = c.situation;
  std::string evidence =
      format("Lanes are {} apart and take {} B each", stretch_size(situation), situation.width_bytes);
  if (const std::optional<checks::Axis> axis = situation.row_axis) {
    evidence += format(": they walk down a column, and {} picks it",
                       axis == checks::Axis::thread_x ? "the warp" : axis_name(*axis));
  }
  return {c.with_index(evidence + "."), [&](const Remedy& remedy) -> Advice {
            if (remedy.kind == RemedyKind::stage) return stage_tile(c);
            if (remedy.kind != RemedyKind::transpose || c.situation.row_axis) return common_advice(remedy, c);
            return {
                format("These elements are one column of {}. Keep that column in an array of its own, or "
                       "store the whole transposed.",
                       c.buffers)};
          }};
}

}  // namespace coalcheck::report
