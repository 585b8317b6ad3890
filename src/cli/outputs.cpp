#include "cli/outputs.h"

#include <algorithm>
#include <array>
#include <exception>
#include <filesystem>

#include "cli/replacing.h"
#include "cli/terminal.h"
#include "support/files.h"
#include "support/lists.h"

namespace coalcheck::cli {
namespace fs = std::filesystem;
namespace {

struct FileFormat {
  const char* flag;
  std::string (*render)(const Report&);
  const char* help;
};

constexpr std::array kFileFormats = {
    FileFormat{"--json", report::to_json, "Save the whole report as JSON. For any format, - is stdout"},
    FileFormat{"--csv", report::to_csv, "Save a table with a row for each access"},
    FileFormat{"--html", report::to_html, "Save a page with pictures and plots, which works offline"},
    FileFormat{"--sarif", report::to_sarif, "Save the findings as SARIF 2.1.0, for code scanning"},
};

bool is_stdout(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

bool same_place(const std::string& a, const std::string& b) {
  if (is_stdout(a) || is_stdout(b)) return is_stdout(a) && is_stdout(b);
  std::error_code ignored;
  if (fs::is_other(a, ignored)) return false;  // Such as /dev/null.
  const fs::path place = fs::weakly_canonical(fs::absolute(a, ignored), ignored);
  return fs::equivalent(a, b, ignored) ||
         (!place.empty() && place == fs::weakly_canonical(fs::absolute(b, ignored), ignored));
}

void write_text(const Report& report, const Outputs& outputs) {
  if (outputs.claims_stdout() && !outputs.text_on_stderr) {
    for (const std::string& note : report.notes) complain(note);
    return;
  }
  std::FILE* stream = outputs.text_on_stderr ? stderr : stdout;
  const report::Detail detail = outputs.verbose ? report::Detail::full : report::Detail::brief;
  print(stream, outputs.format == "compiler"
                    ? report::to_diagnostics(report, detail)
                    : report::to_text(report, {wants_colour(stream), outputs.top, detail}));
}

}  // namespace

void write_files(const Report& report, const Outputs& outputs) {
  const bool is_empty = !report.comparison && std::ranges::all_of(report.results, api::counted_nothing);
  std::exception_ptr failure;
  for (const FileFormat& format : kFileFormats) {
    const auto file = outputs.files.find(format.flag);
    if (file == outputs.files.end()) continue;
    if (is_empty && !is_stdout(file->second) && !read_start(file->second, 1).empty()) {
      complain(fmt::format("'{}' is left as it was, as there are no results to save", file->second));
      continue;
    }
    try {
      const std::string content = format.render(report);
      is_stdout(file->second) ? print(stdout, content) : write_file(file->second, content);
    } catch (const BadInput&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

bool Outputs::claims_stdout() const {
  return std::ranges::any_of(files, [](const auto& file) { return is_stdout(file.second); });
}

std::vector<Option> output_options(Outputs& outputs) {
  const std::vector<Option> options = transformed(kFileFormats, [&](const FileFormat& format) {
    return Option{format.flag, "FILE", format.help,
                  [&outputs, &format](const std::string& path) { outputs.files[format.flag] = path; }};
  });
  const auto take_limit = [&outputs](std::string_view limit) {
    outputs.limits.excess_percent = percentage("--fail-above", limit);
  };
  const auto take_slowdown = [&outputs](std::string_view limit) {
    if (limit.ends_with('x')) limit.remove_suffix(1);
    outputs.limits.slowdown = real_number("--fail-slowdown", limit, 1, 1e6);
  };
  const auto take_accepted = [&outputs](std::string_view list) {
    outputs.limits.accepted.merge(report::parse_levels(list));
  };
  const std::vector<Option> others = {
      choice("--format", {"text", "compiler"}, outputs.format,
             "Print the report for people, or as file:line:column warnings for editors"),
      number("--top", "N", outputs.top, 1, 1'000'000,
             fmt::format("Explain the N worst findings in full (default: explain {}, and list {})",
                         report::TextStyle{}.spelled_out(), report::TextStyle{}.listed())),
      flag("--verbose", outputs.verbose,
           "Print every caveat. With --format compiler, also explain each finding, and list the harmless "
           "ones"),
      {"--fail-above", "PERCENT",
       "Exit 1 if more than this share of a kernel's global-memory traffic is excess", take_limit},
      {"--fail-slowdown", "X",
       "Exit 1 if a kernel is estimated to be more than X times slower than it need be", take_slowdown},
      {"--accept-unjudged", "LIST",
       "Let a gate pass what could not be checked: a comma-separated list of processes, launches and "
       "accesses",
       take_accepted}};
  return options + others;
}

void check_outputs(const Outputs& outputs, const std::vector<std::string>& inputs) {
  if (outputs.format != "text" && outputs.claims_stdout() && !outputs.text_on_stderr) {
    throw BadInput("--format {} needs stdout, which another output has taken", outputs.format);
  }
  for (const auto& [flag, path] : outputs.files) {
    for (const auto& [other_flag, other_path] : outputs.files) {
      if (flag < other_flag && same_place(path, other_path)) {
        throw BadInput("{} and {} both write to '{}'", flag, other_flag, path);
      }
    }
    if (is_stdout(path)) continue;
    for (const std::string& input : inputs) {
      if (same_place(path, input)) throw BadInput("{} would overwrite the input '{}'", flag, input);
    }
    require_writable(path);
    require_replaceable(flag, path);
  }
}

ExitCode finish(const Report& report, const Outputs& outputs, const api::Conclusion& conclusion) {
  try {
    write_files(report, outputs);
  } catch (const BadInput&) {
    write_text(report, outputs);
    throw;
  }
  write_text(report, outputs);
  const std::vector<std::string>& reasons = conclusion.reasons;
  const std::string lead = conclusion.code == ExitCode::gate_failed ? "gate failed: " : "";
  const size_t listed = report::TextStyle{.top = outputs.top}.listed();
  for (size_t index = 0; index < std::min(reasons.size(), listed); ++index) complain(lead + reasons[index]);
  if (reasons.size() > listed) complain(fmt::format("{}and {} more", lead, reasons.size() - listed));
  return conclusion.code;
}

}  // namespace coalcheck::cli
