// Each thread takes fields of its own struct, so one instruction uses a small part of each sector.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct StructField {};

void check_struct_field(Stretches& use, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
