#pragma once

#include "support/error.h"

namespace coalcheck::simulate {

// A launch ran into the CPU's limit on steps or memory. The kernel itself may be right.
class OverLimit : public Error {
 public:
  explicit OverLimit(const Error& error) : Error(error) {}
};

}  // namespace coalcheck::simulate
