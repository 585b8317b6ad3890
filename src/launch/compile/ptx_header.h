// The .version and .target directives that PTX starts with.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "launch/compile/flags.h"

namespace coalcheck::launch {

using IsaVersion = std::array<uint32_t, 2>;  // Major and minor.

// Of a text such as "9.0".
std::optional<IsaVersion> parse_isa_version(std::string_view text);

std::optional<IsaVersion> version_of_ptx(std::string_view ptx);
// Unset unless it is a known architecture.
std::optional<CompilerArch> target_of_ptx(std::string_view ptx);

// ptxas refuses PTX of a newer toolkit or for another GPU by its header alone, even where it knows every
// instruction. This rewrites the header so that only the code decides, for a ptxas that knows versions up to
// `newest`. Returns the architecture to give that ptxas, such as "sm_90a".
std::string fit_header(std::string& ptx, Arch arch, IsaVersion newest);

}  // namespace coalcheck::launch
