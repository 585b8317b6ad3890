// Executes points on the CPU. Even where a GPU counts, this finds the buffers' sizes and the lanes'
// addresses.
#pragma once

#include <future>
#include <map>
#include <vector>

#include "capture/settings.h"
#include "launch/workload.h"

namespace coalcheck::capture {

class CpuPass {
 public:
  CpuPass(const std::vector<launch::Point>& points, const Settings& settings, Arch arch);

  // How many points to run at once. The cores that this leaves idle go to each point's blocks.
  unsigned workers() const { return workers_; }

  // One of the points, on any thread. Throws as simulate::lower and simulate::run do.
  simulate::Outcome run(const launch::Point& point) const;
  // Its lowered kernel. Throws as simulate::lower does.
  const simulate::Program& program(const launch::Point& point) const;

 private:
  using Kernel = std::pair<const launch::Code*, std::string>;

  unsigned workers_;
  simulate::Options options_;
  // Each is lowered by the first point that needs it.
  std::map<Kernel, std::shared_future<std::shared_ptr<const simulate::Program>>> programs_;
};

}  // namespace coalcheck::capture
