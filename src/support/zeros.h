#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace coalcheck {

// So many unused bytes follow each reservation, so that a small overrun reaches no other.
inline constexpr uint64_t kSlackBytes = 128 << 10;

// The addresses that this process may use, as `ulimit -v` sets them. The largest number if there is no limit.
uint64_t address_limit_bytes();

// Zeros at the start of a page, which take no memory until they are written. Throws CannotMeasure.
std::shared_ptr<std::byte> reserve_zeros(uint64_t size_bytes);

}  // namespace coalcheck
