// The rows that one change might mend, and the ways to look at them together. Each file that declares a
// function here knows one family of causes.
#pragma once

#include <span>
#include <vector>

#include "checks/rows/rows.h"
#include "checks/situation.h"

namespace coalcheck::checks {

// Wasteful rows of one buffer whose lanes lie alike. It is never empty.
struct Group {
  std::vector<uint32_t> rows;             // Worst first.
  std::vector<const Judged*> members;     // The measured accesses of those rows, worst first.
  std::vector<const Subject*> on_buffer;  // Every access to the buffer whose address is known, fine ones too.

  const Judged& worst() const { return *members.front(); }
  const Subject& subject() const { return *worst().subject; }
};

// What was concluded about a group.
struct Diagnosis {
  Cause cause = Cause::unknown;
  Situation situation;

  void propose(Change change, std::vector<Edit> edits) {
    situation.proposals.push_back({change, std::move(edits)});
  }
};

// Where lanes leave gaps by a rule: each group of `lanes` neighbours starts `step_bytes` after the one
// before.
struct Stretch {
  int64_t step_bytes = 0;  // Zero for lanes of any other kind.
  int64_t lanes = 1;

  auto operator<=>(const Stretch&) const = default;
};
Stretch stretch_of(const Judged& judged);

// Sets the situation's index and offsets from those of `accesses` that are like the group's worst.
void set_index(const Group& group, std::span<const Subject* const> accesses, Situation& situation);

// Each gets a diagnosis that has the worst row's cause and the plain facts of the group, and completes it.

// Lanes take neighbouring elements, and their runs start or end badly.
void diagnose_placement(const Group& group, Diagnosis& diagnosis);
// Lanes leave gaps, by some rule.
void diagnose_gaps(const Group& group, std::span<const Judged> kernel, Diagnosis& diagnosis);
// Lanes follow no rule.
void diagnose_scattered(const Group& group, Diagnosis& diagnosis);
// Lanes queue at the banks of shared memory.
void diagnose_tile(const Group& group, Diagnosis& diagnosis);
void diagnose_wide_broadcast(const Group& group, Diagnosis& diagnosis);

// Whether a wide load from shared memory would take fewer wavefronts if lanes that share a word were
// neighbours.
bool gains_from_pairing(const Subject& subject);

// What exchanging threadIdx.x with another axis would do to a kernel.
struct Crossing {
  Axis axis = Axis::thread_y;
  std::vector<bool> cured;  // For each measured access.
  uint64_t cured_requests = 0;
  bool transposes = false;  // It would spoil about as much as it cures.
};
// Unset unless some access walks down columns with x, and along rows with y or z.
std::optional<Crossing> find_crossing(std::span<const Judged> kernel);
void diagnose_crossed_axes(const Group& group, const Crossing& crossing, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
