// The words for what was not judged or not reached. They are the same whichever source counted.
#pragma once

#include "types/result.h"

namespace coalcheck::report {

Omission describe(const Omitted& omitted);
Omission describe(const Unreached& access);

}  // namespace coalcheck::report
