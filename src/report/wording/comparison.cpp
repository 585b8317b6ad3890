#include "report/wording/comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "types/names.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

using fmt::format;

// "4,194,304"
std::string grouped(uint64_t number) {
  return number < 1000 ? std::to_string(number) : format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string quoted(std::vector<std::string> names) {
  constexpr size_t kMostNames = 4;
  for (std::string& name : names) name = format("'{}'", name);
  if (const size_t all = names.size(); all > kMostNames) {
    names.resize(kMostNames);
    names.back() = format("{} more", all - kMostNames + 1);
  }
  return list(names);
}

// 1 to 3: the number of coordinates that tell the writer's thread and block.
int axes_of(const std::optional<Writer>& writer) {
  if (!writer) return 1;
  if (writer->thread.z != 0 || writer->block.z != 0) return 3;
  return writer->thread.y != 0 || writer->block.y != 0 ? 2 : 1;
}

std::string position(Dim3 at, int axes) {
  return axes == 3 ? to_string(at) : axes == 2 ? format("({}, {})", at.x, at.y) : std::to_string(at.x);
}

std::string origin(const std::optional<Writer>& writer, const Difference& difference) {
  if (!writer) return difference.on_gpu ? "on the GPU" : "which no thread wrote";
  const int axes = std::max(axes_of(difference.old_writer), axes_of(difference.new_writer));
  return format("written at {} by thread {} of block {}", to_string(writer->source),
                position(writer->thread, axes), position(writer->block, axes));
}

std::string obstacle_text(const Comparison& comparison) {
  const std::string& detail = comparison.obstacle_detail;
  switch (comparison.obstacle.value()) {
    case Obstacle::missing_indices:
      return format("addresses depend on data that wasn't given. Give {}, or a recorded launch", detail);
    case Obstacle::sampled:
      return format(
          "only {} were executed. The {} elements that both versions wrote there are equal. --exact executes "
          "all",
          detail, grouped(comparison.elements));
    case Obstacle::no_output: return "there are no outputs to compare";
    case Obstacle::unlike_outputs:
      return format("the versions' outputs don't match up, from '{}' on", detail);
    case Obstacle::old_fails: return "the old version fails";
    case Obstacle::not_repeatable: return "the outputs change from run to run";
    case Obstacle::cannot_run: break;
  }
  return detail;
}

std::string time_text(const VersionTime& time) {
  return time.max_ns == 0
             ? duration(time.ns)
             : format("{} ({} to {})", duration(time.ns), duration(time.min_ns), duration(time.max_ns));
}

}  // namespace

std::string count_of(const Difference& difference) {
  return format("{} of {} elements of '{}'", grouped(difference.differing), grouped(difference.compared),
                difference.buffer);
}

std::string headline(const Comparison& comparison) {
  const std::string lead = comparison.name + ": ";
  if (!comparison.same) return lead + obstacle_text(comparison);
  if (*comparison.same) {
    const std::string amount = comparison.elements == 1
                                   ? "the only element"
                                   : format("all {} elements", grouped(comparison.elements));
    return format("{}{} of {}", lead, amount, quoted(comparison.outputs));
  }
  if (!comparison.differences.empty()) return lead + count_of(comparison.differences.front());
  return lead + (comparison.hazards.front().kind == HazardKind::fault
                     ? "the new version fails"
                     : "the new version's result is left to chance");
}

std::array<std::string, 2> values(const Difference& difference) {
  const std::string element = format("{}[{}]", difference.buffer, difference.element);
  return {format("{} was {}, {}", element, difference.old_value, origin(difference.old_writer, difference)),
          format("{:{}} is  {}, {}", "", element.size(), difference.new_value,
                 origin(difference.new_writer, difference))};
}

std::string describe(const Hazard& hazard) {
  const std::string where = !hazard.in_old  ? "In the new version"
                            : hazard.in_new ? "In both versions"
                                            : "In the old version";
  const std::string array = hazard.subject.empty() ? "shared memory" : format("'{}'", hazard.subject);
  const std::string lines = hazard.source == hazard.earlier
                                ? to_string(hazard.source)
                                : format("{} and {}", to_string(hazard.earlier), to_string(hazard.source));
  switch (hazard.kind) {
    case HazardKind::race:
    case HazardKind::global_race:
      return format("{}, two warps race on {} at {}: no __syncthreads() lies between their accesses.", where,
                    array, lines);
    case HazardKind::warp_race:
      return format("{}, two lanes of a warp race on {} at {}: no __syncwarp() lies between their accesses.",
                    where, array, lines);
    case HazardKind::unwritten_read:
      return format("{}, {} reads a part of {} that no thread has written.", where, to_string(hazard.source),
                    array);
    case HazardKind::fault: break;
  }
  return format("{}, {}.", where, hazard.subject.substr(0, hazard.subject.find('\n')));
}

std::string rounding_text(const Comparison& comparison) {
  if (!only_rounding(comparison)) return "";
  std::string flags;
  for (const auto& [flag, member] :
       {std::pair("rtol", &Difference::rtol), std::pair("atol", &Difference::atol)}) {
    const std::optional<double> most = std::ranges::max(comparison.differences, {}, member).*member;
    if (most) flags += format(" --{} {:g}", flag, *most);
  }
  return format("{}{} would pass.",
                comparison.only_order_of_sums
                    ? "Only the order of a floating-point sum differs: on whole numbers, the two agree."
                    : "The differences are small enough to be rounding errors, as from another order of a "
                      "floating-point sum.",
                flags);
}

std::string inputs_text(const Comparison& comparison) {
  return comparison.seeded.empty() ? "" : format("Generated values filled {}.", quoted(comparison.seeded));
}

std::string speed_text(const Comparison& comparison) {
  if (!comparison.gain) return "";
  const double gain = *comparison.gain;
  const bool measured = comparison.gain_source == GainSource::measured;
  const bool overlap = comparison.old_time.min_ns <= comparison.new_time.max_ns &&
                       comparison.new_time.min_ns <= comparison.old_time.max_ns;
  const bool is_level = std::max(gain, 1 / gain) < kNotableGain && (!measured || overlap);
  const std::string change = is_level   ? "about as fast"
                             : gain > 1 ? factor(gain) + " faster"
                                        : factor(1 / gain) + " slower";
  if (comparison.gain_is_scaled) {
    return format(
        "The new version is {} if both grids grow to fill the GPU. At this size it takes {} against {}, as "
        "estimated for {}.",
        change, time_text(comparison.new_time), time_text(comparison.old_time), comparison.gpu);
  }
  return format("The new version is {}: {} against {}, as {} {}.", change, time_text(comparison.new_time),
                time_text(comparison.old_time), measured ? "measured on" : "estimated for", comparison.gpu);
}

}  // namespace coalcheck::report
