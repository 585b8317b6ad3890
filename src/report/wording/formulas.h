// An index as a programmer would write it, and the small phrases that findings and remedies share.
#pragma once

#include <string>

#include "checks/situation.h"

namespace coalcheck::report {

// "Thread t reads in[48·t + j], j = 0…47." Empty where the samples show no whole formula.
std::string describe_index(const Situation& situation);

// "'in'", "'in' and 'out'", or "the buffer" if it has no name.
std::string buffers_of(const Situation& situation);

// The size in which the source counts the buffer's elements: that of its declared type, or else of the
// access.
int64_t element_bytes(const Situation& situation);

// The type to write in code for such an element.
std::string element_type(const Situation& situation);

// The name to write in code for the buffer.
std::string identifier(const std::string& name);
std::string identifier(const Situation& situation);

// "threadIdx.y", "blockIdx.x"
const char* axis_name(Axis axis);

}  // namespace coalcheck::report
