// Finds numbers that a launch passes where its kernel expects a pointer. PTX seldom declares which parameters
// are pointers, and a launch line that is one argument off could otherwise run, and pass a gate.
#pragma once

#include <optional>

#include "launch/launch.h"

namespace coalcheck::launch {

// The index of a parameter that holds a nonzero number which some instruction uses as an address, with no
// buffer or null pointer added to it. That instruction needn't run in this launch.
std::optional<size_t> number_used_as_pointer(const Launch& launch);

}  // namespace coalcheck::launch
