// Why an access or a launch is slower than it need be. docs/results.md explains each cause to users.
#pragma once

#include "types/enum_names.h"

namespace coalcheck {

COALCHECK_NAMED_ENUM(
    Cause,
    // These describe the lanes of a request. An access has one of them or none, and a finding may too.
    word_size, broadcast, lane_order, narrow_block, row_pitch, misaligned, inactive_lanes, swapped_axes,
    chunk_per_thread, struct_field, strided, scattered,
    // Only findings have these.
    runs, stencil, bank_conflict, wide_broadcast, narrow_access, idle_lanes, same_address,
    constant_divergence, local_memory, low_occupancy, atomic_retries, block_order, unaligned_operand,
    mixed_layouts, layout_conversion, needless_copy,
    unknown);  // No addresses were seen, or a later version saved a cause that this one lacks.

}  // namespace coalcheck
