// For `coalcheck compare`: appends every copy from the GPU to the host to a file, as the host received it.
// The kernels run as they are.
#pragma once

namespace coalcheck::inject {

// Subscribes to the Sanitizer API. Throws CannotMeasure.
void keep_read_backs();

}  // namespace coalcheck::inject
