// A GPU counts machine instructions, and the CPU sees the addresses of PTX instructions. ptxas unrolls,
// splits and merges those, so they are paired by likeness.
#pragma once

#include "types/measured.h"

namespace coalcheck::capture {

// `computed` with the accesses of `measured`, neither yet judged. Every count is the measured one. A measured
// access takes from its PTX partner only what the GPU can't see, such as its buffer and samples. Lines on
// which the two disagree get a note.
MeasuredLaunch join(MeasuredLaunch measured, MeasuredLaunch computed);

}  // namespace coalcheck::capture
