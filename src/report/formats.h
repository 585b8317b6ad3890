// Each format is a function of a judged report. JSON can also be read back.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "types/repair.h"
#include "types/result.h"

namespace coalcheck::report {

// `brief` leaves out the caveats that wouldn't change the reader's next step. --verbose asks for `full`.
enum class Detail { brief, full };

struct TextStyle {
  bool colour = false;
  std::optional<size_t> top;  // How many findings to spell out. Unset: what fits a screen.
  Detail detail = Detail::brief;

  size_t spelled_out() const { return top.value_or(3); }
  size_t listed() const { return top.value_or(10); }  // The length of every list. The rest is summed up.
};

std::string to_text(const Report& report, const TextStyle& style = {});
// What `fix` did about each kernel, and then the notes.
std::string to_text(std::span<const Repair> repairs, std::span<const std::string> notes,
                    const TextStyle& style);
std::string to_json(const Report& report);
std::string to_csv(const Report& report);
std::string to_html(const Report& report);
// The same page, with `appendix` below it as preformatted text.
std::string to_html_with_appendix(const Report& report, std::string_view appendix);
std::string to_sarif(const Report& report);
// One `file:line:column: warning: …` line for each finding, as compilers write them. In brief, the lines
// are short, and harmless and accepted findings have none.
std::string to_diagnostics(const Report& report, Detail detail = Detail::brief);

// These read what to_json wrote, and pass over keys that this version doesn't know. They throw BadInput,
// which calls the text `name`, if it is cut short, not a report, newer or inconsistent.
Report from_json(std::string_view text, const std::string& name);
Report load(const std::string& path);

}  // namespace coalcheck::report
