#include "python/outputs.h"

#include <algorithm>

#include "python/profiler.h"
#include "report/formats.h"
#include "report/html/appendix.h"
#include "report/wording/python_flags.h"

namespace coalcheck::python {
namespace {

// A block with few kernels was written to look at those, so each is shown in full and not as a ranking.
constexpr size_t kMostShownInFull = 5;

std::string render_with_flags(const Profiler& profiler, Report report, std::string_view format,
                              std::optional<size_t> top) {
  if (format == "json") return report::to_json(report);
  // A call of PyTorch may launch several, which only the ranking puts together.
  const bool has_calls = std::ranges::any_of(report.results, &Result::library_kernel);
  if (report.results.size() <= kMostShownInFull && !has_calls) report.kind = Report::Kind::kernel;
  const std::string tunings = report::to_text(profiler.tunings);
  if (format == "html") return report::to_html_with_appendix(report, tunings);
  return report::to_text(report, {.top = top}) + (tunings.empty() ? "" : "\n") + tunings;
}

}  // namespace

std::string render(const Profiler& profiler, std::string_view format, std::optional<size_t> top,
                   std::vector<std::string> command) {
  if (format == "autotune") return report::to_json(profiler.tunings);
  Report report = profiler.report();
  report.command = std::move(command);
  return report::with_flags_for_python(render_with_flags(profiler, std::move(report), format, top));
}

std::string check(const Profiler& profiler, api::Limits limits) {
  if (!limits.any()) limits.excess_percent = 0;
  std::string reasons;
  for (const std::string& reason : api::conclude(profiler.report(), limits).reasons) {
    reasons += reason + '\n';
  }
  return report::with_flags_for_python(reasons);
}

}  // namespace coalcheck::python
