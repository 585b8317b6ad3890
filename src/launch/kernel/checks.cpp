#include "launch/kernel/checks.h"

#include <algorithm>

#include "launch/recorded/file.h"
#include "launch/syntax/json_node.h"
#include "support/files.h"

namespace coalcheck::launch {
namespace {

namespace fs = std::filesystem;

// The checks that one compilation serves.
struct FileChecks {
  std::string file;
  std::vector<std::string> flags;
  std::vector<LaunchGroup> groups;
  std::vector<Budget> budgets;
};

std::vector<std::string> flags_of(const JsonNode& object, const fs::path& folder,
                                  std::vector<std::string> words = {}) {
  const auto node = object.find("flags");
  for (const Flag& flag : NvccFlags(node ? node->strings() : std::vector<std::string>{}, folder).flags) {
    words.push_back(flag.name);
    if (flag.value) words.push_back(*flag.value);
  }
  return words;
}

Budget budget_of(const JsonNode& object, Budget inherited = {}) {
  if (const auto node = object.find("fail_above")) inherited.excess_percent = node->number(0, 100);
  if (const auto node = object.find("fail_slowdown")) inherited.slowdown = node->number(1, 1e6);
  return inherited;
}

LaunchGroup group_of(const JsonNode& check, const fs::path& folder) {
  const JsonNode launches = check.at("launch");
  LaunchGroup group{.lines = launches.strings(), .label = check.string_or("label", "")};
  if (group.lines.empty()) launches.fail("expected at least one launch line");
  for (std::string& line : group.lines) {
    const auto [label, launch] = split_label(line);
    if (names_recording(launch)) {
      line = label + ": " + (folder / launch).lexically_normal().string();
    } else {
      static_cast<void>(LaunchLine(launch, launches.place()));
    }
  }
  if (const auto data = check.find("data")) {
    for (const auto& [name, source] : data->members()) {
      group.data.try_emplace(name, source.string(), folder, name);
    }
  }
  return group;
}

}  // namespace

Checks load_checks(const std::string& path) {
  const JsonNode root(read_text(path, kMaxJsonBytes), path);
  root.require_version(1);
  root.allow_only({"schema_version", "arch", "build", "flags", "fail_above", "fail_slowdown", "checks"});
  const fs::path folder = fs::path(path).parent_path();
  std::vector<FileChecks> compilations;
  for (const JsonNode& check : root.at("checks").items()) {
    check.allow_only({"file", "flags", "launch", "label", "data", "fail_above", "fail_slowdown"});
    const std::string file = (folder / check.at("file").string()).lexically_normal();
    const auto flags = flags_of(
        check, folder, extension_of(file) == ".ptx" ? std::vector<std::string>{} : flags_of(root, folder));
    auto same = std::ranges::find_if(
        compilations, [&](const FileChecks& other) { return other.file == file && other.flags == flags; });
    if (same == compilations.end()) same = compilations.insert(same, {file, flags});
    const LaunchGroup& group = same->groups.emplace_back(group_of(check, folder));
    same->budgets.insert(same->budgets.end(), group.lines.size(), budget_of(check, budget_of(root)));
  }
  if (compilations.empty()) root.at("checks").fail("there is nothing to check");

  const std::string build = root.find("build") ? (folder / root.at("build").string()).string() : "";
  Checks checks;
  if (const auto arch = root.find("arch")) checks.arch = arch->scalar();
  if (checks.arch) parse_compiler_arch(*checks.arch);
  for (const FileChecks& each : compilations) {
    const UserFile plain(each.file, each.flags);
    for (UserFile& file : plain.as_built_in(plain.is_ptx() ? "" : build)) {
      checks.plans.emplace_back(std::move(file), each.groups, Sweep{});
      checks.budgets.insert(checks.budgets.end(), each.budgets.begin(), each.budgets.end());
    }
  }
  return checks;
}

}  // namespace coalcheck::launch
