// Converts the table that the patch filled during a launch (see gpu/sanitizer/table.h) into Counts.
#pragma once

#include <functional>

#include "gpu/sanitizer/table.h"
#include "inject/journal/counts.h"
#include "inject/trace/allocations.h"

namespace coalcheck::inject {

constexpr size_t table_bytes(size_t capacity) {
  return sizeof(gpu::trace::Table) + capacity * (sizeof(gpu::trace::Entry) + sizeof(gpu::trace::Tally));
}

// The requests in a copy of a whole table.
uint64_t requests_in(const gpu::trace::Table& table);

// Scales up a launch whose counting was cut short, by the last block seen, as blocks start in order.
void extrapolate(Counts& counts, const gpu::trace::Table& table, const Dim3& grid);

// `table` is the start of a copy of the whole table. An access is named after the allocation of its worst
// request, and keeps the samples that lie in it. `bypasses_l1` tells whether a place is a cp.async.cg.
Counts read_table(const gpu::trace::Table& table, const Allocations& allocations,
                  const std::function<Place(uint64_t pc)>& locate,
                  const std::function<bool(const Place&)>& bypasses_l1);

}  // namespace coalcheck::inject
