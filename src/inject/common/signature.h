#pragma once

#include <cstdint>

#include "inject/journal/counts.h"

namespace coalcheck::inject {

// A hash that is equal for launches with the same access pattern: the same instructions have excess, with the
// same lane stride and the same offset within a sector, and the launch's share of excess is about the same.
// It ignores absolute addresses and the order of the accesses, and is the same in every process.
uint64_t signature_of(const Counts& counts);

}  // namespace coalcheck::inject
