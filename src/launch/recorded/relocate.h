// Puts a recorded launch's buffers in their new places, on the CPU or on a GPU.
#pragma once

#include "launch/launch.h"
#include "ptx/module.h"

namespace coalcheck::launch {

// The variable of `module` that the buffer stands for. Null for an ordinary buffer.
const ptx::Variable* variable_of(const Buffer& buffer, const ptx::Module& module);

// Each buffer's contents, in which every recorded address has become that of the same byte in the buffers at
// `addresses`.
std::vector<Contents> relocated_contents(const std::vector<Buffer>& buffers, std::vector<uint64_t> addresses);

}  // namespace coalcheck::launch
