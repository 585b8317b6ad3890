// Follows the NVTX ranges that a program pushes and pops, in any domain. NVTX finds this library through
// NVTX_INJECTION64_PATH, and calls InitializeInjectionNvtx2 and InitializeInjectionNvtxExtension.
#pragma once

#include <string_view>

namespace coalcheck::inject {

// The ranges open on this thread, outermost first: "step/forward". Empty outside any.
std::string_view current_range();

}  // namespace coalcheck::inject
