// Takes snapshots inside a program's process, on a GPU or on the CPU. Any thread may call.
//
// A kernel's launches at one shape may end up in several results. So the first few that have other arguments
// each get a snapshot, and coalcheck later picks the one that is most like a result.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "snapshot/folder.h"

namespace coalcheck::snapshot {

inline constexpr size_t kMaxSnapshotsOfShape = 8;

// Limits on the contents of memory. What doesn't fit is left out, and counts as data that wasn't given.
struct Limits {
  uint64_t snapshot_bytes;
  uint64_t run_bytes;  // Of all processes together.
};
inline constexpr Limits kRecordingLimits{kMaxContentsBytes, uint64_t{8} << 30};
inline constexpr Limits kEstimateLimits{192 << 20, 384 << 20};

// The contents of a piece of memory. None if it can't be read.
using ReadMemory = std::function<SharedBytes(const Memory&)>;

class Taker {
 public:
  Taker(const std::filesystem::path& run_folder, Limits limits) : folder(run_folder), limits_(limits) {}

  // The file for a snapshot of this launch, unless none is needed. `launch` has no memory yet.
  std::optional<std::filesystem::path> claim(const Snapshot& launch);

  // Saves the launch with the module's variables among `candidates`, and those allocations that its arguments
  // or those variables lead to. Throws BadInput if that fails.
  void take(Snapshot launch, const std::filesystem::path& file, std::vector<Memory> candidates,
            const Wanted& wanted, const ReadMemory& read) const;

  const Folder folder;

 private:
  const Limits limits_;
  std::mutex mutex_;
  std::map<std::tuple<std::string, Dim3, Dim3>, std::set<size_t>> arguments_;  // Their hashes.
  size_t claimed_ = 0;
};

// The absolute path of a binary, as the dynamic linker names it. That name is empty for the program itself.
std::string path_of_binary(const std::string& name);

}  // namespace coalcheck::snapshot
