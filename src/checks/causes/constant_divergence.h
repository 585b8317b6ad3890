// Lanes read different addresses of constant memory, which serves one address at a time.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct ConstantDivergence {
  double addresses = 0;  // Distinct ones, in an average request.
};

void check_constant_divergence(Launch& launch);

}  // namespace coalcheck::checks
