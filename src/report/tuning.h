// The configurations that an autotuner tried. They stand beside a report, whose results are only the launches
// that the program went on to make.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "types/estimate.h"
#include "types/parameter.h"

namespace coalcheck::report {

struct Configuration {
  std::vector<Parameter> parameters;
  std::optional<Estimate> estimate;  // Unset if it can't be launched,
  std::string failure;               // and then this says why.
  bool chosen = false;
};

// One choice, for one value of the autotuner's key.
struct Tuning {
  std::string kernel;
  std::vector<Parameter> key;
  std::vector<Configuration> configurations;  // The quickest first.
};

// "BLOCK=1024, num_warps=4"
std::string as_keywords(const std::vector<Parameter>& parameters);

// Empty without any tuning.
std::string to_text(std::span<const Tuning> tunings);
// An array.
std::string to_json(std::span<const Tuning> tunings);

}  // namespace coalcheck::report
