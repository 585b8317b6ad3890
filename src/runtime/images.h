// Finds the PTX in what a program hands to the driver: PTX itself, a fatbin, or a cubin that NVRTC has just
// made. The lock must be held.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::runtime {

// A text for each part that is to be linked. Throws a Failure if it is no image, and CannotMeasure if it has
// only machine code.
std::vector<std::string> ptx_in(const void* image);

// An image for `ptx_in`. That of one text is the text itself, which a real driver takes too.
std::string image_of(const std::vector<std::string>& ptx);

void remember_ptx(std::string_view cubin, std::string ptx);

}  // namespace coalcheck::runtime
