// Each thread takes several neighbouring elements of a plain array, so the lanes are a whole chunk apart.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct ChunkPerThread {};

void check_chunk_per_thread(Stretches& use, const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
