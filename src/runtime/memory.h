// The program's allocations, and how the host reaches their bytes.
#pragma once

#include "runtime/runtime.h"

namespace coalcheck::runtime {

// Only managed and pinned allocations return real host addresses. For Kind::registered, `registered` is the
// program's own memory. Returns null if `size_bytes` is zero.
void* allocate(Runtime& runtime, Runtime::Allocation::Kind kind, size_t size_bytes, unsigned flags = 0,
               void* registered = nullptr);
void release(Runtime& runtime, const void* pointer);

// Has no buffer unless the pointer is inside an allocation or a variable.
simulate::Device::Location locate(Runtime& runtime, const void* pointer);

// The host address of `size_bytes` at a host or device pointer. Throws a Failure if they overrun an
// allocation, or if `on_device` is set and they aren't on the device.
std::byte* bytes_at(Runtime& runtime, const void* pointer, size_t size_bytes, bool on_device);

// The address of the variable that the host's `symbol` stands for.
std::byte* symbol_address(Runtime& runtime, const void* symbol);

}  // namespace coalcheck::runtime
