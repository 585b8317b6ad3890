#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::inject {

struct SavedCubin {
  std::string file;  // In the folder. The same for the same contents, in every process.
  std::vector<std::string> functions;
};

// Call while a module is being loaded. Saves its cubin, for looking up source lines later, and which binary
// loaded it. A cubin without line information, as most of a library's are, gives an empty result.
SavedCubin save_cubin(std::string_view image, const std::filesystem::path& folder);

}  // namespace coalcheck::inject
