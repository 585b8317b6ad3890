// Callbacks from a running kernel to the program that launched it. Workers may call them concurrently.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.h"

namespace coalcheck::simulate {

// An assert() in device code failed. The message is the one that a GPU's driver prints.
class FailedAssertion : public BadInput {
 public:
  using BadInput::BadInput;
};

// The base class ignores every callback, which suits blocks that are replayed for a time estimate.
class Host {
 public:
  virtual ~Host() = default;

  virtual void print(std::string_view /*text*/) {}
  // A load fell just outside an allocation or shared memory. A GPU wouldn't fault, so the lane reads zeros
  // and goes on. `place` identifies the instruction, as an index in Program::places.
  virtual void read_outside(uint32_t /*place*/, const Error& /*fault*/) {}
  virtual void block_ended() {}
};

}  // namespace coalcheck::simulate
