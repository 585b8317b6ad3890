// The counts and sample requests of one memory instruction on one buffer.
//
// Each worker keeps its own. Samples are chosen by a block's place in the order of execution, never by which
// worker ran it, so that merging gives the same result for any number of workers.
#pragma once

#include <map>
#include <vector>

#include "simulate/count/request_costs.h"
#include "simulate/machine/taint.h"
#include "simulate/observer.h"
#include "types/traffic.h"

namespace coalcheck::simulate {

struct Observation {
  uint64_t ordinal;  // The block's place in the order of execution.
  Dim3 block;
  uint32_t warp;
  LaneMask active;
  const Lanes<uint64_t>& addresses;
  uint32_t phase;  // Lane 0's offset from an aligned boundary (usually a sector), in access widths: 0 to 31.
};

class Tally {
 public:
  explicit Tally(uint32_t region_index) : region(region_index) {}

  void start_block(Dim3 block, uint32_t warps);
  void add(const Traffic& request, const Observation& seen) {
    heard_ += request;
    const uint32_t visit = repeats_.visits[seen.warp]++;
    const uint64_t excess = request.excess_bytes() + request.excess_wavefronts();
    if (visit < repeats_.visits_to_announce || excess > worst_excess_ || (phases_ >> seen.phase & 1) == 0) {
      keep(seen, visit, excess);
    }
  }
  // Stores the cost of the request just added, for the interpreter to reuse. Valid only from sm_60 on.
  Repeats& repeats_of(const Traffic& cost, const RequestEvent& request);
  void add_unsampled(const Traffic& more) { heard_ += more; }
  void merge(Tally&& other);
  Traffic traffic() const;
  // In the order that MeasuredAccess::samples describes.
  std::vector<Request> samples() const;

  uint32_t region;
  uint64_t empty_requests = 0;  // Requests with no active lane, which `traffic` leaves out.
  uint64_t split_bytes = 0;     // The excess of copies that are coalesced, but bypass L1 and refetch sectors.
  Sources address_sources = 0;
  RequestCosts costs;

 private:
  static constexpr uint32_t kProbedVisits = 3;
  struct Sample {
    uint64_t ordinal = 0;
    Request request;
  };

  Traffic repeated() const;
  void keep(const Observation& seen, uint32_t visit, uint64_t excess);

  Traffic heard_;
  Repeats repeats_;            // Its `visits` count only the current block's requests.
  uint32_t known_starts_ = 0;  // A bit for each of its `counts` that is in use,
  std::array<std::array<uint8_t, 2>, kSectorBytes> repeat_costs_{};  // and that one's cost and ideal cost.
  uint64_t last_layout_ = 0;
  uint32_t phases_ = 0;
  uint64_t worst_excess_ = 0;
  Sample worst_;
  std::map<uint32_t, Sample> by_phase_;
  std::map<uint64_t, std::vector<Request>> probes_;  // By block ordinal: a few blocks' first requests.
};

}  // namespace coalcheck::simulate
