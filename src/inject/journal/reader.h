#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inject/journal/counts.h"

namespace coalcheck::inject {

// The contents of a journal. records.h says what groups and variants are.
struct Journal {
  struct Variant {
    uint64_t signature = 0;
    Counts counts;
  };
  struct Group {
    std::string symbol;
    std::string nvtx_range;
    GroupRecord record;
    std::vector<Variant> variants;
    std::vector<double> times_ns;
    std::optional<pytorch::Caller> caller;
    RecordId id = 0;  // By which moments know it.

    bool is_tuning() const { return caller && caller->call.is_tuning; }
  };

  struct Invocation {
    size_t call = 0;  // In `calls`.
    pytorch::Invocation operation;
    bool is_differentiated = false;
  };

  Header header;
  std::vector<GpuIdentity> devices;
  std::vector<std::string> problems;
  std::vector<Group> groups;
  // In a merged journal, these four are of the process that has the most moments.
  std::vector<MomentRecord> moments;
  std::vector<Invocation> invocations;
  std::vector<pytorch::Call> calls;
  pytorch::Interpreter interpreter;
  bool damaged = false;  // If set, the other fields hold what came before the damage.
};

Journal read_journal(std::string_view bytes);

}  // namespace coalcheck::inject
