// Turns the user's options for a pattern into Points, the launches to analyse (see workload.h).
#pragma once

#include "launch/data/data.h"
#include "launch/pattern/values.h"
#include "launch/sweep.h"
#include "launch/workload.h"

namespace coalcheck::launch {

struct PatternRequest {
  Recipe recipe;
  std::vector<std::pair<std::string, std::string>> settings;  // Keys and values, as the user wrote them.
  Sweep sweep;
  DataByName data;
  std::vector<Parameter> constants;  // Reported with every point, before its own parameters.
};

// Reads `[NAME][,key=value]…` into the settings, and returns the name, which may be empty.
std::string parse_pattern_option(std::string_view text,
                                 std::vector<std::pair<std::string, std::string>>& settings);

class PatternPlan {
 public:
  // Checks all that can be checked without compiling. Throws BadInput.
  explicit PatternPlan(PatternRequest request);

  // The parameters that vary, outermost first. With no variant chosen, the last is "variant".
  std::vector<std::string> swept() const;
  const Recipe& recipe() const { return request_.recipe; }

  // Compiles. The points refer to this plan, which must outlive them.
  std::vector<Point> points(const Target& target);

 private:
  void choose_variants();
  Choices choices_at(size_t point) const;
  Choices baseline_of(Choices choices) const;
  PatternValues settle(const Choices& choices) const;
  std::vector<std::string> macros_of(const PatternValues& values) const;
  void compile(const Target& target);
  Launch make_launch(const PatternValues& values) const;
  std::optional<TimedLaunch> make_timed(size_t point, uint64_t memory_bytes) const;

  PatternRequest request_;
  Choices fixed_;
  std::vector<std::vector<ParameterValue>> axis_values_;
  std::map<std::vector<std::string>, Compiled> compiled_;  // By the macros that it was compiled with.
};

}  // namespace coalcheck::launch
