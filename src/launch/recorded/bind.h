// Turns a snapshot into a launch of a kernel that may have been edited and compiled again since.
#pragma once

#include "launch/data/pointee.h"
#include "launch/launch.h"
#include "ptx/module.h"
#include "snapshot/snapshot.h"

namespace coalcheck::launch {

// Whether the module has a kernel of the snapshot's name, whatever its parameters.
bool has_namesake(const ptx::Module& module, const snapshot::Snapshot& snapshot);

// Code that makes the compiler emit the kernel, which it otherwise doesn't for a template that nothing uses.
// `number` is unique in the file. An overloaded name needs `with_parameters`.
std::string instantiation(const snapshot::Snapshot& snapshot, size_t number, bool with_parameters);

// The launch, and each buffer's element type. Buffers that the snapshot knows only as allocations are named
// after the kernel's parameters. Throws BadInput, which calls the snapshot `name`, if the code lacks the
// kernel, or the types of its parameters have changed in more than their qualifiers.
std::pair<Launch, std::vector<Pointee>> bind_snapshot(const std::shared_ptr<const Code>& code,
                                                      const snapshot::Snapshot& snapshot,
                                                      const std::string& name);

}  // namespace coalcheck::launch
