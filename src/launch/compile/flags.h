// The flags that a user gives nvcc, as far as coalcheck has to understand them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launch/workload.h"

namespace coalcheck::launch {

// One flag, whichever of nvcc's spellings it came in: `-Idir`, `-I dir` and `--include-path=dir` are all
// {"-I", "dir"}. A word that isn't known to take a value is a name alone.
struct Flag {
  std::string name;
  std::optional<std::string> value;

  bool operator==(const Flag&) const = default;
};

// An architecture as a compiler takes it. A suffix, as in sm_90a, adds instructions and macros.
struct CompilerArch {
  Arch arch;
  std::string suffix;
};

// Throws BadInput as parse_arch does.
CompilerArch parse_compiler_arch(std::string_view text);

class NvccFlags {
 public:
  // Relative paths, also those in an --options-file, are taken to start from `folder`. Throws BadInput.
  explicit NvccFlags(const std::vector<std::string>& words = {}, const std::string& folder = "");

  // Appends `more`, which takes precedence: its architectures and macro definitions replace existing ones.
  void append(const NvccFlags& more);
  void drop_definition(const std::string& macro);

  bool has(std::string_view name) const;
  std::vector<std::string> values_of(std::string_view name) const;
  // For nvcc's command line. -arch, -code and -gencode are left out, as PTX is for just one architecture.
  std::vector<std::string> words() const;
  // The flags that nvcc would pass to ptxas, including those from the environment and from options files.
  std::vector<std::string> words_for_ptxas() const;

  // Of the architectures that -arch and -gencode name, the one whose code a GPU of `gpu` would run: the
  // newest that isn't newer than it, or else the oldest. Unset if they name none.
  std::optional<CompilerArch> arch_for(Arch gpu) const;

  bool operator==(const NvccFlags&) const = default;

  std::vector<Flag> flags;
};

// Whether `word` is a flag of nvcc's whose value is the next word, as in `-Xcompiler -Wall`.
bool takes_next_word(std::string_view word);

// The words of a command line, as a POSIX shell splits it. Nothing is expanded.
std::vector<std::string> shell_words(std::string_view command);

}  // namespace coalcheck::launch
