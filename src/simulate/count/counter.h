// The observer behind a result's rows. It counts sectors in global memory and wavefronts in shared memory.
#pragma once

#include <list>

#include "simulate/count/tally.h"
#include "simulate/observer.h"

namespace coalcheck::simulate {

class Counter final : public Observer {
 public:
  Counter(const Program& program, Arch arch);

  void block_started(const BlockEvent& block) override;
  void requested(const RequestEvent& request) override { count_(*this, request); }

  // Adds another worker's counts. The result is the same in any order.
  void merge(Counter&& other);
  // One for each region that the site touched.
  const std::list<Tally>& tallies(size_t site) const { return tallies_[site]; }
  uint64_t divergent_addresses() const;  // See Outcome.

 private:
  static void count(Counter& counter, const RequestEvent& request);
  Tally& add_tally(const RequestEvent& request);
  Tally& tally_of(const RequestEvent& request);

  decltype(&count) count_;  // `count`, or its AVX2 copy.
  Arch arch_;
  BlockEvent block_;
  uint64_t divergent_addresses_ = 0;
  std::vector<std::list<Tally>> tallies_;  // By site. Lists, as Route::repeats points into the elements.
  std::vector<Tally*> counted_;            // All of those.
  // By site, for requests to constant memory that may repeat. Each distinct address counts as a wavefront.
  std::map<uint32_t, Tally> constant_tallies_;
};

}  // namespace coalcheck::simulate
