#include "pipeline/program/recordings.h"

#include <fmt/ranges.h>

#include <cctype>

#include "capture/program/replay.h"
#include "launch/recorded/file.h"
#include "report/wording/phrases.h"
#include "snapshot/taker.h"
#include "support/error.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/text.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;

// "tile_float_32" for "tile<float, 32>", and "tile_float_32-2" for a second result of that name.
std::string file_name(const std::string& kernel, std::map<std::string, size_t>& uses) {
  constexpr size_t kMostLetters = 100;
  std::string name;
  for (const unsigned char letter : kernel.substr(0, kMostLetters)) {
    if (std::isalnum(letter) != 0 || letter == '_') {
      name += static_cast<char>(letter);
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.size() > 1 && name.ends_with('_') && !kernel.ends_with('_')) name.pop_back();
  const size_t use = ++uses[name];
  return fmt::format("{}{}{}", name, use > 1 ? fmt::format("-{}", use) : "", launch::kRecordingExtension);
}

// Buffers keep the names that they have now, so that --data and `compare` find them after a renaming.
void save(capture::Replay replay, const fs::path& path, std::vector<std::string>& notes) {
  std::map<uint64_t, std::string> names;
  for (const launch::Buffer& buffer : replay.launch.buffers) names[buffer.recorded_address] = buffer.name;
  std::vector<std::string> left_out;
  for (snapshot::Memory& piece : replay.snapshot.memory) {
    if (!piece.is_variable && names.contains(piece.address)) piece.name = names[piece.address];
    if (piece.contents.view.empty()) left_out.push_back(piece.name);
  }
  launch::save_recording(replay.snapshot, path);
  if (left_out.empty()) return;
  notes.push_back(fmt::format(
      "{} lacks the contents of '{}'{}. A recording holds up to {}, and a run's up to {}.", path.string(),
      left_out.front(), left_out.size() > 1 ? fmt::format(" and {} more", left_out.size() - 1) : "",
      format_bytes(snapshot::kRecordingLimits.snapshot_bytes),
      format_bytes(snapshot::kRecordingLimits.run_bytes)));
}

}  // namespace

void prepare_for_recordings(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw BadInput("--record: cannot make the folder '{}': {}", folder.string(), failure.message());
  }
  require_writable(folder / launch::kRecordingExtension);
}

void save_recordings(Report& report, capture::ProgramCode& code, const fs::path& folder) {
  constexpr size_t kMostNamed = 8;
  std::set<fs::path> taken;
  std::map<std::string, size_t> uses;
  std::vector<std::string> saved;
  size_t missed = 0;
  for (const Result& result : report.results) {
    try {
      std::optional<capture::Replay> replay =
          capture::replay_like({result.symbol, result.grid, result.block,
                                capture::traffic_of_launch(result.accesses, result.coverage)},
                               code, {.arch = result.arch, .workers = available_cores()}, taken);
      missed += replay ? 0 : 1;
      if (!replay) continue;
      taken.insert(replay->file);
      const std::string name = file_name(result.name, uses);
      save(std::move(*replay), folder / name, report.notes);
      saved.push_back(name);
    } catch (const Error& error) {
      report.notes.push_back(fmt::format("Warning: {} wasn't recorded: {}.", result.name, error.what()));
    }
  }
  if (!saved.empty()) {
    report.notes.push_back(
        fmt::format("Recorded in {}: {}{}.", folder.string(),
                    fmt::join(std::span(saved).first(std::min(saved.size(), kMostNamed)), ", "),
                    saved.size() > kMostNamed ? fmt::format(" and {} more", saved.size() - kMostNamed) : ""));
  }
  if (missed == 0) return;
  report.notes.push_back(fmt::format(
      "No launch was recorded for {}. That needs a counted launch with arguments of its own{}.",
      report::count(missed, "result", "results"),
      report.device ? ", outside any graph. A library's kernels are recorded only if --kernel names them"
                    : ""));
}

}  // namespace coalcheck::pipeline
