#include "report/diff/work.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>

#include "report/ranking.h"
#include "report/wording/summary.h"

namespace coalcheck::report {
namespace {

// Measures of work that differ by less than this are equal, as a halo or a tail block adds that much.
constexpr double kEqualWork = 1.05;
// The same call may touch this many times the bytes through padding.
constexpr double kMostPadding = 1.5;
// A part with less of the requested bytes, such as one for a sum, says little of the problem's size.
constexpr double kLeastTellingShare = 0.1;

// "1024,0.5f" for "k<<<4, 256>>>(out, in, 1024, 0.5f)".
std::string values_in(const std::string& arguments) {
  static const std::regex kBufferOrSpace(R"(\b(?!true\b|false\b)[A-Za-z_]\w*\s*(,|(?=\)))|\s)");
  static const std::regex kBrackets(R"(^\(|,?\);?$)");
  return std::regex_replace(std::regex_replace(arguments, kBufferOrSpace, ""), kBrackets, "");
}

// New code may request more or less in some places, and a larger problem more in all. So this is the growth
// of the part that changed least.
double least_growth(const Work& before, const Work& after) {
  double least = growth(before.requested_bytes, after.requested_bytes);
  for (const auto& [part, bytes] : before.parts_bytes) {
    const auto now = after.parts_bytes.find(part);
    if (now == after.parts_bytes.end()) continue;
    if (bytes < kLeastTellingShare * before.requested_bytes &&
        now->second < kLeastTellingShare * after.requested_bytes) {
      continue;
    }
    const double own = growth(bytes, now->second);
    if (std::abs(std::log(own)) < std::abs(std::log(least))) least = own;
  }
  return least;
}

// As far as reports tell: a program's arguments are unknown, and a pattern's parameters are its problem.
bool is_same_call(const Work& before, const Work& after) {
  return !before.of_pattern && before.arguments == after.arguments && before.grids == after.grids &&
         before.blocks == after.blocks;
}

}  // namespace

double growth(double before, double after) { return before > 0 && after > 0 ? after / before : 1; }

bool within(double ratio, double margin) { return ratio <= margin && ratio * margin >= 1; }

Work::Work(const Report& report, const std::vector<const Result*>& results)
    : of_pattern(report.kind == Report::Kind::pattern) {
  for (const Result* result : results) launches += static_cast<double>(launches_of(*result));
  launches = std::max(launches, 1.0);
  for (const Result* result : results) {
    const double share = static_cast<double>(launches_of(*result)) / launches;
    distinct_bytes += share * static_cast<double>(result->estimate->distinct_bytes);
    threads += share * static_cast<double>(result->estimate->threads);
    for (const Access& access : result->accesses) {
      if (access.space != Space::global) continue;
      const double bytes =
          static_cast<double>(access.traffic.ideal_bytes) * result->coverage.scale() / launches;
      parts_bytes[{access.buffer, access.op}] += bytes;
      if (const std::string_view text = source_text(report, access.source); !text.empty()) {
        parts_bytes[{text, access.op}] += bytes;
      }
      requested_bytes += bytes;
    }
    grids.insert(result->grid);
    blocks.insert(result->block);
    if (const size_t end = result->launch.rfind(">>>"); end != std::string::npos) {
      arguments.insert(values_in(result->launch.substr(end + 3)));
    }
  }
}

bool differ_by_a_tail(const Work& before, const Work& after) {
  const auto near = [](uint64_t one, uint64_t other) { return one <= other + 1 && other <= one + 1; };
  const auto near_grids = [&](const Dim3& one, const Dim3& other) {
    return near(one.x, other.x) && near(one.y, other.y) && near(one.z, other.z);
  };
  return before.grids != after.grids && before.blocks == after.blocks &&
         (within(growth(before.threads, after.threads), kEqualWork) ||
          std::ranges::equal(before.grids, after.grids, near_grids));
}

bool has_other_arguments(const Work& before, const Work& after) {
  constexpr double kRounding = 1 + 1e-12;
  if (!before.arguments.empty() && !after.arguments.empty()) return before.arguments != after.arguments;
  return !within(growth(before.requested_bytes, after.requested_bytes), kRounding);
}

// Each measure alone can mislead: a fix may touch fewer bytes, use fewer threads or request less. A larger
// problem raises at least two of them, so the middle one is taken.
double work_growth(const Work& before, const Work& after, bool same_way, bool new_code) {
  std::array measures = {
      growth(before.distinct_bytes, after.distinct_bytes), growth(before.threads, after.threads),
      same_way ? growth(before.requested_bytes, after.requested_bytes) : least_growth(before, after)};
  const bool same_call = (new_code || !before.arguments.empty()) && is_same_call(before, after);
  if (!same_way && within(measures[0], same_call ? kMostPadding : kEqualWork)) return 1;
  std::ranges::sort(measures);
  // What the same call does in addition is the new code's doing. Where it does less, a macro may have shrunk
  // the problem, which must not pass for speed.
  return within(measures[1], kEqualWork) || (same_call && new_code && measures[1] > 1) ? 1 : measures[1];
}

bool lost_threads(const Work& before, const Work& after, double work) {
  return growth(before.threads, after.threads) * kEqualWork < std::min(work, 1.0);
}

}  // namespace coalcheck::report
