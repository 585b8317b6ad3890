#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace coalcheck {

// This many unused bytes follow each reserve_zeros allocation, so that a small overrun reaches no other.
inline constexpr uint64_t kSlackBytes = 128 << 10;

// The process's address-space limit, as `ulimit -v` sets it. The largest number if there is no limit.
uint64_t address_limit_bytes();

// Page-aligned zeros, which take no physical memory until they are written. Throws CannotMeasure.
std::shared_ptr<std::byte> reserve_zeros(uint64_t size_bytes);

// Makes such memory zeros again, and gives its physical pages back. `bytes` must start a page.
void clear_zeros(std::span<std::byte> bytes);

}  // namespace coalcheck
