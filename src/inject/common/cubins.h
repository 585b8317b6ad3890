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

// While a module is being loaded: saves its cubin for coalcheck to find source lines in, and who loads it.
// One without line information, as most of a library's are, gives an empty result.
SavedCubin save_cubin(std::string_view image, const std::filesystem::path& folder);

}  // namespace coalcheck::inject
