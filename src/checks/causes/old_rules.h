// The stricter rules of the oldest generations, which give the causes word_size, broadcast and lane_order.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct OldRules {};

bool breaks_old_rules(const Judged& judged);
void check_old_rules(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
