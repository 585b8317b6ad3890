// Which executable or shared library a program's device code came from. Each process leaves that beside its
// journal or report, so that coalcheck can tell a source file that has changed since it was compiled.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace coalcheck::inject {

struct BinaryCode {
  std::string binary;
  // On a GPU: a saved cubin that this binary loaded. The binary may have compiled it at run time.
  std::string cubin;
  // On the CPU: the files that the binary's PTX names.
  std::vector<std::string> sources;
};

// `code.binary` is named as the dynamic linker has it, so it is empty for the program itself.
void save_binary_code(const BinaryCode& code, const std::filesystem::path& folder);

// All that was saved there, with the binaries' absolute paths.
std::vector<BinaryCode> read_binary_code(const std::filesystem::path& folder);

}  // namespace coalcheck::inject
