#include <fmt/format.h>

#include "report/formats.h"
#include "report/wording/entries.h"
#include "report/wording/messages.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

std::string diagnostic(const SourceLine& source, std::string_view severity, std::string_view message) {
  const std::string location =
      source.line == 0 ? "coalcheck"
                       : fmt::format("{}:{}:{}", source.file, source.line, std::max(source.column, 1U));
  return printable(fmt::format("{}: {}: {}", location, severity, message)) + "\n";
}

}  // namespace

std::string to_diagnostics(const Report& report) {
  std::string text;
  for (const Entry& entry : rank(report.results)) {
    text += diagnostic(entry.source(), entry.accepted() || entry.harmless ? "note" : "warning",
                       fmt::format("{} [{}]", message(entry), rule_of(entry)));
  }
  for (const Remark& remark : remarks(report)) text += diagnostic(remark.source, "note", remark.text);
  return text;
}

}  // namespace coalcheck::report
