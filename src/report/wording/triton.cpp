#include "report/wording/triton.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace coalcheck::report {
namespace {

using fmt::format;
using triton::kKnownMultiple;
using Kind = triton::Situation::Kind;

// "n = 1000 and m = 50"
std::string with_values(const std::vector<python::Integer>& integers) {
  std::string text;
  for (const python::Integer& each : integers) {
    text += format("{}{} = {}", text.empty() ? "" : " and ", each.name, each.value);
  }
  return text;
}

// A multiple of 16 is here only if the kernel asks not to be specialised on it.
std::string not_known_multiples(const std::vector<python::Integer>& integers) {
  const bool all_are =
      std::ranges::all_of(integers, [](const auto& each) { return each.value % kKnownMultiple == 0; });
  if (all_are) return with_values(integers) + ", on which the kernel is not specialised";
  return format("{}, which {}", with_values(integers),
                integers.size() == 1 ? "is not a multiple of 16" : "are not multiples of 16");
}

std::string describe_obstacles(const triton::Situation& situation) {
  const triton::Obstacles& obstacles = situation.obstacles;
  std::string text;
  if (!obstacles.bounds.empty()) {
    text += format(" The mask stops vectorisation: it depends on {}.", not_known_multiples(obstacles.bounds));
  } else if (obstacles.mask) {
    text +=
        " The mask stops vectorisation, as Triton can't tell that it is the same for neighbouring elements.";
  }
  if (!obstacles.strides.empty()) {
    text += format(" Triton can't tell that the addresses are aligned, as they depend on {}.",
                   not_known_multiples(obstacles.strides));
  }
  if (obstacles.odd_start) {
    text += format(" '{}' is a view that starts {} B past a multiple of 16 B.", situation.array.name,
                   situation.array.offset_bytes % kKnownMultiple);
  }
  return text.empty() ? " Triton can't tell that the offsets are consecutive and aligned." : text;
}

// "The block", or "Axis 1 of the 32×64 block"
std::string lanes_axis(const python::BlockAccess& block) {
  return block.shape.size() < 2 ? "The block"
                                : format("Axis {} of the {} block", block.axis, fmt::join(block.shape, "×"));
}

std::string describe_stride(const triton::Situation& situation) {
  const int64_t unit = situation.array.element_bytes;
  std::string text =
      format("{} steps through {} by {} elements ({} B){}.", lanes_axis(situation.block), situation.buffers,
             situation.step_bytes / unit, situation.step_bytes,
             situation.stride ? format(", as {} = {}", situation.stride->name, situation.stride->value) : "");
  if (situation.dimension && situation.dense_dimension) {
    text += format(" That is along dimension {} of '{}', but it is dimension {} that runs along memory.",
                   *situation.dimension, situation.array.name, *situation.dense_dimension);
  }
  return text;
}

}  // namespace

std::string describe(const triton::Situation& situation) {
  const int64_t unit = situation.array.element_bytes;
  switch (situation.kind) {
    case Kind::not_vectorised:
      return format("{} runs along memory, but is moved {} B at a time, where {} B would do.{}",
                    lanes_axis(situation.block), situation.width_bytes, situation.wide_bytes,
                    describe_obstacles(situation));
    case Kind::small_block:
      return format(
          "A block of {} elements leaves each thread of {} warps only {} B to move. Too few bytes are in "
          "flight to keep memory busy.",
          situation.block.elements(), situation.warps, situation.width_bytes);
    case Kind::interleaved:
      return format(
          "Each access takes one of every {} elements of {}, and the program's other accesses take {} "
          "between.",
          situation.step_bytes / unit, situation.buffers,
          situation.parts * unit >= situation.step_bytes ? "those" : "some of those");
    case Kind::strided: return describe_stride(situation);
    case Kind::short_runs:
      return format(
          "The block takes runs of {} elements ({} B) that are {} B apart, and fill their sectors only in "
          "part.",
          situation.run_bytes / unit, situation.run_bytes, situation.step_bytes);
    case Kind::shared_layout:
      return "Triton passes a block through shared memory here, as for a reduction or a change of layout, "
             "and lanes "
             "queue at its banks.";
    case Kind::as_lanes_show: break;
  }
  return "";
}

std::string no_remedy(const triton::Situation& situation) {
  return situation.kind == Kind::shared_layout
             ? "Triton lays out shared memory itself. Another block shape or num_warps may change that."
             : "No change to the block or to the layout is known to cure it.";
}

std::string describe_narrow_operand(const Access& row, const triton::Situation& situation) {
  return format(
      "Line {}: {} If it feeds tl.dot, it is not prefetched either, which the estimate leaves out. {}",
      row.source.line, describe(situation), to_remedy({triton::Change::vectorise}, situation).text);
}

std::string cure_all_the_same(const Finding& finding, const Access& worst) {
  return format("Line {}: {} If only the counts matter: {}", finding.source.line, finding.evidence,
                worst.advice);
}

}  // namespace coalcheck::report
