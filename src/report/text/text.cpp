#include <algorithm>

#include "report/formats.h"
#include "report/ranking.h"
#include "report/text/sections.h"
#include "report/wording/caveats.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/toolkit.h"

namespace coalcheck::report {

std::string to_text(const Report& report, const TextStyle& style) {
  Page page(style.colour);
  if (report.comparison) {
    write_versions(page, report);
    return page.take();
  }
  if (report.kind == Report::Kind::program || report.results.empty()) {
    write_program(page, report, style);
  } else if (!report.swept.empty() && report.results.size() > 1) {
    write_comparison(page, report, style);
  } else {
    const Totals all = totals(report.results);
    if (report.results.size() > 1) write_verdict(page, all.verdict, all.worst_slowdown, headline(report));
    for (const Result& result : report.results) write_launch(page, report, result, style);
  }
  page.gap();
  for (const std::string& caveat : caveats(report, style.detail)) page.paragraph(caveat);
  page.paragraph(pointer_to_fix(report));
  const auto lacks_line = [](const Entry& entry) {
    return entry.access != nullptr && entry.access->source.line == 0 && !entry.result->library_kernel &&
           !is_toolkit_kernel(entry.result->symbol);
  };
  if (std::ranges::any_of(rank_each(report.results), lacks_line)) {
    page.paragraph("Some findings have no source line. Compile with -lineinfo to get one.");
  }
  if (!report.results.empty()) page.heading(provenance(report));
  return page.take();
}

}  // namespace coalcheck::report
