#pragma once

#include "source/source_files.h"
#include "types/measured.h"

namespace coalcheck::capture {

// Machine code keeps no names of shared arrays. So a traced access gets that of the one __shared__ array that
// its line indexes, and the array is taken to start at the lowest address that was sampled in it.
void name_shared_arrays(MeasuredLaunch& launch, const SourceFiles& files);

}  // namespace coalcheck::capture
