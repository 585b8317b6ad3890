#include <fmt/ranges.h>

#include <algorithm>

#include "report/wording/words.h"
#include "support/lists.h"

namespace coalcheck::report {
namespace {

using checks::triton::kKnownMultiple;

// "n = 1000 and m = 50"
std::string with_values(const std::vector<python::Integer>& integers) {
  const auto with_value = [](const python::Integer& each) {
    return format("{} = {}", each.name, each.value);
  };
  return format("{}", fmt::join(transformed(integers, with_value), " and "));
}

// A multiple of 16 is here only if the kernel asks not to be specialised on it.
std::string not_known_multiples(const std::vector<python::Integer>& integers) {
  const bool all_are =
      std::ranges::all_of(integers, [](const auto& each) { return each.value % kKnownMultiple == 0; });
  if (all_are) return with_values(integers) + ", on which the kernel is not specialised";
  return format("{}, which {}", with_values(integers),
                integers.size() == 1 ? "is not a multiple of 16" : "are not multiples of 16");
}

std::string describe_obstacles(const checks::triton::Block& block) {
  const checks::triton::Obstacles& obstacles = block.obstacles;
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
    text += format(" '{}' is a view that starts {} B past a multiple of 16 B.", block.array.name,
                   block.array.offset_bytes % kKnownMultiple);
  }
  return text.empty() ? " Triton can't tell that the offsets are consecutive and aligned." : text;
}

// "The block", or "Axis 1 of the 32×64 block"
std::string lanes_axis(const python::BlockAccess& block) {
  return block.shape.size() < 2 ? "The block"
                                : format("Axis {} of the {} block", block.axis, fmt::join(block.shape, "×"));
}

}  // namespace

template <>
Words words_for(const checks::triton::Unvectorised& seen, const Context& c) {
  const checks::triton::Block& block = c.diagnosis.triton.value();
  return {format("{} runs along memory, but is moved {} B at a time, where {} B would do.{}",
                 lanes_axis(block.access), block.width_bytes, seen.wide_bytes, describe_obstacles(block))};
}

template <>
Words words_for(const checks::triton::SmallBlock&, const Context& c) {
  const checks::triton::Block& block = c.diagnosis.triton.value();
  return {
      format("A block of {} elements leaves each thread of {} warps only {} B to move. Too few bytes are in "
             "flight to keep memory busy.",
             block.access.elements(), block.warps, block.width_bytes)};
}

template <>
Words words_for(const checks::triton::Strided& seen, const Context& c) {
  const checks::triton::Block& block = c.diagnosis.triton.value();
  const int64_t unit = block.array.element_bytes;
  if (seen.interleaved) {
    return {format(
        "Each access takes one of every {} elements of {}, and the program's other accesses take {} between.",
        seen.step_bytes / unit, c.buffers, seen.parts * unit >= seen.step_bytes ? "those" : "some of those")};
  }
  std::string text = format("{} steps through {} by {} elements ({} B){}.", lanes_axis(block.access),
                            c.buffers, seen.step_bytes / unit, seen.step_bytes,
                            seen.stride ? format(", as {} = {}", seen.stride->name, seen.stride->value) : "");
  if (seen.dimension && seen.dense_dimension) {
    text += format(" That is along dimension {} of '{}', but it is dimension {} that runs along memory.",
                   *seen.dimension, block.array.name, *seen.dense_dimension);
  }
  return {text};
}

template <>
Words words_for(const checks::triton::ShortRuns& seen, const Context& c) {
  const int64_t unit = c.diagnosis.triton.value().array.element_bytes;
  return {format(
      "The block takes runs of {} elements ({} B) that are {} B apart, and fill their sectors only in part.",
      seen.run_bytes / unit, seen.run_bytes, c.situation.stretch_bytes)};
}

template <>
Words words_for(const checks::triton::SharedLayout&, const Context&) {
  return {
      .evidence =
          "Triton passes a block through shared memory here, as for a reduction or a change of layout, and "
          "lanes queue at its banks.",
      .no_remedy = "Triton lays out shared memory itself. Another block shape or num_warps may change that."};
}

}  // namespace coalcheck::report
