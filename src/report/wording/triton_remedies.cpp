// What a Triton author can do, and what to type.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/wording/triton.h"
#include "support/numbers.h"

namespace coalcheck::report {
namespace {

using fmt::format;
using triton::kKnownMultiple;
using enum RemedyKind;

constexpr bool kKeepsLayout = false;
constexpr bool kChangesLayout = true;

std::string names_of(const std::vector<python::Integer>& integers) {
  std::string text;
  for (const python::Integer& each : integers) text += (text.empty() ? "" : " and ") + each.name;
  return text;
}

class Writer {
 public:
  Writer(const triton::Proposal& proposal, const triton::Situation& situation)
      : proposal_(proposal),
        situation_(situation),
        name_(situation.array.name),
        buffers_(situation.buffers),
        unit_(situation.array.element_bytes) {}

  Remedy write() const {
    using triton::Change;
    switch (proposal_.change) {
      case Change::vectorise: return vectorise();
      case Change::more_per_warp: return more_per_warp();
      case Change::move_once: return move_once();
      case Change::add_row_axis: return add_row_axis();
      case Change::show_axis:
        return {
            swap_axes, kKeepsLayout,
            format(
                "Another axis of the block runs along {}, but Triton can't see that. Leave out that axis's "
                "stride where it is 1, or make it a tl.constexpr. If the offsets are loaded or wrap around, "
                "and are consecutive all the same, say so with tl.max_contiguous and tl.multiple_of.",
                buffers_)};
      case Change::lengthen_runs:
        return {
            remap, kKeepsLayout,
            format(
                "Make the block at least {} elements long on the axis that runs along {}, and shorter on "
                "another.",
                std::max<int64_t>(kSectorBytes, 2 * std::bit_floor<uint64_t>(situation_.run_bytes)) / unit_,
                buffers_)};
      case Change::transpose:
        return {transpose, kChangesLayout,
                format("Store {} so that dimension {} has a stride of 1. A copy made for one launch costs "
                       "about what "
                       "it saves, so change what produces or uses it.",
                       buffers_, situation_.dimension.value_or(0))};
      case Change::pack:
        return {pack, kChangesLayout,
                format("Keep the elements of {} that are used side by side, in an array of their own.",
                       buffers_)};
      case Change::pad_rows: return pad_rows();
      case Change::shift:
        return {shift, kChangesLayout,
                format("Start {} on a multiple of 32 B: slice it, or offset its pointer, by a multiple of {} "
                       "elements.",
                       buffers_, std::max(kKnownMultiple, kSectorBytes / unit_))};
      case Change::sort_indices: break;
    }
    return {
        sort, kChangesLayout,
        format("If the order of the work is free, sort or bucket it by its index into {}, so that a block's "
               "neighbouring elements share 32 B sectors. Otherwise the waste is inherent.",
               buffers_)};
  }

 private:
  // Whether the integers are aligned enough for a wide access already, so that only Triton needs telling.
  bool suffice(const std::vector<python::Integer>& integers) const {
    return std::ranges::all_of(
        integers, [&](const auto& each) { return each.value * unit_ % situation_.wide_bytes == 0; });
  }

  Remedy vectorise() const {
    const triton::Obstacles& obstacles = situation_.obstacles;
    const int64_t elements = situation_.wide_bytes / unit_;
    Remedy remedy{widen};
    std::vector<std::string> steps;
    std::vector<python::Integer> constants;
    if (!obstacles.strides.empty() && suffice(obstacles.strides)) {
      constants = obstacles.strides;
    } else if (!obstacles.strides.empty()) {
      steps.push_back(format("Pad the rows of {}, so that {} can be a multiple of 16.", buffers_,
                             names_of(obstacles.strides)));
      remedy.changes_layout = true;
    }
    if (obstacles.odd_start) {
      steps.push_back(format("Slice '{}' at a multiple of {} elements.", name_,
                             std::max<int64_t>(1, kKnownMultiple / unit_)));
      remedy.changes_layout = true;
    }
    if (!obstacles.bounds.empty() && suffice(obstacles.bounds)) {
      for (const python::Integer& bound : obstacles.bounds) {
        if (std::ranges::count(constants, bound) == 0) constants.push_back(bound);
      }
    } else if (obstacles.mask) {
      add_unmasking(steps, remedy);
    }
    if (!constants.empty()) {
      steps.push_back(
          format("Declare {} as tl.constexpr, so that Triton sees a multiple of {}. It then compiles once "
                 "for each value.",
                 names_of(constants), elements));
      std::vector<std::string> declared;
      declared.reserve(constants.size());
      for (const python::Integer& constant : constants) declared.push_back(constant.name + ": tl.constexpr");
      if (remedy.code.empty()) remedy.code = format("{}", fmt::join(declared, ", "));
    }
    if (steps.empty()) {
      steps.push_back(format(
          "If the offsets into {} come in consecutive runs of {} that start on multiples of it, say so.",
          buffers_, elements));
      remedy.code = format("offsets = tl.max_contiguous(tl.multiple_of(offsets, {0}), {0})", elements);
    }
    remedy.text = format("{}", fmt::join(steps, " "));
    return remedy;
  }

