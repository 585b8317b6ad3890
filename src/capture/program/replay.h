// Executes a sample of a snapshot's blocks on the CPU, with the program's own PTX.
#pragma once

#include "capture/program/program_code.h"

namespace coalcheck::capture {

struct Replay {
  // Where an allocator has put several arguments' arrays in one allocation, each is a piece of its own here,
  // unless the kernel reaches from one into another. Memory that the kernel has no way to reach is gone.
  snapshot::Snapshot snapshot;
  std::filesystem::path file;
  // The rest are unset if the kernel has no PTX, or the CPU couldn't execute the launch.
  const KernelCode* kernel = nullptr;
  launch::Launch launch;
  MeasuredLaunch counts;
};

// A kernel's launch, by the traffic of all its accesses.
struct Likeness {
  std::string symbol;
  Dim3 grid;
  Dim3 block;
  Traffic traffic;
};

// The traffic of some measured or judged accesses, for one of the launches that were counted.
template <class Accesses>
Traffic traffic_of_launch(const Accesses& accesses, const Coverage& coverage) {
  Traffic total;
  for (const auto& access : accesses) total += access.traffic;
  return total.times(1 / coverage.launches());
}

// For a sample that takes a fraction of a second, which is enough to find each access. A block of more steps
// would take the CPU too long.
inline simulate::Options quick_sample(Arch arch) {
  return {.arch = arch, .max_steps = 4'000'000, .work_budget = 4'000'000};
}

// Whether data that a snapshot left out reached an address or a branch.
bool lacks_data(const MeasuredLaunch& counts);

// The factor by which two launches differ in global memory's traffic, from 1 up.
double unlikeness(const Traffic& one, const Traffic& other);

// Of the snapshots that a run left of that kernel and shape, the one whose traffic is closest. Those in
// `taken` are passed over. Unset if there is none.
std::optional<Replay> replay_like(const Likeness& wanted, ProgramCode& code, const simulate::Options& options,
                                  const std::set<std::filesystem::path>& taken = {});

}  // namespace coalcheck::capture
