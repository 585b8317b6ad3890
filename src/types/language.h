#pragma once

namespace coalcheck {

// What the user wrote a kernel or a call in. It decides which remedies are possible, and how they are worded.
enum class Language { cuda, triton, numba, warp, pytorch };

}  // namespace coalcheck
