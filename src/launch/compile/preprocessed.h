// Reads the output of the host compiler's preprocessor, which is the text that nvcc compiles.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::launch {

// Every file that an #include brought in, once, in the order in which they were first read.
std::vector<std::string> included_files(std::string_view preprocessed);

}  // namespace coalcheck::launch
