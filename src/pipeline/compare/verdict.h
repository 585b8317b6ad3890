// The steps that comparing two kernels and comparing two programs share.
#pragma once

#include <array>

#include "checks/source_facts.h"
#include "compare/watch.h"
#include "gpu/driver/device.h"
#include "launch/element_types.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// Index 0 is the old version, and 1 the new.
template <class T>
using Both = std::array<T, 2>;
inline constexpr Both<const char*> kVersionLabels = {"old", "new"};

// Compares the outputs at each position, and sets the comparison's outputs, elements and differences. Returns
// for each version the addresses of the first differing elements, to be followed in another run.
Both<std::vector<uint64_t>> compare_outputs(const Both<compare::Observed>& versions,
                                            compare::Tolerance tolerance, bool sample,
                                            Comparison& comparison);

// Whether two runs of one version gave the same outputs.
bool repeats(const Both<compare::Observed>& runs, compare::Tolerance tolerance);

// On a GPU, atomics and races between blocks can change a result from run to run. So a difference counts only
// if, in a few more runs, the old version always gives `old_outputs` again and the new one never does.
using RunVersion = std::function<compare::Observed(size_t version)>;
bool always_differ(compare::Observed old_outputs, const RunVersion& run, compare::Tolerance tolerance);

// Keeps the first obstacle.
void obstruct(Comparison& comparison, Obstacle obstacle, const std::string& detail = "");

// Adds both versions' hazards to the report's comparison, and sets its answer.
void decide(const Both<compare::Observed>& versions, Report& report);

// From the results that are labelled "old" and "new". Does nothing if one lacks an estimate.
void estimate_gain(Report& report);
// Times the versions in turns on the report's device. Does nothing if a time is zero.
void measure_gain(const std::function<VersionTime(size_t version)>& time, Report& report);

// Call before any work is given to the GPU.
void warn_if_busy(const gpu::Gpu& gpu, Report& report);

// The type of the elements of a kernel's buffer, if the source declares a number or a vector.
std::optional<launch::ElementType> element_type_of(const checks::SourceFacts& facts,
                                                   const std::string& buffer);
compare::Watch::DeclaredType declared_types(checks::SourceFacts facts);

}  // namespace coalcheck::pipeline
