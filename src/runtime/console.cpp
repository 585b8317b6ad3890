#include "runtime/console.h"

#include <algorithm>
#include <cstdio>

#include "pipeline/program/short_name.h"
#include "support/text.h"

namespace coalcheck::runtime {

void say(const std::string& text) {
  std::fflush(stdout);
  std::fprintf(stderr, "coalcheck: %s\n", printable(text).c_str());
}

void Console::flush() {
  if (!printed_.empty()) std::fwrite(printed_.data(), 1, printed_.size(), stdout);
  printed_.clear();
}

std::string Console::Listener::name() const {
  return fmt::format("launch {} ({})", number_, pipeline::short_names({launch_.symbol}).at(launch_.symbol));
}

void Console::Listener::fault(const std::string& what) {
  constexpr uint32_t kMostTold = 10;
  const std::string text = fmt::format("{}, in {}", what, name());
  if (!console_.first_fault) console_.first_fault = text;
  if (++console_.faults_ <= kMostTold) say(text);
}

void Console::Listener::read_outside(uint32_t place, const Error& error) {
  const std::lock_guard lock(console_.mutex_);
  if (console_.told_.emplace(launch_.symbol, place).second) fault(error.what());
}

// Whole lines at growing intervals suit a log, and don't garble what the program prints.
void Console::Listener::block_ended() {
  constexpr std::chrono::minutes kLongestInterval{1};
  const uint64_t blocks = ++blocks_;
  if (blocks > 1024 && blocks % 64 != 0) return;  // A tiny block takes little longer than reading the clock.
  const Clock::time_point now = Clock::now();
  if (now < console_.next_progress_.load()) return;
  const std::lock_guard lock(console_.mutex_);
  if (now < console_.next_progress_.load()) return;
  const Clock::duration elapsed = now - console_.began_;
  console_.next_progress_ = now + std::min<Clock::duration>(elapsed, kLongestInterval);
  say(fmt::format("{} s so far, at block {} of {} in {}. Ctrl-C or --stop-after gives an earlier report",
                  elapsed / std::chrono::seconds(1), blocks, launch_.grid.volume(), name()));
}

}  // namespace coalcheck::runtime
