// Atomics that update the same address, and so are serialized.
#pragma once

#include "checks/check.h"
#include "timing/atomic_use.h"

namespace coalcheck::checks {

struct SameWord {};  // In shared memory, among the lanes of a request.

bool updates_one_word(const Judged& judged);
void check_same_word(const Group& group, Diagnosis& diagnosis);

// In global memory.
struct SameAddress {
  double lanes = 0;  // At each address of an average request. About one where only different warps meet.
  timing::AtomicUse use = timing::AtomicUse::sum;
};

void check_same_address(Launch& launch);

}  // namespace coalcheck::checks
