#pragma once

#include "simulate/count/counter.h"
#include "simulate/machine/global_memory.h"
#include "simulate/machine/run_log.h"
#include "simulate/simulate.h"

namespace coalcheck::simulate {

// Turns the counts and the log of a whole launch into the accesses and omissions of its outcome.
void describe(const Counter& counter, const RunLog& log, const Program& program, GlobalMemory& memory,
              Outcome& outcome);

// Adds the report's notes on how the launch ran. `found_blocks` is Reach::found_blocks.
void add_notes(const RunLog& log, const Program& program, const launch::Code& code, GlobalMemory& memory,
               std::span<const Dim3> found_blocks, std::vector<std::string>& notes);

}  // namespace coalcheck::simulate
