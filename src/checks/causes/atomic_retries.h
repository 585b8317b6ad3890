// Atomics that are loops of compare-and-swap, in which lanes that meet at a word must try again.
#pragma once

#include "checks/check.h"
#include "timing/atomic_use.h"

namespace coalcheck::checks {

struct AtomicRetries {
  timing::Retries loop = timing::Retries::none;
  bool in_shared = false;
  double rivals = 1;  // Lanes that are after one word at a time.
};

void check_atomic_retries(Launch& launch);

}  // namespace coalcheck::checks
