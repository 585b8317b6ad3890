// The sentences of a finding about a cost that sectors don't show.
#pragma once

#include "types/finding.h"
#include "types/hidden_cost.h"

namespace coalcheck::report {

// Sets the finding's evidence, and the text and code of each remedy. Its buffer and the kinds of its remedies
// must be set already.
void explain(const HiddenCost& seen, Finding& finding);

// For a block shape in which the kernel, as it is, did other work.
void add_need_for_new_indexing(Remedy& remedy);

// The sentence to add to a remedy that gains only if each thread also does this many times the work.
std::string more_work_for_each_thread(uint32_t factor);

}  // namespace coalcheck::report
