// The sentences of a row, which say what its lanes do.
#pragma once

#include "checks/diagnosis.h"

namespace coalcheck::report {

void say_row(const checks::Observations::Row& seen, Arch arch, Access& row);

}  // namespace coalcheck::report
