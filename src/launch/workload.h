// What a command asks to have analysed, whether it came from a pattern or from a user's kernel.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "launch/launch.h"
#include "types/parameter.h"
#include "types/traffic.h"

namespace coalcheck::launch {

// What to compile for.
struct Target {
  Arch arch;
  bool machine_code = false;  // Whether Code::cubin is needed, for a GPU of exactly `arch`.
  std::string suffix;         // The "a" of sm_90a, or empty.
  // No architecture was named and no GPU is used, so a file's own flags or .target decide the architecture.
  bool is_default = false;
};

// A launch large enough to time. Every buffer has a size.
struct TimedLaunch {
  Launch launch;
  // Unset: the minimum traffic of the counted launch, scaled by blocks.
  std::optional<uint64_t> useful_bytes;
  std::optional<Launch> baseline;  // Does the same work.
  std::string baseline_name;
};

// One launch to analyse, which becomes one result of the report: a point of a sweep, or a launch line.
struct Point {
  std::string name;
  std::vector<Parameter> parameters;
  std::optional<Arch> arch;  // Set by a sweep over `arch`, or by the file where the target is the default.
  Launch launch;
  // The launch to time, with buffers that fit in the given bytes. Unset, or returning nothing: time `launch`.
  std::function<std::optional<TimedLaunch>(uint64_t memory_bytes)> timed;
  std::string line;   // The user's launch line as typed, without its label. Empty for a pattern.
  std::string label;  // What the user calls the launch, if anything.
};

// Compiles, and gives the points in the order of the report. It is a function because what to compile for is
// known only once a GPU has been looked for, while bad input should be refused before that.
using Workload = std::function<std::vector<Point>(const Target&)>;

}  // namespace coalcheck::launch
