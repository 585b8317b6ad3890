#include "report/wording/estimates.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "report/ranking.h"
#include "report/wording/phrases.h"
#include "support/lists.h"

namespace coalcheck::report {
namespace {

double two_digits(double value) {
  if (!(value > 0) || !std::isfinite(value)) return 0;
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / unit) * unit;
}

// "3 of 12 launches have". In a program, a result stands for many.
std::string some_have(std::span<const Result> results, auto holds) {
  uint64_t some = 0;
  uint64_t all = 0;
  for (const Result& result : results) {
    all += launches_of(result);
    if (result.estimate && holds(result)) some += launches_of(result);
  }
  if (some == 0) return "";
  if (some == all) return all == 1 ? "The launch has" : "Every launch has";
  return fmt::format("{} of {} launches {}", some, all, some == 1 ? "has" : "have");
}

}  // namespace

std::string factor(double gain) {
  if (gain >= 9.95) return fmt::format("{:.0f}×", two_digits(gain));
  return fmt::format("{:.{}f}×", gain, gain < 1.195 ? 2 : 1);
}

std::string rough_duration(double elapsed_ns) {
  const double rounded_ns = two_digits(elapsed_ns);
  return rounded_ns < 1e9 ? duration(rounded_ns)
                          : fmt::format("{:.{}f} s", rounded_ns / 1e9, rounded_ns < 1e10 ? 1 : 0);
}

std::string_view part_name(Part part) {
  switch (part) {
    case Part::dram: return "DRAM";
    case Part::l2_reads: return "reads from L2";
    case Part::l2_writes: return "writes to L2";
    case Part::l1: return "L1 and shared memory";
    case Part::constant_cache: return "the constant cache";
    case Part::atomics: return "queued atomics";
    case Part::arithmetic: return "arithmetic";
    case Part::latency: return "waiting for memory";
    case Part::block_starts: return "starting blocks";
    case Part::tensor_cores: return "tensor cores";
  }
  return "";
}

std::string gpu_name(const Estimate& estimate) {
  std::string name = estimate.gpu;
  // The names of the built-in descriptions are read out letter by letter.
  if (std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0; })) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  }
  const bool starts_with_vowel = name.find_first_of("AEFHILMNORSX") == 0;
  return fmt::format("{} {}{}", starts_with_vowel ? "an" : "a", name,
                     estimate.calibrated ? "" : " (uncalibrated)");
}

std::string_view doubt_text(Doubt doubt) {
  switch (doubt) {
    case Doubt::tensor_cores: return "the speed of this GPU's tensor cores wasn't measured";
    case Doubt::unmodelled: return "textures are not modelled";
    case Doubt::missing_data: return "zeros stood in for data that wasn't given";
    case Doubt::from_counts: return "counts alone tell little about reuse";
    case Doubt::pinned_host: return "pinned host memory is far slower than the model takes it to be";
    case Doubt::races: return "blocks write the same places, in an order that can't be known";
    case Doubt::divergent_calls: return "lanes part ways in recursion or in calls through pointers";
    case Doubt::uneven_blocks: return "some blocks may do far more work than those that were examined";
    case Doubt::large_code: return "its code is too large for the instruction caches";
  }
  return "";
}

std::string hedged(const Result& result, double gain) {
  return (result.estimate && result.estimate->doubt ? "perhaps " : "about ") + factor(gain);
}

std::string hedged(const Result& result, double gain, std::optional<GainSource> source) {
  if (source == GainSource::measured) return factor(gain);
  if (source != GainSource::bound) return hedged(result, gain);
  return (result.estimate && result.estimate->doubt ? "at most roughly " : "at most ") + factor(gain);
}

std::string estimate_text(const Result& result) {
  if (!result.estimate) return "";
  const Estimate& estimate = *result.estimate;
  std::string text = estimate.doubt ? fmt::format("No sure estimate, as {}. A rough one for {}: ",
                                                  doubt_text(*estimate.doubt), gpu_name(estimate))
                                    : fmt::format("Estimated for {}: ", gpu_name(estimate));
  text += rough_duration(estimate.ns);
  // The times of the larger grid would mean nothing to the reader, who never asked for it.
  if (!estimate.fills_gpu) {
    return fmt::format(
        "{}. The launch is too small to fill the GPU, so it is judged by a grid that does, which is limited "
        "by {}.",
        text, part_name(estimate.limit));
  }
  text += fmt::format(", limited by {}.", part_name(estimate.limit));
  // A call is mended by taking other kernels, so this one has no mended time.
  return estimate.slowdown >= kNotableGain && !result.call_time
             ? fmt::format("{} Mended: {}.", text, rough_duration(estimate.mended_ns))
             : text;
}

std::string measured_text(const Result& result) {
  if (result.kernel_time) return fmt::format("Measured: {} a launch.", duration(result.kernel_time->ns));
  const bool same_launch = result.timing && result.timing->grid == result.grid;
  return same_launch ? fmt::format("Measured: {}.", duration(result.timing->median_ns)) : "";
}

std::vector<std::string> doubts(std::span<const Result> results) {
  std::vector<std::string> sentences;
  for (size_t index = 0; index < kNames<Doubt>.size(); ++index) {
    const auto doubt = static_cast<Doubt>(index);
    const std::string some =
        some_have(results, [&](const Result& each) { return each.estimate->doubt == doubt; });
    if (!some.empty()) {
      sentences.push_back(fmt::format("{} only a rough estimate, as {}.", some, doubt_text(doubt)));
    }
  }
  return sentences;
}

std::vector<std::string> estimate_caveats(std::span<const Result> results) {
  std::vector<std::string> sentences = doubts(results);
  // Most kernels of a model are small, and have no gain that this could concern.
  const std::string some = some_have(results, [](const Result& each) {
    return !each.estimate->fills_gpu && (!each.library_kernel || each.estimate->slowdown >= kNotableGain);
  });
  if (!some.empty()) {
    sentences.push_back(some +
                        " too little work to fill the GPU, so gains there are those of a grid that does.");
  }
  return sentences;
}

std::string estimated_gpus(std::span<const Result> results) {
  std::vector<std::string> names;
  for (const Result& result : results) {
    if (result.estimate) add_if_new(names, gpu_name(*result.estimate));
  }
  return list(names);
}

}  // namespace coalcheck::report
