// Answers the diagnosis's questions about a kernel's source, from its launch and its files.
#pragma once

#include "checks/source_facts.h"
#include "launch/launch.h"
#include "source/source_files.h"

namespace coalcheck::pipeline {

// A pointer's type comes from the kernel's mangled name, so it is exact. An array in shared memory leaves no
// type in PTX, so its declaration is looked up in the text, and is left unknown unless it is a plain one.
// Both arguments must outlive the result.
checks::SourceFacts source_facts(const launch::Launch& launch, const SourceFiles& files);

}  // namespace coalcheck::pipeline
