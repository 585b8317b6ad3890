#include "trials/calls.h"

#include <algorithm>

#include "checks/diagnosis.h"
#include "support/files.h"
#include "trials/slowdown.h"
#include "types/result_time.h"

namespace coalcheck::trials {
namespace {

constexpr size_t kMostFrames = 8;
// A loss that only the counts suggest must be above their usual error.
constexpr double kLeastEstimatedGain = 1.5;

bool is_installed(const SourceLine& frame) { return frame.file.find("-packages/") != std::string::npos; }

SourceLine users_line(const std::vector<SourceLine>& stack) {
  const auto own = std::ranges::find_if_not(stack, is_installed);
  return own != stack.end() ? *own : stack.empty() ? SourceLine{} : stack.front();
}

// A call that launched nothing itself, such as a slice, is known by the operands of its backward pass.
OperatorCall describe(const pytorch::Caller& caller) {
  const pytorch::Call& call = caller.call;
  OperatorCall described{.name = call.written.name.empty() ? caller.launching.name : call.written.name,
                         .module = call.module_path.empty()
                                       ? call.module_class
                                       : call.module_path + " (" + call.module_class + ")",
                         .backward = caller.backward,
                         .stack = stack_of(call)};
  for (const pytorch::Operand& operand :
       (call.written.operands.empty() ? caller.launching : call.written).operands) {
    described.shapes.emplace_back(operand.shape().begin(), operand.shape().end());
    described.strides.emplace_back(operand.strides().begin(), operand.strides().end());
    described.dtypes.emplace_back(operand.dtype());
  }
  return described;
}

// torch.compile names its kernels as in triton_poi_fused_add_0.
bool is_libraries(const CalledKernel& kernel) {
  const std::string& symbol = kernel.result->symbol;
  return kernel.from_library || kernel.caller->launching.name.starts_with("aten::") ||
         symbol.starts_with("_ZN2at") ||
         (symbol.starts_with("triton_") && symbol.find("fused") != symbol.npos);
}

void blame_own_kernel(Result& result, const OperatorCall& call) {
  if (!call.name.empty()) result.operator_call = call;
  for (Finding& finding : result.findings) {
    if (!finding.stack.empty()) continue;
    finding.stack = call.stack;
    finding.source = users_line(call.stack);
  }
}

void forget_code(Result& result, OperatorCall call) {
  for (Access& row : result.accesses) {
    row.source = users_line(call.stack);
    row.stack.clear();
    row.fix = {};
  }
  // CUB pushes ranges of its own, which are none of the script's.
  result.nvtx_range.resize(std::min(result.nvtx_range.find("cub::"), result.nvtx_range.size()));
  if (result.nvtx_range.ends_with('/')) result.nvtx_range.pop_back();
  result.operator_call = std::move(call);
  result.library_kernel = true;
  result.findings.clear();
  set_slowdown(result);
}

bool only_moves_data(const pytorch::Caller& caller) {
  constexpr std::array kOperators = {"aten::copy_", "aten::cat",  "aten::fill_",
                                     "aten::zero_", "aten::flip", "aten::roll"};
  constexpr std::array kNodes = {"IndexBackward", "IndexSelectBackward", "GatherBackward",
                                 "SliceBackward", "SelectBackward",      "EmbeddingBackward"};
  return std::ranges::count(kOperators, caller.launching.name) != 0 ||
         std::ranges::any_of(kNodes, [&](const char* node) { return caller.backward.starts_with(node); });
}

// What another layout gained when it was tried on the kernel's addresses, if the kernel skips through memory.
double gain_of_layout(const Result& result) {
  double gain = 1;
  for (const Finding& finding : result.findings) {
    const bool skips = std::ranges::any_of(finding.accesses, [&](uint32_t row) {
      const std::optional<Cause> cause = result.accesses.at(row).cause;
      return cause == Cause::strided || cause == Cause::struct_field || cause == Cause::swapped_axes;
    });
    for (const Remedy& remedy : finding.remedies) {
      if (skips && remedy.changes_layout) gain = std::max(gain, remedy.gain.value_or(1));
    }
  }
  return gain;
}

std::pair<Cause, RemedyKind> names_of(const pytorch::Change& change) {
  switch (change.kind) {
    case ChangeKind::channels_last:
    case ChangeKind::channels_first: return {Cause::layout_conversion, RemedyKind::transpose};
    case ChangeKind::pad_for_compiler:
    case ChangeKind::pad: return {Cause::unaligned_operand, RemedyKind::pad};
    case ChangeKind::store:
    case ChangeKind::make_contiguous:
      return change.role == "gaps"     ? std::pair(Cause::strided, RemedyKind::split_fields)
             : change.role == "offset" ? std::pair(Cause::misaligned, RemedyKind::shift)
                                       : std::pair(Cause::mixed_layouts, RemedyKind::transpose);
    case ChangeKind::append:
    case ChangeKind::index_select:
    case ChangeKind::skip_copy: return {Cause::needless_copy, RemedyKind::avoid_copy};
    case ChangeKind::sort_indices: return {Cause::scattered, RemedyKind::sort};
    case ChangeKind::store_unknown: break;
  }
  return {Cause::strided, RemedyKind::transpose};
}

}  // namespace

// Without Python's own library, which only passes calls on.
std::vector<SourceLine> stack_of(const pytorch::Call& call) {
  std::vector<SourceLine> stack;
  for (const SourceLine& frame : call.frames) {
    if (frame.file.find("/lib/python3") != std::string::npos && !is_installed(frame)) continue;
    // Of a run of frames in packages, the innermost says most.
    if (!stack.empty() && is_installed(stack.back()) && is_installed(frame)) continue;
    stack.push_back({frame.file.starts_with('<') ? frame.file : display_path(frame.file), frame.line});
  }
  stack.resize(std::min(stack.size(), kMostFrames));
  return stack;
}

void set_finding(Result& result, const pytorch::Change& change, Remedy remedy, std::vector<SourceLine> stack,
                 const SourceFiles& files) {
  const auto [cause, kind] = names_of(change);
  remedy.kind = kind;
  remedy.changes_layout = kind != RemedyKind::avoid_copy;
  remedy.busy_ns = result.estimate.value().busy_ns;
  Finding finding = checks::to_finding(
      {.cause = cause, .seen = change, .proposed = {remedy}, .language = Language::pytorch});
  finding.gain = remedy.gain;
  finding.source = users_line(stack);
  finding.stack = std::move(stack);
  for (uint32_t row = 0; row < result.accesses.size(); ++row) {
    if (result.accesses[row].verdict == Verdict::uncoalesced) finding.accesses.push_back(row);
  }
  finding.accepted = files.accepted({finding.source});
  result.findings = {std::move(finding)};
  set_slowdown(result);
}

void blame_calls(std::span<const CalledKernel> kernels, const SourceFiles& files) {
  for (const CalledKernel& kernel : kernels) {
    Result& result = *kernel.result;
    const pytorch::Caller& caller = *kernel.caller;
    if (!is_libraries(kernel)) {
      blame_own_kernel(result, describe(caller));
      continue;
    }
    const double gain = gain_of_layout(result);
    forget_code(result, describe(caller));
    result.only_moves_data = only_moves_data(caller);
    // A kernel of torch.compile, CuPy or JAX has no operator that could be run again.
    if (!caller.launching.name.empty() || gain < kLeastEstimatedGain) continue;
    result.call_time = {working_ns(result), result.kernel_time.has_value()};
    set_finding(result, {}, {.gain = gain, .gain_source = GainSource::bound}, stack_of(caller.call), files);
  }
}

}  // namespace coalcheck::trials
