// What was concluded about a launch, and the report that holds such results. Every format is a function of
// these types. What was merely measured is in types/measured.h.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/access.h"
#include "types/comparison.h"
#include "types/estimate.h"
#include "types/finding.h"
#include "types/gpu_identity.h"
#include "types/measured.h"
#include "types/parameter.h"
#include "types/timing.h"

namespace coalcheck {

namespace checks {
struct Observations;
}

// Something that no rule covers, or that was never executed. Its words are only printed.
struct Omission {
  SourceLine source;
  std::string what;  // "texture fetch", "load"
  std::string reason;
  std::optional<OmissionKind> kind;     // Unset for what was never executed, and in reports up to 0.2.0.
  std::optional<std::string> accepted;  // The reason in a `coalcheck: accept` comment that covers its line.

  bool operator==(const Omission&) const = default;
};

// The call of a framework's operator that launched a kernel. The three lists have an item for each operand.
struct OperatorCall {
  std::string name;  // "aten::linear". Empty if none is known, as for a kernel that Triton launches.
  std::vector<std::vector<uint64_t>> shapes;
  std::vector<std::vector<uint64_t>> strides;  // In elements.
  std::vector<std::string> dtypes;
  std::string module;             // "model.layers.0.mlp (LlamaMLP)". Empty outside any.
  std::string backward;           // The autograd node, if the kernel computes this call's gradients.
  std::vector<SourceLine> stack;  // The Python frames, innermost first.

  auto operator<=>(const OperatorCall&) const = default;
};

// The time of all kernels, forward and backward, of the calls that one change reaches.
struct CallTime {
  double ns = 0;          // For each launch of the result that holds it.
  bool measured = false;  // Otherwise some of the kernels have only an estimate.

  bool operator==(const CallTime&) const = default;
};

// One point of a sweep, one launch of `kernel`, or the like launches of one kernel in a program.
struct Result {
  std::string name;    // The pattern, or the kernel's short name.
  std::string symbol;  // The kernel's mangled name. Empty for a pattern.
  // Of the kernel's instructions, whatever lines they are on. Empty if the code wasn't at hand.
  std::string code_hash;
  std::string label;   // What the user calls this launch. Empty if nothing.
  std::string launch;  // The launch line as it was typed. Empty for a pattern or a program.
  std::vector<Parameter> parameters;
  Dim3 grid;
  Dim3 block;
  Arch arch;
  Via via = Via::cpu;
  Coverage coverage;
  std::string nvtx_range;  // Empty outside any.
  std::optional<OperatorCall> operator_call;
  bool library_kernel = false;   // The framework's, or a library's that it calls: the user can't edit it.
  bool only_moves_data = false;  // It is a library's, and copies, casts, joins or fills, or undoes indexing.
  // Set on the kernel that holds a finding about calls. Its gain and the slowdown are then those of all the
  // calls.
  std::optional<CallTime> call_time;

  Verdict verdict = Verdict::not_judged;
  std::vector<Access> accesses;      // Global before shared, worst first.
  std::vector<Finding> findings;     // Largest gain first.
  std::optional<Estimate> estimate;  // Unset where there is no model, as for the old generations.
  std::optional<HardwareCounters> hardware;
  std::optional<Timing> timing;
  std::optional<KernelTime> kernel_time;  // Only in the run of a program.

  std::vector<Omission> not_judged;
  std::vector<Omission> unreached;  // Accesses never executed, where `branches_depend_on` may be why.
  std::vector<std::string> branches_depend_on;  // Buffers that steer branches, which weren't given.
  std::vector<std::string> notes;               // Whole sentences.

  // What the checks saw in each row. Null once it has been worded. Not saved.
  std::shared_ptr<const checks::Observations> observations;

  // The sum over the accesses to global memory.
  Traffic global_traffic() const { return global_total(accesses); }
  bool operator==(const Result&) const = default;
};

// What `coalcheck run` saw of a program.
struct ProgramRun {
  uint64_t processes = 0;
  uint64_t launches_seen = 0;
  uint64_t launches_counted = 0;
  uint64_t launches_left_out = 0;  // By the user's choice, as with --kernel or --launches.
  // Those that were not followed to their end, as when one was killed. They may have had more launches.
  uint64_t processes_unfinished = 0;
  std::optional<std::string> failure;  // "exited with status 3", "was killed by SIGSEGV"
  // Without a GPU: why the CPU could not go on with the program.
  std::optional<std::string> refusal;
  // The share of its time that counting later launches could take, and how many it paid for. Unset where
  // the launches to count were given.
  std::optional<double> budget_percent;
  uint64_t launches_budgeted = 0;

  bool operator==(const ProgramRun&) const = default;
};

// The part of a run that repeats, once it has warmed up.
struct Step {
  double ns = 0;       // By the clock, as if it weren't profiled.
  double busy_ns = 0;  // In which the GPU runs kernels.
  double mended_ns = 0;

  bool operator==(const Step&) const = default;
};

struct Report {
  enum class Kind { pattern, kernel, program };
  Kind kind = Kind::pattern;
  std::string tool_version;
  std::vector<std::string> command;
  std::optional<GpuIdentity> device;  // Set if anything was measured.
  std::vector<std::string> swept;     // The parameters that vary between results, outermost first.
  std::vector<Result> results;
  std::optional<ProgramRun> program;
  std::optional<Step> step;
  std::optional<Comparison> comparison;  // From `compare`. The results are then labelled "old" and "new".
  // By file and line: the text of the accesses' lines and their surroundings, so that a saved report renders
  // without the files.
  std::map<std::string, std::map<uint32_t, std::string>> sources;
  std::vector<std::string> notes;  // Whole sentences, such as why `auto` fell back.
  bool interrupted = false;

  bool operator==(const Report&) const = default;
};
template <>
inline constexpr std::array kNames<Report::Kind> = {"pattern", "kernel", "program"};

}  // namespace coalcheck
