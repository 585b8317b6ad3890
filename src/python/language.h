// Makes a launch's findings speak its kernel's language. That takes two steps, as the remedies for its lanes
// must be chosen before they are tried, and the costs that sectors don't show are found only then.
#pragma once

#include "checks/source_facts.h"
#include "types/python_kernel.h"
#include "types/result.h"

namespace coalcheck::python {

// Both arguments must outlive the facts.
checks::SourceFacts source_facts(const Kernel& kernel, const SourceFiles& files);

// For a result that was judged with those facts, and then estimated.
void finish_translation(const Kernel& kernel, Result& result);

}  // namespace coalcheck::python
