// One version of a kernel in a comparison, and its executions on the CPU.
#pragma once

#include "compare/seeds.h"
#include "launch/workload.h"
#include "pipeline/compare/verdict.h"
#include "pipeline/source_facts.h"
#include "simulate/device.h"

namespace coalcheck::pipeline {

class Version {
 public:
  Version(launch::Point compiled, simulate::Options options);

  // Fills the buffers that have no data of the user's. A buffer that `old` has too gets the same values.
  // Returns their names.
  std::vector<std::string> seed(compare::Seed seed, const Version& old);

  // Executes the launch from its first contents. A fault becomes a hazard. Throws CannotMeasure.
  void run(bool exact, std::vector<uint64_t> follow = {});

  // These describe the last run.
  bool faulted() const { return !outcome; }
  // By name, the buffers and variables that it wrote, with the pages that it may have written.
  std::map<std::string, std::set<uint64_t>> written_pages();
  // Of a buffer or variable. Unset if there is none of that name.
  std::optional<uint64_t> address_of(const std::string& name);
  // Adds an output for each of those pages of a buffer or variable.
  void add_outputs(const std::string& name, const std::set<uint64_t>& pages, compare::Observed& to);

  std::optional<size_t> buffer_named(const std::string& name) const;
  checks::SourceFacts facts() const { return source_facts(point.launch, files_); }

  launch::Point point;
  std::optional<simulate::Outcome> outcome;
  compare::Observed observed;  // Its hazards.

 private:
  std::vector<bool> given_;  // By buffer.
  simulate::Options options_;
  std::shared_ptr<const simulate::Program> program_;
  std::unique_ptr<simulate::Device> device_;
  std::unique_ptr<compare::Watch> watch_;
  SourceFiles files_;
};

}  // namespace coalcheck::pipeline
