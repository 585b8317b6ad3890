// Runs the user's program as a shell would: with our input, output, terminal and process group.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace coalcheck::capture {

struct Child {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;  // On top of ours.
  bool stdout_to_stderr = false;
  std::function<void()> while_running = [] {};  // Called about twice a second.
  bool is_silent = false;                       // Its stdin and stdout are /dev/null.
};

struct Ending {
  std::optional<std::string> failure;  // As ProgramRun has it.
  bool interrupted = false;            // We got Ctrl-C.
};

// Waits for the program however long it takes. A signal that is sent to us alone, such as a job scheduler's
// SIGTERM, goes on to it; the terminal's have reached it already. For a process with one thread. Throws
// BadInput if the program can't be started.
Ending run_child(const Child& child);

}  // namespace coalcheck::capture
