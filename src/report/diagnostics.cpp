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

std::string to_diagnostics(const Report& report, Detail detail) {
  std::string text;
  for (const Entry& entry : rank(report.results)) {
    const bool is_note = entry.accepted() || entry.harmless;
    if (is_note && detail == Detail::brief) continue;
    const std::string said = detail == Detail::full ? message(entry) : short_message(entry);
    text += diagnostic(entry.source(), is_note ? "note" : "warning",
                       fmt::format("{} [{}]", said, rule_of(entry)));
  }
  for (const Remark& remark : remarks(report, detail)) text += diagnostic(remark.source, "note", remark.text);
  return text;
}

}  // namespace coalcheck::report
