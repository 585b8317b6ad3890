// Prints the kernels' printf output, and the faults and progress that can't wait for the final report.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "launch/launch.h"
#include "simulate/host.h"

namespace coalcheck::runtime {

// A line of coalcheck's own, on stderr.
void say(const std::string& text);

class Console {
 public:
  // Hears from one launch, which must outlive it.
  class Listener : public simulate::Host {
   public:
    Listener(Console& console, const launch::Launch& launch)
        : console_(console), launch_(launch), number_(++console.launches_) {}

    // Reports the kernel's fault, unless many have been reported already.
    void fault(const std::string& what);

    void print(std::string_view text) override { console_.printed_ += text; }
    void read_outside(uint32_t place, const Error& error) override;
    void block_ended() override;

   protected:
    std::string name() const;

   private:
    Console& console_;
    const launch::Launch& launch_;
    const uint64_t number_;
    std::atomic<uint64_t> blocks_ = 0;  // That have ended.
  };

  // A GPU holds printf's output back until the host waits or runs a function, or for a moment at most.
  void flush();

  std::optional<std::string> first_fault;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kFirstProgress{10};

  std::mutex mutex_;  // For a launch's workers.
  std::string printed_;
  uint64_t launches_ = 0;
  const Clock::time_point began_ = Clock::now();
  std::atomic<Clock::time_point> next_progress_ = began_ + kFirstProgress;
  std::set<std::pair<std::string, uint32_t>> told_;  // The kernels and places already reported.
  uint32_t faults_ = 0;
};

}  // namespace coalcheck::runtime
