#include "report/wording/rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.h"
#include "types/names.h"
#include "types/rules.h"

namespace coalcheck::report {
namespace {

using fmt::format;
namespace evidence = checks::evidence;

class Describer {
 public:
  Describer(const Access& row, Arch arch)
      : width_(row.width_bytes),
        unit_(format("{} B {}", alignment_bytes(row.width_bytes, row.op, arch),
                     arch.sm >= 60 ? "sector" : "segment")) {}

  std::string operator()(const evidence::MissingData& seen) const {
    return format("The address derives from '{}', which wasn't given, so zeros stood in.",
                  fmt::join(seen.buffers, "' and '"));
  }

  std::string operator()(evidence::OldRule rule) const {
    using enum evidence::OldRule;
    switch (rule) {
      case narrow_words:
        return format("Lanes take {} B each, and this generation coalesces only words of 4, 8 or 16 B.",
                      width_);
      case shared_word: return "Lanes share a word, and this generation then serves every lane by itself.";
      case out_of_order:
        return format(
            "Each half-warp stays in one {} B segment, but this generation wants lane k to take word k of "
            "it.",
            16 * width_);
      case ungrouped: break;
    }
    return "Lanes take neighbouring words, but not in the groups that this generation serves together.";
  }

  std::string operator()(const evidence::BadlyPlaced& seen) const {
    using enum evidence::BadlyPlaced::Why;
    const int64_t amount = seen.amount;
    switch (seen.why) {
      case narrow_block:
        return format("A row of the block is {} threads of {} B: {} B, not a whole number of {}s.", amount,
                      width_, amount * width_, unit_);
      case row_pitch:
        return format(
            "Lanes are consecutive, but rows are {} B apart, so they start at varying offsets in a {}.",
            amount, unit_);
      case varying_starts:
        return format("Lanes are consecutive, but rows start at varying offsets in a {}.", unit_);
      case offset: return format("Lanes are consecutive, but start {} B into a {}.", amount, unit_);
      case overlapping_tiles:
        return format(
            "Lanes are consecutive, but each block's tile starts {} B after the last, often inside a {}.",
            amount, unit_);
      case sliding_window:
        return format(
            "Lanes are consecutive, but their start slides by {} B at a time, so it mostly lies inside a {}.",
            amount, unit_);
      case active_offset:
        return format("The active lanes are consecutive, but start {} B into a {}.", amount, unit_);
      case ragged_rows:
        return format(
            "Only {} lanes are active, in {} rows that end inside a {}, as at the edge of an image.", amount,
            seen.rows, unit_);
      case out_of_step:
        return "Lanes would be consecutive, but some have one more iteration than the others, and unrolling "
               "keeps them ahead.";
      case gaps_by_branch: break;
    }
    return format(
        "The lanes would be consecutive, but a branch leaves only {} of them active, with gaps between.",
        amount);
  }

  std::string operator()(const evidence::Spaced& seen) const {
    using enum evidence::Spaced::Why;
    const std::string lanes =
        format("{} are {} B apart and take {} B each", seen.grouped ? "Groups of lanes" : "Lanes",
               seen.spacing_bytes, seen.taken_bytes);
    switch (seen.why) {
      case swapped_with_y:
      case swapped_with_z:
        return format("{}: threadIdx.x walks down a column, while the {} index walks along the row.", lanes,
                      seen.why == swapped_with_y ? 'y' : 'z');
      case own_run: return lanes + ", as each thread goes through its own run of elements.";
      case other_parts: return lanes + ", and other instructions take the bytes between, or some of them.";
      case several_spacings:
        return format("Lanes take runs of {} B, at regular distances.", seen.taken_bytes);
      case unused_gaps: break;
    }
    return lanes + '.';
  }

  std::string operator()(const evidence::Scattered& seen) const {
    return format("{} lanes touch {} separate places, spread over {}, at no even spacing.", seen.lanes,
                  seen.places, format_bytes(seen.span_bytes));
  }

  std::string operator()(evidence::SplitSectors) const {
    return "The lanes read whole sectors, but each lands in more than one aligned 32 B of shared memory. "
           "This asynchronous copy bypasses L1, so it fetches the sector again for each.";
  }

  std::string operator()(const evidence::Queued& seen) const {
    using enum evidence::Queued::Why;
    const std::string cost = format(", so a request takes {} wavefronts where {} would do.", seen.wavefronts,
                                    seen.ideal_wavefronts);
    switch (seen.why) {
      case same_word: return "Several lanes update the same word, one after another" + cost;
      case sparse_lanes:
        return format("Only {} lanes are active, but {} B accesses are served {} lanes at a time{}",
                      seen.amount, width_, kBanks * kBankBytes / width_, cost);
      case even_step: return format("Lanes are {} B apart, and meet in the same banks{}", seen.amount, cost);
      case same_banks: break;
    }
    return "Lanes take different words of the same banks" + cost;
  }

 private:
  const int64_t width_;
  const std::string unit_;  // "32 B sector"
};

std::string describe(const evidence::Reuse& reuse) {
  using enum evidence::Reuse::By;
  const char* who = reuse.by == later_iterations ? "The same warp's later iterations"
                    : reuse.by == same_warp      ? "The same warp's other instructions"
                                                 : "Neighbouring warps";
  return format("{} use {}the spare bytes.", who, reuse.all ? "" : "some of ");
}

}  // namespace

void say_row(const checks::Observations::Row& seen, Arch arch, Access& row) {
  if (seen.reuse) row.reuse = describe(*seen.reuse);
  if (!seen.lanes) return;
  row.evidence = std::visit(Describer(row, arch), *seen.lanes);
  if (seen.last_offset) {
    row.evidence += format(" This row sums {} such instructions, the last at {:#x}.", row.measured.size(),
                           *seen.last_offset);
  }
  if (const auto* missing = std::get_if<evidence::MissingData>(&*seen.lanes)) {
    row.advice = format("Give the real data: {}.", data_flags(missing->buffers));
  }
}

}  // namespace coalcheck::report
