// Has the compiler evaluate a launch line. The line is wrapped in a small kernel, its launcher, which is
// compiled after the user's file. Executing the launcher on the CPU then tells the kernel, its shape and its
// arguments. kernels/launcher.cuh has the device's side.
#pragma once

#include "launch/data/pointee.h"
#include "launch/kernel/bare_names.h"
#include "launch/kernel/user_file.h"
#include "launch/syntax/launch_line.h"

namespace coalcheck::launch {

// What executing a launcher gave.
struct LauncherOutput {
  std::vector<Launch> launches;  // Without code or buffers.
  std::vector<std::byte> uses;   // The first buffer's contents: a BufferUse for each bare name.
};

// Executes a launch of a single thread on the CPU.
using RunLauncher = std::function<LauncherOutput(const Launch&)>;

class Launcher {
 public:
  // `number` is unique among the file's launchers. Compiler errors in the line are reported at
  // `--launch(line_number)`.
  Launcher(const LaunchLine& line, size_t number, size_t line_number = 1);

  // What comes once, after the user's file and before the launchers.
  static std::string prelude();
  // The bare names that stand where a buffer could.
  const std::vector<std::string>& candidates() const { return candidates_; }
  std::string source(const BareNames& names) const;

  // The launch that the line describes, and each buffer's element type. The buffers have only names so far.
  std::pair<Launch, std::vector<Pointee>> evaluate(const std::shared_ptr<const Code>& code,
                                                   const RunLauncher& run) const;

 private:
  std::string symbol_;
  std::vector<std::string> candidates_;
  size_t line_number_;
  std::string statement_;
};

// Compiles the file followed by `more` and the launchers, repeating until BareNames has classified every
// name.
NvccOutput compile_launchers(const UserFile& file, const Macros& macros,
                             const std::vector<Launcher>& launchers, const Target& target,
                             const std::string& more = "");

// `ptx` without the launchers and what only they need.
std::string without_launchers(std::string ptx, const ptx::Module& module);

}  // namespace coalcheck::launch
