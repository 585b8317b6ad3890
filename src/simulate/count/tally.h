// The counts and sample requests of one memory instruction on one buffer.
//
// Each worker keeps its own. Samples are chosen by a block's place in the order of execution, never by which
// worker ran it, so that merging gives the same result for any number of workers.
#pragma once

#include <map>
#include <vector>

#include "simulate/count/request_costs.h"
#include "simulate/machine/taint.h"
#include "simulate/repeats.h"
#include "types/traffic.h"

namespace coalcheck::simulate {

struct Observation {
  uint64_t ordinal;  // The block's place in the order of execution.
  Dim3 block;
  uint32_t warp;
  LaneMask active;
  const Lanes<uint64_t>& addresses;
  uint32_t phase;  // Where lane 0 would lie within the alignment that matters, in words: 0 to 31.
};

class Tally {
 public:
  explicit Tally(uint32_t region_index) : region(region_index) {}

  void add(const Traffic& request, const Observation& seen) {
    heard_ += request;
    if (seen.ordinal != ordinal_) start_block(seen);
    const uint32_t visit = repeats_.visits[seen.warp]++;
    const uint64_t excess = request.excess_bytes() + request.excess_wavefronts();
    if (visit < repeats_.visits_to_announce || excess > worst_excess_ || (phases_ >> seen.phase & 1) == 0) {
      keep(seen, visit, excess);
    }
  }
  // For the request that was just added, under rules by which a move of whole sectors changes nothing.
  Repeats& repeats_of(const Traffic& request, uint64_t layout, uint64_t start);
  void add_unsampled(const Traffic& more) { heard_ += more; }
  void merge(Tally&& other);
  Traffic traffic() const;
  // As MeasuredAccess::samples wants them.
  std::vector<Request> samples() const;

  uint32_t region;
  uint64_t empty_requests = 0;  // Besides those in the traffic.
  uint64_t split_bytes = 0;     // The excess of copies whose global addresses alone would have none.
  Sources address_sources = 0;
  RequestCosts costs;

 private:
  static constexpr uint32_t kProbedVisits = 3;
  struct Sample {
    uint64_t ordinal = 0;
    Request request;
  };

  void start_block(const Observation& seen);
  void keep(const Observation& seen, uint32_t visit, uint64_t excess);

  uint64_t ordinal_ = ~uint64_t{0};
  Traffic heard_;
  Repeats repeats_;  // Its visits are those of the current block.
  uint32_t phases_ = 0;
  uint64_t worst_excess_ = 0;
  Sample worst_;
  std::map<uint32_t, Sample> by_phase_;
  std::map<uint64_t, std::vector<Request>> probes_;  // The first visits of a few blocks, by ordinal.
};

}  // namespace coalcheck::simulate
