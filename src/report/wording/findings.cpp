#include "report/wording/findings.h"

#include <fmt/format.h>

#include "report/wording/formulas.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

using fmt::format;
using Kind = Situation::Kind;

std::string use_of_stretch(const Situation& situation) {
  const int64_t size = situation.stretch_bytes;
  return situation.used_bytes >= size ? format("all {} B", size)
                                      : format("{} of the {} B", situation.used_bytes, size);
}

std::string type_in_brackets(const Situation& situation) {
  constexpr size_t kLongestName = 40;
  const std::string& type = situation.declaration.type;
  return situation.declaration.is_struct() && type.size() <= kLongestName ? format(" ({})", type) : "";
}

std::string describe_runs(const Situation& situation) {
  const int64_t unit = element_bytes(situation);
  std::string text =
      format("A request takes {} regular runs of {}", situation.runs,
             situation.run_bytes % unit == 0 && situation.run_bytes > unit
                 ? format("{} elements ({} B)", situation.run_bytes / unit, situation.run_bytes)
                 : format("{} B", situation.run_bytes));
  if (situation.kind == Kind::fragment) {
    return text + ". That is the layout of an mma fragment, which the hardware fixes.";
  }
  if (situation.row_axis && *situation.row_axis >= Axis::block_x) {
    return text + ", and neighbouring blocks use the rest of their sectors.";
  }
  return text + ", which fill their sectors only in part.";
}

std::string describe_kind(const Situation& situation, const Access& worst) {
  const std::string size = situation.stretch_bytes % 1024 == 0 ? format_bytes(situation.stretch_bytes)
                                                               : format("{} B", situation.stretch_bytes);
  switch (situation.kind) {
    case Kind::table:
    case Kind::as_lanes_show: return worst.evidence;
    case Kind::stencil:
      return "This is a stencil: lanes are consecutive, and each thread takes neighbouring elements too. No "
             "shift aligns them all, so some requests touch one sector more than they need.";
    case Kind::crossed_axes:
      return format(
          "The axes are crossed: x picks the row and {} the column, so the lanes of a request walk down a "
          "column.{}",
          situation.row_axis == Axis::thread_z ? "z" : "y",
          situation.transposes ? " Another access needs them this way round, as in a transpose." : "");
    case Kind::own_elements:
      if (!situation.use_is_exact) {
        return format("Each thread loops through its own elements, so the lanes of a request are {} apart.",
                      size);
      }
      return format(
          "Each thread goes through its own elements in {} parts, and uses {}, so the lanes of a request are "
          "{} apart.",
          situation.parts, use_of_stretch(situation), size);
    case Kind::records:
      if (!situation.use_is_exact) {
        return format("Each thread loops through its own record{}, so the lanes of a request are {} apart.",
                      type_in_brackets(situation), size);
      }
      return format("Each thread uses {} of its own record{}, in {}, so the lanes of a request are {} apart.",
                    use_of_stretch(situation), type_in_brackets(situation),
                    situation.parts == 1 ? "one part" : format("{} parts", situation.parts), size);
    case Kind::packed_records:
      if (!situation.use_is_exact) {
        return format("Groups of {} lanes loop through their own {}{}, in pieces of {} B.",
                      situation.lanes_per_stretch, size, type_in_brackets(situation), situation.width_bytes);
      }
      return format(
          "These are regular records of {}{}, with {} lanes to each. Together they use {}, but in pieces of "
          "{} B.",
          size, type_in_brackets(situation), situation.lanes_per_stretch, use_of_stretch(situation),
          situation.width_bytes);
    case Kind::unused_gaps:
      return format(
          "Lanes are {} apart and take {} B each{}.", size, situation.width_bytes,
          situation.row_axis
              ? format(": they walk down a column, and {} picks it",
                       situation.row_axis == Axis::thread_x ? "the warp" : axis_name(*situation.row_axis))
              : "");
    case Kind::runs:
    case Kind::fragment: return describe_runs(situation);
    case Kind::wide_broadcast:
      return format(
          "The lanes share {} words of {} B, but neighbouring lanes take different ones, so a request takes "
          "{} wavefronts where {} would do.",
          situation.parts, situation.width_bytes, situation.wavefronts, situation.fewest_wavefronts);
    case Kind::unseen: break;
  }
  return "";
}

}  // namespace

std::string describe(const Situation& situation, const Access& worst) {
  const std::string index = describe_index(situation);
  return index + (index.empty() ? "" : " ") + describe_kind(situation, worst);
}

std::string no_remedy(const Situation& situation, Cause cause) {
  if (situation.kind == Kind::unseen) return "";
  if (situation.kind == Kind::stencil) {
    return "There is nothing to mend: the extra sector is the price of a stencil.";
  }
  if (situation.kind == Kind::table) {
    return "The table fits in shared memory, so each block can work on a copy there.";
  }
  if (cause == Cause::scattered) {
    return "The lanes are in the order of their addresses, so sorting gains nothing.";
  }
  if (cause == Cause::row_pitch) {
    return "If the rows have one length, pad it to a multiple of 32 B. If the data decides where they start, "
           "as in a sparse matrix, the waste is inherent.";
  }
  return "No change to the layout or to the lanes is known to cure it.";
}

}  // namespace coalcheck::report
