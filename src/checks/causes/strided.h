// Each thread takes one element, and no access of the thread uses those between, as in a column of a matrix.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct Strided {};

void check_strided(const Stretches& use, const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
