#pragma once

#include <string>
#include <vector>

namespace coalcheck {

// Empty if it is unset.
std::string environment_variable(const char* name);

// From now on, `environment_variable` and tools get today's environment, whatever the program does to its
// own.
void keep_environment();

// On the calling thread, so that others receive them. Those of faults stay open.
void block_signals();

// Pointers into `texts` and then a null one, as exec takes them.
std::vector<char*> c_strings(const std::vector<std::string>& texts);

struct ToolRun {
  bool succeeded = false;
  std::string output;  // Standard output and standard error, as they were written.
};

// Runs a tool to its end, without a shell and with no input. An interrupt stops it, and throws
// Interrupted. Throws CannotMeasure if it doesn't start, or fails while the temporary folder is full.
ToolRun run_tool(const std::vector<std::string>& arguments);

}  // namespace coalcheck
