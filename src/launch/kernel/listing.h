// Lists a file's kernels, each with a launch line that was compiled and run, or the reason why it has none.
#pragma once

#include "launch/kernel/launcher.h"
#include "launch/kernel/listed_kernel.h"
#include "launch/kernel/user_file.h"

namespace coalcheck::launch {

// Executes a launch on the CPU. Throws Error if it faults, or if it makes no access that could be judged.
using TryLaunch = std::function<void(const Launch&)>;

// Templates are listed whether or not the file instantiates them. Throws BadInput if the file doesn't
// compile.
std::vector<ListedKernel> list_kernels(const UserFile& file, const Target& target, const RunLauncher& run,
                                       const TryLaunch& try_launch);

}  // namespace coalcheck::launch
