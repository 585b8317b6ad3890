#include "python/language.h"

#include <algorithm>
#include <utility>

#include "checks/python/triton.h"
#include "report/wording/python_threads.h"

namespace coalcheck::python {
namespace {

// Triton chooses the layouts, so a cost that no remedy in its terms removes must not count against the
// kernel.
void forget_lost_gains(Result& result) {
  double lost = 1;
  double largest = 1;
  for (Finding& finding : result.findings) {
    if (!finding.gain) continue;
    if (finding.remedies.empty()) lost *= std::exchange(*finding.gain, 1);
    largest = std::max(largest, *finding.gain);
  }
  if (lost == 1 || !result.estimate) return;
  Estimate& estimate = *result.estimate;
  estimate.slowdown = std::max(largest, estimate.slowdown / lost);
  estimate.unaccepted_slowdown = std::min(estimate.unaccepted_slowdown, estimate.slowdown);
  estimate.mended_ns = estimate.filled_ns / estimate.slowdown;
  std::ranges::stable_sort(result.findings, std::greater{},
                           [](const Finding& finding) { return finding.gain.value_or(0); });
}

// Compilers make up the names of arrays in shared memory, which would tell the author nothing.
void forget_shared_names(Result& result) {
  for (Finding& finding : result.findings) {
    if (finding.cause == Cause::bank_conflict || finding.cause == Cause::wide_broadcast) {
      finding.buffer.clear();
    }
  }
  for (Access& row : result.accesses) {
    if (row.space == Space::shared) row.buffer.clear();
  }
}

}  // namespace

checks::SourceFacts source_facts(const Kernel& kernel, const SourceFiles& files) {
  const auto declaration = [&kernel](const MeasuredAccess& access) {
    const Array* array = access.space == Space::global ? kernel.array_in(access.buffer) : nullptr;
    if (array == nullptr) return Declaration{};
    return Declaration{array->has_fields ? Declaration::Kind::record : Declaration::Kind::number, array->type,
                       static_cast<uint32_t>(array->element_bytes)};
  };
  const auto translate = [&kernel](const Situation& situation, Finding& finding, std::span<Access> rows) {
    if (kernel.language == Language::triton) {
      return checks::translate_for_triton(kernel, situation, finding, rows);
    }
    report::translate_for_threads(kernel.language, situation, finding, rows);
  };
  return {declaration, &files, translate};
}

void finish_translation(const Kernel& kernel, Result& result) {
  if (kernel.language == Language::triton) {
    checks::translate_hidden_costs_for_triton(kernel, result);
    forget_lost_gains(result);
  } else {
    for (Finding& finding : result.findings) {
      report::reword_hidden_cost_for_threads(kernel.language, finding);
    }
  }
  forget_shared_names(result);
}

}  // namespace coalcheck::python
