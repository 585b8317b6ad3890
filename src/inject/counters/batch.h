// CUPTI sums its counts by function, and doesn't say which launch they came from. A batch is the launches
// made since the counts were last read. It tells when they must be read, so that each sum is that of a single
// launch.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gpu/cupti/instruction_counts.h"
#include "inject/common/ledger.h"

namespace coalcheck::inject {

class Batch {
 public:
  // Whether the counts should be read before a launch of this kernel.
  bool clashes(const std::string& symbol, bool wanted) const;
  bool has_wanted() const;

  // `group` is null for a kernel that isn't selected.
  void add(const std::string& symbol, Ledger::Group* group, bool wanted);

  using CubinFile = std::function<std::string(uint32_t crc)>;

  // Books the counts of the wanted launches, unless CUPTI has summed them with another group's.
  void book(const std::vector<gpu::InstructionCounts>& instructions, const CubinFile& cubin_file,
            Ledger& ledger) const;

 private:
  struct Launches {
    Ledger::Group* group = nullptr;
    uint64_t count = 0;
    bool wanted = false;
    bool spoiled = false;
  };

  std::map<std::string, Launches> by_symbol_;
};

}  // namespace coalcheck::inject
