// Lanes take different words of the same banks of shared memory, which serves them one after another.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct BankConflict {
  bool filled_past_l1 = false;  // A cp.async.cg fills the array, which restricts its padding.
};

bool has_bank_conflict(const Judged& judged);
void check_bank_conflict(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
