// The sentences of a row, which say what its lanes do.
#pragma once

#include <string>

#include "checks/rows/evidence.h"
#include "types/access.h"

namespace coalcheck::report {

std::string describe(const Evidence& seen, const Access& row, Arch arch);

// The advice for a row whose address derives from these buffers.
std::string ask_for_data(const std::vector<std::string>& buffers);

std::string describe(const evidence::Reuse& reuse);

// What to add to the evidence of a row that sums instructions without a source line.
std::string describe_sum(size_t instructions, uint64_t last_offset);

}  // namespace coalcheck::report
