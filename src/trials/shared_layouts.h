// A remedy is tried on one launch, but in a program other kernels may use the data that it would rearrange.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "types/result.h"

namespace coalcheck::trials {

// By a result's name for a buffer, the numbers of the allocations that it stood for.
using Allocations = std::map<std::string, std::set<uint64_t>>;

// Has each remedy that changes a layout name the other kernels that would have to follow. Drops one that
// would change the order of the elements to save little, beside the time of the kernels that rely on that
// order. `allocations` has an entry for each result, and the results have their names.
void weigh_shared_layouts(std::span<Result> results, std::span<const Allocations> allocations);

}  // namespace coalcheck::trials
