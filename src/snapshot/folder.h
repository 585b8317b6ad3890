// What a program's processes and coalcheck leave for each other about snapshots, in the run's temporary
// folder.
//
// A process leaves a question for each kernel, which says where its code came from. Reading that code is left
// to coalcheck, where it can't harm the program. On a GPU, coalcheck answers with the memory that an estimate
// needs, which for most kernels is none.
#pragma once

#include <optional>
#include <set>

#include "snapshot/snapshot.h"
#include "types/traffic.h"

namespace coalcheck::snapshot {

struct Question {
  std::string symbol;
  std::string binary;  // The executable, library or PTX file that has the kernel.
  Arch arch;
};

// The memory whose contents are to be saved.
struct Wanted {
  bool has_code = true;  // If not, no snapshot is of any use for an estimate.
  bool everything = false;
  std::set<uint32_t> pointers;  // What the pointers at these offsets among the parameters point to.
  std::set<std::string> variables;

  bool any() const { return everything || !pointers.empty() || !variables.empty(); }
};

// Writing throws BadInput.
class Folder {
 public:
  explicit Folder(const std::filesystem::path& run_folder) : path(run_folder / "snapshots") {}

  void ask(const Question& question) const;
  std::optional<Question> question_on(const std::string& symbol) const;
  std::vector<Question> open_questions() const;

  void answer(const std::string& symbol, const Wanted& wanted) const;
  std::optional<Wanted> answer_on(const std::string& symbol) const;

  // A kernel's snapshots at one shape are numbered from 0. They go by its stable symbol, as results do.
  std::filesystem::path file_of(const std::string& symbol, Dim3 grid, Dim3 block, size_t number) const;
  uint64_t used_bytes() const;

  const std::filesystem::path path;  // coalcheck creates it.

 private:
  std::filesystem::path file_on(const std::string& symbol, const char* extension) const;
};

}  // namespace coalcheck::snapshot
