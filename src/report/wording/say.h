// Writes the sentences of a result's rows, findings and remedies. It is the last step before a result is
// shown or saved: nothing later edits a sentence, and nothing earlier needs one.
#pragma once

#include "types/result.h"

namespace coalcheck::report {

// Does nothing to a result that has its sentences, such as a saved one.
void say(Result& result);

}  // namespace coalcheck::report
