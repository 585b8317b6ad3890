// The words for the model's values, as reports spell them and as people type them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/parameter.h"
#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck {

std::string to_string(Arch arch);                    // "sm_90"
std::string to_string(Dim3 dim);                     // "(32, 8, 1)"
std::string to_string(const ParameterValue& value);  // "4", "true", "char"
std::string to_string(const SourceLine& source);     // "copy.cu:9", "an unknown line"

// What to type to give these buffers their data: "--data index=FILE".
std::string data_flags(const std::vector<std::string>& buffers);

// "sm_90" or "sm_90a". Throws BadInput for a generation that never existed.
Arch parse_arch(std::string_view text);

}  // namespace coalcheck
