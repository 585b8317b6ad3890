// Which line an access belongs to, when calls were inlined around it.
#pragma once

#include <vector>

#include "types/measured.h"

namespace coalcheck::checks {

// For each access of the launch, the frame of its stack at which its author would look for it. An accessor,
// such as a view's operator() or a vector type's +=, belongs to the line that calls it. A function that does
// a kernel's work keeps its own lines. Libraries' files are passed over, wherever they are in the stack.
std::vector<SourceLine> places_of(const MeasuredLaunch& launch);

}  // namespace coalcheck::checks