  void add_unmasking(std::vector<std::string>& steps, Remedy& remedy) const {
    const std::vector<python::Integer>& bounds = situation_.obstacles.bounds;
    const int64_t extent = situation_.block.shape.empty() ? 1 : situation_.block.shape[situation_.block.axis];
    if (bounds.size() != 1) {
      steps.emplace_back(
          "Leave the mask out where the whole block is in range. If the data decides it, load all "
          "elements, and choose with tl.where.");
    } else if (bounds.front().value < extent) {
      // Every block reaches past the bound, so none could do without its mask.
      steps.push_back(
          format("In the mask, round {} up to {}, with rows that are padded that far, and deal with the "
                 "extra elements by tl.where.",
                 bounds.front().name, round_up<uint64_t>(bounds.front().value, kKnownMultiple)));
      remedy.changes_layout = true;
    } else {
      steps.emplace_back(
          "Mask only the last program, or the last step of a loop: the others are wholly in range.");
      remedy.code = format(
          "if start + {} <= {}:  # start is the block's first index\n"
          "    ...  # the same accesses, without mask=\n"
          "else:\n"
          "    ...  # as now",
          extent, bounds.front().name);
    }
  }

  Remedy more_per_warp() const {
    const int64_t each = situation_.wide_bytes / unit_;
    const int64_t warps = situation_.block.elements() / (each * kWarpSize);
    const std::string fewer_warps = warps != 0 ? format(" Or launch with num_warps={}.", warps)
                                    : situation_.warps > 1
                                        ? format(" With num_warps=1, {} will do.", each * kWarpSize)
                                        : "";
    return {
        widen, kKeepsLayout,
        format("Give each thread {} elements: let a program take {}, as a longer block or as several rows.{}",
               each, each * kWarpSize * situation_.warps, fewer_warps)};
  }

  Remedy move_once() const {
    const int64_t pairs = situation_.block.elements();
    const bool is_flat = situation_.block.shape.size() == 1;
    const std::string pointers = format("{} + start + tl.arange(0, {})", name_, 2 * pairs);
    if (situation_.block.op == Op::store) {
      return {widen, kKeepsLayout,
              format("Join the two blocks with tl.interleave, and store the {} values of {} once.", 2 * pairs,
                     buffers_),
              is_flat ? format("tl.store({}, tl.interleave(even, odd))", pointers) : ""};
    }
    return {widen, kKeepsLayout,
            format("Load the {} values of {} once, then take them apart with tl.reshape and tl.split.",
                   2 * pairs, buffers_),
            is_flat ? format("even, odd = tl.split(tl.reshape(tl.load({}), ({}, 2)))", pointers, pairs) : ""};
  }

  Remedy add_row_axis() const {
    const bool own_parts = situation_.parts > 1 || situation_.step_bytes == 0;
    const auto most = static_cast<uint64_t>(own_parts && situation_.parts > 1 ? situation_.parts : kWarpSize);
    const uint64_t length = std::min<uint64_t>(std::bit_ceil(most), kWarpSize);
    const std::string step =
        situation_.stride ? situation_.stride->name : std::to_string(situation_.step_bytes / unit_);
    return {
        remap, kKeepsLayout,
        format("Give the block an axis that runs along the memory of {}: let it take at once what {} {} take "
               "now.",
               buffers_, own_parts ? "its" : std::to_string(length),
               own_parts ? "separate accesses or steps" : "neighbouring programs"),
        situation_.step_bytes == 0 || situation_.block.shape.size() != 1
            ? ""
            : format("{} + i[:, None] * {} + (start + tl.arange(0, {}))[None, :]  # i is the present index",
                     name_, step, length)};
  }

  Remedy pad_rows() const {
    const auto& padding = std::get<edit::Pad>(proposal_.edits.front());
    const auto unit = static_cast<uint64_t>(unit_);
    return {pad, kChangesLayout,
            format("Pad each row of {} from {} to {} elements, and pass that as its stride.{}", buffers_,
                   padding.row_bytes / unit, (padding.row_bytes + padding.padding_bytes) / unit,
                   situation_.obstacles.mask ? "" : " A multiple of 16 also lets Triton vectorise.")};
  }

  const triton::Proposal& proposal_;
  const triton::Situation& situation_;
  const std::string& name_;
  const std::string& buffers_;
  const int64_t unit_;  // The bytes of an element.
};

}  // namespace

Remedy to_remedy(const triton::Proposal& proposal, const triton::Situation& situation) {
  Remedy remedy = Writer(proposal, situation).write();
  remedy.edits = proposal.edits;
  return remedy;
}

}  // namespace coalcheck::report
