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

class Console : public simulate::Host {
 public:
  // `launch` must last until the next call, or until its blocks have ended.
  void start(const launch::Launch& launch);
  // Reports a kernel's fault, unless many have been reported already.
  void fault(const std::string& what);

  void print(std::string_view text) override;
  void read_outside(uint32_t place, const Error& error) override;
  void block_ended() override;

  std::optional<std::string> first_fault;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kFirstProgress{10};

  std::mutex mutex_;
  const launch::Launch* launch_ = nullptr;
  uint64_t launches_ = 0;
  std::atomic<uint64_t> blocks_ = 0;  // How many of the launch's blocks have ended.
  const Clock::time_point began_ = Clock::now();
  std::atomic<Clock::time_point> next_progress_ = began_ + kFirstProgress;
  std::set<std::pair<std::string, uint32_t>> told_;  // The kernels and places already reported.
  uint32_t faults_ = 0;
};

}  // namespace coalcheck::runtime
