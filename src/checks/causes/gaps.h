// Lanes that leave regular gaps between their addresses. The cause depends on who uses the bytes in the gaps,
// so this check measures that, and hands over to struct_field, chunk_per_thread, strided or runs.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

bool leaves_gaps(const Judged& judged);
void check_gaps(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
