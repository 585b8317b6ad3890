// Contention between atomics.
//
// In global memory they queue in L2. Lanes at one word go there one after another, though one update can
// cover several words of a sector. A sector takes one update at a time, and neighbouring sectors share the
// slice of L2 that updates them.
//
// In a loop of compare-and-swap, only one of the lanes that are after a word succeeds in each pass. So n of
// them make n (n + 1) / 2 attempts.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"
#include "types/rules.h"

namespace coalcheck::timing {

// Updates this close together go to one slice of L2.
inline constexpr uint64_t kSliceBytes = 512;

// The atomics on one array. Times are for the whole launch.
struct Contention {
  double queued_ns = 0;    // In global memory: at the most contended sector or slice, and for retries.
  double shared_ns = 0;    // In shared memory, summed over all SMs.
  double retrying_ns = 0;  // Summed over all warps: their waits in passes that the CPU didn't execute.
  double rivals = 1;       // The lanes that are after one word at a time.
  // Its loop gives up if another thread's value makes the update needless, so that timing decides the
  // retries.
  bool is_racing = false;
};

// By array.
std::vector<Contention> contention_of(const Recording& recording, const GpuModel& gpu);

// Calls `visit` with each group of an atomic's lanes that L2 can take together.
void for_each_turn(Lanes<uint64_t> addresses, LaneMask waiting, auto visit) {
  for (uint64_t& at : addresses) at -= at % kBankBytes;
  while (waiting != 0) {
    const LaneMask served = first_at_each_address(addresses, waiting);
    visit(served);
    waiting &= ~served;
  }
}

}  // namespace coalcheck::timing
