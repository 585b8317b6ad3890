// The layouts of the text report, and the parts that they share.
#pragma once

#include <span>

#include "report/formats.h"
#include "report/page.h"
#include "types/result.h"

namespace coalcheck::report {

// The layouts: one launch in full, a table of results, and a ranking for a program.
void write_launch(Page& page, const Report& report, const Result& result, const TextStyle& style);
void write_comparison(Page& page, const Report& report, const TextStyle& style);
void write_program(Page& page, const Report& report, const TextStyle& style);

// The verdict's tone, unless an estimate knows better. `slowdown` is zero if there is none.
Tone tone(Verdict verdict, double slowdown = 0);
void write_verdict(Page& page, Verdict verdict, double slowdown, std::string_view headline);
Cell verdict_cell(const Access& access);
std::string access_label(const Access& access);  // "load  in"

// What was not judged or never reached, and the results' caveats. What several results share is said once.
void write_limits(Page& page, const Report& report, std::span<const Result> results, const TextStyle& style);
void write_versions(Page& page, const Report& report);  // For one that has a comparison.

}  // namespace coalcheck::report
