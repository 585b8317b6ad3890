#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

std::string describe_runs(const Context& c) {
  const Situation& situation = c.situation;
  const int64_t unit = c.unit;
  return format("A request takes {} regular runs of {}", situation.runs,
                situation.run_bytes % unit == 0 && situation.run_bytes > unit
                    ? format("{} elements ({} B)", situation.run_bytes / unit, situation.run_bytes)
                    : format("{} B", situation.run_bytes));
}

}  // namespace

template <>
Words words_for(const checks::PackedRecords&, const Context& c) {
  const Situation& situation = c.situation;
  return {
      c.with_index(situation.use_is_exact
                       ? format("These are regular records of {}{}, with {} lanes to each. Together they use "
                                "{}, but in pieces of {} B.",
                                stretch_size(situation), type_in_brackets(situation),
                                situation.lanes_per_stretch, use_of_stretch(situation), situation.width_bytes)
                       : format("Groups of {} lanes loop through their own {}{}, in pieces of {} B.",
                                situation.lanes_per_stretch, stretch_size(situation),
                                type_in_brackets(situation), situation.width_bytes))};
}

template <>
Words words_for(const checks::Fragment&, const Context& c) {
  return {
      c.with_index(describe_runs(c) + ". That is the layout of an mma fragment, which the hardware fixes.")};
}

template <>
Words words_for(const checks::Runs&, const Context& c) {
  const bool blocks_go_on = c.situation.row_axis >= checks::Axis::block_x;
  const char* rest = blocks_go_on ? ", and neighbouring blocks use the rest of their sectors."
                                  : ", which fill their sectors only in part.";
  return {c.with_index(describe_runs(c) + rest)};
}

}  // namespace coalcheck::report
