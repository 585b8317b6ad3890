// Finds the PTX of a program's kernels, in the executables and libraries that they came from.
#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "simulate/simulate.h"
#include "snapshot/folder.h"

namespace coalcheck::capture {

struct KernelCode {
  std::shared_ptr<const launch::Code> code;
  std::shared_ptr<const simulate::Program> program;
  std::shared_ptr<const std::string> text;
};

class ProgramCode {
 public:
  // Creates `folder`, so it must come before the program starts.
  explicit ProgramCode(const std::filesystem::path& run_folder) : folder(run_folder) {
    std::filesystem::create_directory(folder.path);
  }

  // Starts a thread that answers the questions of the program's processes, for as long as the result lives.
  std::jthread answer_questions();

  // Null if no process has asked about the kernel, it has no PTX, or the CPU can't execute that. Any thread
  // may call.
  const KernelCode* find(const std::string& symbol);

  const snapshot::Folder folder;

 private:
  KernelCode load(const snapshot::Question& question);

  std::mutex mutex_;
  std::map<std::string, std::vector<KernelCode>> modules_;  // By binary. Each is parsed when first needed.
  std::map<std::string, KernelCode> kernels_;
};

}  // namespace coalcheck::capture
