// A thread's private data lives in local memory: an array with a run-time index, a copy of a parameter, or
// spilled registers.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct PrivateArray {
  uint32_t bytes = 0;         // Of each thread. Zero if unknown.
  bool may_be_table = false;  // All lanes store to the same elements, as when they fill a table of constants.
};

struct Spills {
  uint32_t registers = 0;
  uint32_t bytes = 0;  // Of each thread.
};

struct ParameterCopy {
  uint64_t bytes = 0;
};

void check_local_memory(Launch& launch);

}  // namespace coalcheck::checks
