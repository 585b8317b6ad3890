// Has the program's own Python propose changes to a step, and time each. measure.py describes that side.
#pragma once

#include <map>
#include <optional>

#include "checks/pytorch/change.h"
#include "types/pytorch_call.h"

namespace coalcheck::trials {

// A "line" is an index into `calls`.
struct Recorded {
  struct Invocation {
    size_t line = 0;
    const pytorch::Invocation* operation = nullptr;
    bool is_differentiated = false;
  };

  pytorch::Interpreter interpreter;  // A negative device is the CPU.
  std::span<const pytorch::Call> calls;
  std::vector<Invocation> invocations;  // Of several steps, and of what came before.
  std::vector<double> lines_ns;         // The time of each line's kernels over the whole run.
  // By line: whether it launches kernels in the step, or without a step, whether it does so again and again.
  std::vector<bool> repeats;
  bool has_step = false;
  bool uses_tf32 = false;
};

struct Trial {
  struct Times {
    double before_ns = 0;
    double after_ns = 0;
    uint64_t calls = 0;
    double run_ns = 0;  // Their part of Recorded::lines_ns.
    double host_before_ns = 0;
    double host_after_ns = 0;
  };

  pytorch::Change change;
  size_t blamed_line = 0;
  double timed_share = 0;         // Of the time that it reaches. Below 1 if the deadline came first.
  std::map<size_t, Times> times;  // For each line that the change reaches.
  std::vector<size_t> broken_views;
  std::optional<size_t> failed_line;  // The longest that couldn't be run.
};

struct Trials {
  std::vector<Trial> all;
  uint64_t other_processes = 0;  // That were on the GPU.
  std::string failure;           // Why Python ended early, unless the time ran out.
  bool ran_out_of_time = false;
};

// Takes at most `seconds`. Throws CannotMeasure if Python can't be started.
Trials try_changes(const Recorded& recorded, uint64_t seconds);

}  // namespace coalcheck::trials
