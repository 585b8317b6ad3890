#include "runtime/console.h"

#include <algorithm>
#include <cstdio>

#include "pipeline/program/short_name.h"
#include "support/text.h"

namespace coalcheck::runtime {
namespace {

void say(const std::string& text) {
  std::fflush(stdout);
  std::fprintf(stderr, "coalcheck: %s\n", printable(text).c_str());
}

std::string name_of(const launch::Launch& launch) {
  return pipeline::short_names({launch.symbol}).at(launch.symbol);
}

}  // namespace

void Console::start(const launch::Launch& launch) {
  launch_ = &launch;
  ++launches_;
  blocks_ = 0;
}

void Console::fault(const std::string& what) {
  constexpr uint32_t kMostTold = 10;
  const std::string text = fmt::format("{}, in launch {} ({})", what, launches_, name_of(*launch_));
  if (!first_fault) first_fault = text;
  if (++faults_ <= kMostTold) say(text);
}

void Console::print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Console::read_outside(uint32_t place, const Error& error) {
  const std::lock_guard lock(mutex_);
  if (told_.emplace(launch_->symbol, place).second) fault(error.what());
}

// Whole lines at growing intervals suit a log, and don't garble what the program prints.
void Console::block_ended() {
  constexpr std::chrono::minutes kLongestInterval{1};
  const uint64_t blocks = ++blocks_;
  const Clock::time_point now = Clock::now();
  if (now < next_progress_.load()) return;
  const std::lock_guard lock(mutex_);
  if (now < next_progress_.load()) return;
  next_progress_ = now + std::min<Clock::duration>(now - began_, kLongestInterval);
  say(fmt::format(
      "{} s so far, at block {} of {} in launch {} ({}). Ctrl-C or --stop-after gives an earlier report",
      (now - began_) / std::chrono::seconds(1), blocks, launch_->grid.volume(), launches_,
      name_of(*launch_)));
}

}  // namespace coalcheck::runtime
