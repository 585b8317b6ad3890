// The counted launches of one kernel at one shape, and their estimates.
//
// An estimate takes far longer than a small launch, and must be made while the launch's memory is still
// there. So a launch that repeats an earlier one exactly takes that one's. The others are sorted into kinds
// by their instructions, their traffic and the memory that they cover. Within a kind, only those with the few
// lowest fingerprints are estimated. Which those are doesn't depend on the order of the launches, and n
// launches that all differ take a number of estimates that grows as log n.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "simulate/simulate.h"
#include "trials/shared_layouts.h"
#include "types/result.h"

namespace coalcheck::pipeline {

class CountedLaunches {
 public:
  struct Added {
    double ns = 0;  // Estimated, for this launch or for another of its kind.
    bool was_estimated = false;
  };
  // `judge` gives the launch's result, with its estimate. It is called only if that is needed.
  Added add(const simulate::Outcome& outcome, const std::function<Result()>& judge);

  // Appends a result for each set of like launches, and the allocations that they used.
  void report(std::vector<Result>& results, std::vector<trials::Allocations>& allocations) const;

 private:
  struct Sum {
    uint64_t launches = 0;
    std::vector<Traffic> traffic;  // By measured access.

    void add(const Sum& more);
  };
  struct Example {
    Result result;  // Of a single launch.
    Sum sum;        // Of that and its repeats.
  };
  struct Kind {
    std::map<uint64_t, Example> examples;  // By fingerprint.
    Sum others;                            // The launches that repeat no example.
    trials::Allocations allocations;
  };

  static Result scaled(Result result, const Sum& sum);

  std::map<uint64_t, Kind> kinds_;  // By the hash of what their launches have in common.
};

}  // namespace coalcheck::pipeline
