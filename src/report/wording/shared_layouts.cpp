#include "report/wording/shared_layouts.h"

#include <fmt/ranges.h>

#include <span>

namespace coalcheck::report {
namespace {

std::string named(const std::vector<std::string>& kernels) {
  constexpr size_t kMostNames = 3;
  if (kernels.size() == 1) return "The kernel " + kernels.front();
  const size_t first = std::min(kernels.size(), kMostNames) - 1;
  return fmt::format(
      "The kernels {} and {}", fmt::join(std::span(kernels).first(first), ", "),
      kernels.size() <= kMostNames ? kernels.back() : fmt::format("{} more", kernels.size() - first));
}

}  // namespace

std::string must_follow(const std::vector<std::string>& kernels) {
  return fmt::format("{} {} the same data and must change too, which the gain leaves out.", named(kernels),
                     kernels.size() == 1 ? "uses" : "use");
}

std::string order_is_relied_on(const std::vector<std::string>& kernels) {
  return fmt::format("{} {} on the data's present order, for far more time than another would save here.",
                     named(kernels), kernels.size() == 1 ? "relies" : "rely");
}

}  // namespace coalcheck::report
