// SARIF 2.1.0, for code-scanning services and editors. It keeps to what GitHub accepts: one result without a
// physical location gets the whole file rejected, and a suppressed result raises an alert all the same. So
// findings without a line, and accepted ones, are written as notifications.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "report/formats.h"
#include "report/json/writer.h"
#include "report/patch.h"
#include "report/unjudged.h"
#include "report/wording/entries.h"
#include "report/wording/messages.h"
#include "support/text.h"

namespace coalcheck::report {
namespace fs = std::filesystem;
namespace {

constexpr auto kLines = JsonWriter::Spacing::line_per_item;

// The top of the working tree that we run in, or else the working directory.
fs::path repository_root() {
  std::error_code ignored;
  for (fs::path folder = fs::current_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return fs::current_path();
}

// A file that isn't here, as when a saved report is rendered elsewhere, keeps its relative path.
fs::path repository_path(const fs::path& file) {
  std::error_code ignored;
  if (file.is_relative() && !fs::exists(file, ignored)) return file;
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(repository_root());
  return *relative.begin() == ".." ? absolute : relative;
}

std::string uri(const fs::path& path) {
  std::string text = path.is_absolute() ? "file://" : "";
  for (const unsigned char byte : path.native()) {
    const bool is_plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string::npos;
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return text;
}

void write_text(JsonWriter& json, std::string_view key, std::string_view text) {
  json.key(key).object([&] { json.key("text").string(text); });
}

void write_artifact(JsonWriter& json, const std::string& file) {
  const fs::path path = repository_path(file);
  json.key("artifactLocation").object([&] {
    json.key("uri").string(uri(path));
    if (path.is_relative()) json.key("uriBaseId").string("%SRCROOT%");
  });
}

void write_physical_location(JsonWriter& json, const SourceLine& source) {
  write_artifact(json, source.file);
  json.key("region").object([&] {
    json.key("startLine").integer(source.line);
    if (source.column != 0) json.key("startColumn").integer(source.column);
  });
}

// An array of one object, which is how SARIF has most things.
void write_single(JsonWriter& json, std::string_view key, std::invocable auto fill) {
  json.key(key).array([&] { json.object(fill); });
}

bool has_line(const SourceLine& source) { return source.line != 0 && !source.file.empty(); }

// Those of the entry's remedies whose patches change something.
std::vector<const Remedy*> patches_of(const Entry& entry) {
  std::vector<const Remedy*> patches;
  if (entry.finding == nullptr) return patches;
  for (const Remedy& remedy : entry.finding->remedies) {
    if (!changes_in(remedy.patch).empty()) patches.push_back(&remedy);
  }
  return patches;
}

// A finding about a whole launch may have no line, but its patch has.
SourceLine location_of(const Entry& entry) {
  if (has_line(entry.source()) || patches_of(entry).empty()) return entry.source();
  const FileChange first = changes_in(patches_of(entry).front()->patch).front();
  return {first.path, first.replacements.front().first_line};
}

bool is_alert(const Entry& entry) { return has_line(location_of(entry)) && !entry.accepted(); }

// Without an end column, a region stops before its last line's end. So whole lines reach to the start of the
// next.
void write_replacement(JsonWriter& json, const Replacement& replacement) {
  json.key("deletedRegion").object([&] {
    json.key("startLine").integer(replacement.first_line);
    json.key("startColumn").integer(1);
    json.key("endLine").integer(replacement.first_line + replacement.lines - (replacement.ends_file ? 1 : 0));
    if (!replacement.ends_file) json.key("endColumn").integer(1);
  });
  write_text(json, "insertedContent", replacement.text);
}

void write_fix(JsonWriter& json, const Entry& entry, const Remedy& remedy) {
  write_text(json, "description", trim(remedy.text + " " + outcome(entry, remedy)));
  json.key("artifactChanges").objects(changes_in(remedy.patch), [&](const FileChange& change) {
    write_artifact(json, change.path);
    json.key("replacements").objects(change.replacements, [&](const Replacement& replacement) {
      write_replacement(json, replacement);
    });
  });
}

void write_locations(JsonWriter& json, const SourceLine& source, std::string_view kernel) {
  if (!has_line(source)) return;
  write_single(json, "locations", [&] {
    json.key("physicalLocation").object([&] { write_physical_location(json, source); });
    if (kernel.empty()) return;
    write_single(json, "logicalLocations", [&] {
      json.key("name").string(kernel);
      json.key("kind").string("function");
    });
  });
}

void write_result(JsonWriter& json, const Entry& entry) {
  json.key("ruleId").string(rule_of(entry));
  json.key("level").string(entry.harmless ? "note" : "warning");
  write_text(json, "message", message(entry));
  write_locations(json, location_of(entry), entry.result->name);
  if (const std::vector<const Remedy*> patches = patches_of(entry); !patches.empty()) {
    json.key("fixes").objects(patches, [&](const Remedy* remedy) { write_fix(json, entry, *remedy); });
  }
  if (!entry.gain() || !entry.result->estimate) return;
  json.key("properties").object([&] {
    json.key("gain").real(*entry.gain());
    if (const auto source = entry.gain_source()) json.key("gainSource").string(name_of(*source));
    json.key("gpu").string(entry.result->estimate->gpu);
    json.key("calibrated").boolean(entry.result->estimate->calibrated);
  });
}

void write_driver(JsonWriter& json, const Report& report, const std::vector<Entry>& entries) {
  std::map<std::string_view, std::string> rules;
  for (const Entry& entry : entries) rules[rule_of(entry)] = cause_text(entry);
  json.key("name").string("coalcheck");
  json.key("version").string(report.tool_version);
  json.key("rules").objects(rules, [&](const auto& rule) {
    json.key("id").string(rule.first);
    write_text(json, "shortDescription", fmt::format("Memory access ({})", rule.second));
    write_text(json, "fullDescription",
               fmt::format("A CUDA kernel's memory access costs more than it need, or can't be judged ({}).",
                           rule.second));
    write_text(json, "help",
               "Each result says what the lanes of a warp do, and what to change. To let an access stand, "
               "put `// coalcheck: accept REASON` on its line.");
  });
}

void write_invocation(JsonWriter& json, const Report& report, std::span<const Entry> without_alerts) {
  std::vector<Remark> notifications;
  for (const Entry& entry : without_alerts) notifications.push_back({entry.source(), message(entry)});
  std::ranges::move(remarks(report, Detail::full), std::back_inserter(notifications));
  json.key("executionSuccessful").boolean(ending_of(report) == ExitCode::ok);
  json.key("arguments").strings(report.command);
  json.key("toolExecutionNotifications").objects(notifications, [&](const Remark& remark) {
    json.key("level").string("note");
    write_text(json, "message", remark.text);
    write_locations(json, remark.source, "");
  });
}

void write_run(JsonWriter& json, const Report& report) {
  std::vector<Entry> alerts, others;
  for (const Entry& entry : rank(report.results)) (is_alert(entry) ? alerts : others).push_back(entry);
  json.key("tool").object([&] { json.key("driver").object([&] { write_driver(json, report, alerts); }); });
  write_single(json, "invocations", [&] { write_invocation(json, report, others); });
  json.key("results").objects(alerts, [&](const Entry& entry) { write_result(json, entry); });
}

}  // namespace

std::string to_sarif(const Report& report) {
  JsonWriter json;
  const auto write_log = [&] {
    json.key("$schema").string("https://json.schemastore.org/sarif-2.1.0.json");
    json.key("version").string("2.1.0");
    json.key("runs").array([&] { json.object([&] { write_run(json, report); }, kLines); });
  };
  json.object(write_log, kLines);
  return json.take();
}

}  // namespace coalcheck::report
