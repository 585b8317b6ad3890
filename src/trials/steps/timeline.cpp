#include "trials/steps/timeline.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "support/lists.h"
#include "trials/steps/repeats.h"

namespace coalcheck::trials {
namespace {

constexpr double kHostNsOfLaunch = 5000;  // So that tiny kernels weigh something.

Token token_of(const Moment& moment) {
  if (moment.result == nullptr) return {1, 0, true};
  const std::optional<OperatorCall>& call = moment.result->operator_call;
  return {std::hash<std::string>{}(moment.result->symbol), moment.kernel_ns + kHostNsOfLaunch,
          call && !call->backward.empty()};
}

double elapsed_ns(std::span<const Moment> moments) {
  double ns = 0;
  for (const Moment& moment : moments) ns += moment.program_ns + moment.our_ns + moment.call_ns;
  return ns;
}

double quantile(std::vector<double> values, double share) {
  const auto chosen = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

bool is_wait(const Moment& moment) { return moment.result == nullptr; }

}  // namespace

std::optional<Timeline> Timeline::find(std::span<const Moment> run) {
  std::vector<std::span<const Moment>> steps;
  for (const auto [begin, end] : find_repeats(transformed(run, token_of))) {
    steps.push_back(run.subspan(begin, end - begin));
  }
  std::erase_if(steps, [](auto step) { return std::ranges::any_of(step, &Moment::is_counted); });
  if (steps.empty()) return std::nullopt;
  const auto is_watched = [](auto step) { return std::ranges::any_of(step, &Moment::is_watched); };
  if (!std::ranges::all_of(steps, is_watched)) std::erase_if(steps, is_watched);
  std::ranges::sort(steps, {}, elapsed_ns);
  Timeline timeline(steps[steps.size() / 2]);
  timeline.calm_host(steps);
  return timeline;
}

// The profiler and other processes only ever hold the host up, so each launch takes a low one of its times.
// CUDA's own support for a profiler costs a launch about as much again as the profiler does.
void Timeline::calm_host(std::span<const std::span<const Moment>> steps) {
  std::vector<std::vector<Moment>> launches;
  const auto count = static_cast<size_t>(std::ranges::count_if(moments_, std::not_fn(is_wait)));
  for (const std::span<const Moment> step : steps) {
    std::ranges::copy_if(step, std::back_inserter(launches.emplace_back()), std::not_fn(is_wait));
    if (launches.back().size() != count) launches.pop_back();
  }
  const double hidden_ns = quantile(transformed(moments_, &Moment::our_ns), 0.5);
  size_t index = 0;
  for (Moment& moment : moments_ | std::views::filter(std::not_fn(is_wait))) {
    const auto low = [&](double Moment::*time) {
      return std::min(
          moment.*time,
          quantile(transformed(launches, [&](const auto& step) { return step[index].*time; }), 0.25));
    };
    moment.program_ns = std::max(low(&Moment::program_ns) - hidden_ns, 0.0);
    moment.call_ns = low(&Moment::call_ns);
    ++index;
  }
}

Timeline::Timeline(std::span<const Moment> moments) : moments_(moments.begin(), moments.end()) {
  const double seen_ns = elapsed_ns(moments_);
  // A launch that takes far longer than usual was waiting for room in the GPU's queue.
  std::vector<double> calls_ns;
  for (const Moment& moment : moments_) {
    if (!is_wait(moment) && moment.call_ns > 0) calls_ns.push_back(moment.call_ns);
  }
  const double usual_ns = calls_ns.empty() ? 0 : quantile(calls_ns, 0.5);
  for (Moment& moment : moments_) {
    if (!is_wait(moment)) moment.call_ns = std::min(moment.call_ns, 3 * usual_ns);
  }
  // A wait that ended far sooner than all work would have was for something else, such as another stream.
  std::vector<double> stalls_ns;
  play({}, true, &stalls_ns);
  for (size_t index = moments_.size(); index-- > 0;) {
    if (is_wait(moments_[index]) && 10 * moments_[index].call_ns < stalls_ns[index]) {
      moments_.erase(moments_.begin() + static_cast<ptrdiff_t>(index));
    }
  }
  // Kernels that overlap, or that were slower when timed alone, can't all have fitted into the step.
  const bool waits = std::ranges::any_of(moments_, is_wait);
  for (int tries = 0; waits && tries < 100 && play({}, true) > 1.005 * seen_ns; ++tries) {
    for (Moment& moment : moments_) moment.kernel_ns *= 0.99;
  }
  unexplained_ns_ = std::max(seen_ns - play({}, true), 0.0);
}

// The last of three steps has forgotten how the first began.
double Timeline::play(const Factors& factors, bool with_ours, std::vector<double>* stalls_ns) const {
  double host_ns = 0;
  double gpu_ns = 0;
  double began_ns = 0;
  for (int round = 0; round < 3; ++round) {
    began_ns = std::max(host_ns, gpu_ns);
    if (stalls_ns != nullptr) stalls_ns->clear();
    for (const Moment& moment : moments_) {
      const auto found = factors.find(moment.result);
      const Factor factor = found != factors.end() ? found->second : Factor{};
      host_ns += factor.host * (moment.program_ns + (is_wait(moment) ? 0 : moment.call_ns)) +
                 (with_ours ? moment.our_ns : 0);
      if (stalls_ns != nullptr) stalls_ns->push_back(gpu_ns - host_ns);
      gpu_ns = std::max(gpu_ns, host_ns);
      gpu_ns += factor.kernel * moment.kernel_ns;
      if (is_wait(moment)) host_ns = gpu_ns;
    }
  }
  return std::max(host_ns, gpu_ns) - began_ns;
}

double Timeline::step_ns(const Factors& factors) const { return play(factors, false) + unexplained_ns_; }

double Timeline::busy_ns() const {
  double ns = 0;
  for (const Moment& moment : moments_) ns += moment.kernel_ns;
  return ns;
}

}  // namespace coalcheck::trials
