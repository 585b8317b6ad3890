#include "pipeline/program/stale_sources.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "gpu/lines/line_program.h"
#include "inject/journal/binaries.h"
#include "source/attach.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/toolkit.h"
#include "trials/slowdown.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxBinaryBytes = uint64_t{2} << 30;

// A time of modification may lie in the future, but the contents are no newer than the inode's last change.
std::optional<std::pair<int64_t, int64_t>> written_at(const std::string& file) {
  struct stat status = {};
  if (stat(file.c_str(), &status) != 0) return std::nullopt;
  return std::min(std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
                  std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
}

// The user's files among `sources`, by the names that reports give them.
std::vector<std::string> newer_than(const std::string& binary, const std::vector<std::string>& sources) {
  const auto built = written_at(binary);
  std::vector<std::string> newer;
  for (const std::string& source : sources) {
    std::string name = users_file(source);
    if (built && written_at(name) > built) newer.push_back(std::move(name));
  }
  return newer;
}

// nvcc puts device code in a section of its own, perhaps compressed, and each kernel's name beside it. A
// library that only loads what a compiler has just made, as for Triton or NVRTC, lacks those.
bool was_compiled_into(std::string_view binary, const gpu::Cubin& cubin) {
  const auto holds = [&](const std::string& name) {
    return binary.find(name + '\0') != std::string_view::npos;
  };
  return holds(".nv_fatbin") &&
         std::ranges::any_of(cubin.functions, [&](const auto& function) { return holds(function.first); });
}

// For each such file, a binary that is older.
std::map<std::string, std::string> stale_sources(const fs::path& folder) {
  std::vector<inject::BinaryCode> all = inject::read_binary_code(folder);
  std::ranges::sort(all, {}, &inject::BinaryCode::binary);
  std::map<std::string, std::string> stale;
  std::pair<std::string, std::string> last_read;  // A binary, and its contents.
  for (const auto& [binary, cubin_file, sources] : all) {
    std::vector<std::string> newer = newer_than(binary, sources);
    if (!cubin_file.empty()) {
      try {
        const std::string image = read_file(folder / cubin_file, kMaxBinaryBytes);
        const gpu::Cubin cubin = gpu::read_cubin(image);
        newer = newer_than(binary, gpu::run_line_program(cubin).files);
        if (newer.empty()) continue;
        if (last_read.first != binary) last_read = {binary, read_file(binary, kMaxBinaryBytes)};
        if (!was_compiled_into(last_read.second, cubin)) continue;
      } catch (const Error&) {
        // A cubin that can't be read gives no lines. A binary that can't be is taken to hold it.
      }
    }
    for (const std::string& file : newer) stale.emplace(file, display_path(binary));
  }
  return stale;
}

size_t accepted_findings(const Result& result) {
  return std::ranges::count_if(result.findings,
                               [](const Finding& finding) { return finding.accepted.has_value(); });
}

}  // namespace

void attach_current_sources(Report& report, const fs::path& folder) {
  const std::map<std::string, std::string> stale = stale_sources(folder);
  const std::vector<size_t> accepted = transformed(report.results, accepted_findings);
  std::vector<std::string> warnings;
  attach_sources(report, [&](const std::string& file) -> std::optional<std::string> {
    const auto binary = stale.find(file);
    if (binary == stale.end()) return std::nullopt;
    warnings.push_back(fmt::format(
        "Warning: {} is newer than {}, so its lines may have moved. It isn't quoted, and its 'coalcheck: "
        "accept' comments accept nothing. Build the program again.",
        file, binary->second));
    return "";
  });
  report.notes.insert(report.notes.begin(), warnings.begin(), warnings.end());
  // The estimates were made while those comments counted.
  for (size_t index = 0; index < accepted.size(); ++index) {
    Result& result = report.results[index];
    if (result.estimate && !warnings.empty() && accepted_findings(result) < accepted[index]) {
      const Estimate& was = *result.estimate;
      trials::set_slowdown(result, trials::Mended{was.slowdown, was.slowdown, was.mended_busy_ns});
    }
  }
}

}  // namespace coalcheck::pipeline
