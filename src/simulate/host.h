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

// Faults for which a GPU has an error of its own. Any other counts as an illegal address.
class Trap : public Error {
 public:
  explicit Trap(const Error& error) : Error(error) {}
};
class MisalignedAddress : public Error {
 public:
  explicit MisalignedAddress(const Error& error) : Error(error) {}
};

// The base class ignores every callback, which suits blocks that are replayed for a time estimate.
class Host {
 public:
  virtual ~Host() = default;

  virtual void print(std::string_view /*text*/) {}
  // A load fell just outside an allocation or shared memory. A GPU wouldn't fault, so the lane reads zeros
  // there and goes on. `place` identifies the instruction, as an index in Program::places.
  virtual void read_outside(uint32_t /*place*/, const Error& /*fault*/) {}
  virtual void block_ended() {}
  // All running blocks have polled memory for long, and `waiting` says where. The host may now use the
  // device, and run other launches on it, but must release nothing. Returns whether anything could still end
  // the wait.
  virtual bool give_way(const Error& /*waiting*/) { return false; }
};

}  // namespace coalcheck::simulate
