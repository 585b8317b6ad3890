#include "capture/program/compile_program.h"

#include <algorithm>

#include "launch/compile/nvcc.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::capture {

std::vector<std::string> compile_program(const std::vector<std::string>& words, Arch arch,
                                         const std::filesystem::path& folder) {
  const std::filesystem::path source = words.front();
  if (!std::filesystem::is_regular_file(source)) throw BadInput("there is no file '{}'", source.string());
  const auto dashes = std::ranges::find(words, "--");
  const launch::NvccFlags flags({words.begin(), dashes});
  const std::filesystem::path executable = folder / source.stem();
  // NVIDIA's wheels have the runtime only under its versioned name, which nvcc doesn't look for.
  const std::filesystem::path runtime = require_in_toolkit(versioned_library("libcudart"));
  std::filesystem::create_symlink(runtime, folder / "libcudart.so");
  std::vector<std::string> command = launch::nvcc_command(flags, {.arch = arch});
  command.insert(command.end(), {"--extended-lambda", "-cudart=shared", "-L", folder, "-Xlinker",
                                 "-rpath=" + runtime.parent_path().string(), "-o", executable});
  const ToolRun run = run_tool(command);
  if (!run.succeeded) {
    throw BadInput(
        "'{}' doesn't compile:\n{}{}", source.string(), trim(run.output),
        dashes == words.end() && words.size() > 1 ? "\nThe program's own arguments go after --" : "");
  }
  std::vector<std::string> program(dashes, words.end());
  program.resize(std::max<size_t>(program.size(), 1));
  program.front() = executable;
  return program;
}

}  // namespace coalcheck::capture
