#include "snapshot/taker.h"

namespace coalcheck::snapshot {

namespace fs = std::filesystem;

std::optional<fs::path> Taker::claim(const Snapshot& launch) {
  constexpr size_t kMaxSnapshots = 1024;
  const std::lock_guard lock(mutex_);
  if (claimed_ == kMaxSnapshots) return std::nullopt;
  std::set<size_t>& known = arguments_[{launch.symbol, launch.grid, launch.block}];
  const size_t number = known.size();
  if (number == kMaxSnapshotsOfShape || !known.insert(std::hash<std::string>{}(launch.parameters)).second) {
    return std::nullopt;
  }
  // Most of the room is kept for the kernels that are still to come.
  if (number > 0 && (claimed_ > kMaxSnapshots / 4 || folder.used_bytes() > limits_.run_bytes / 4)) {
    return std::nullopt;
  }
  ++claimed_;
  fs::path file = folder.file_of(launch.symbol, launch.grid, launch.block, number);
  return fs::exists(file) ? std::nullopt : std::optional(std::move(file));  // From another process.
}

void Taker::take(Snapshot launch, const fs::path& file, std::vector<Memory> candidates, const Wanted& wanted,
                 const ReadMemory& read) const {
  const AddressMap map = map_of(candidates);
  std::vector<size_t> reached;
  std::map<size_t, bool> is_wanted;
  const auto reach = [&](size_t index, bool wants) {
    if (!is_wanted.contains(index) && reached.size() < kMaxPieces) reached.push_back(index);
    is_wanted[index] |= wants || wanted.everything;
  };
  map.scan(launch.parameters,
           [&](size_t offset, uint64_t, size_t index) { reach(index, wanted.pointers.contains(offset)); });
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (candidates[index].is_variable) reach(index, wanted.variables.contains(candidates[index].name));
  }
  // If not all fits, it is better to lose one large buffer than several small ones.
  std::ranges::stable_sort(reached, {}, [&](size_t index) { return candidates[index].size_bytes; });

  const uint64_t used_bytes = wanted.any() ? std::min(folder.used_bytes(), limits_.run_bytes) : 0;
  uint64_t room_bytes = std::min(limits_.snapshot_bytes, limits_.run_bytes - used_bytes);
  for (size_t next = 0; next < reached.size();) {
    const size_t index = reached[next++];
    Memory& piece = candidates[index];
    if (is_wanted[index] && piece.size_bytes <= room_bytes) piece.contents = read(piece);
    room_bytes -= piece.contents.view.size();
    map.scan(piece.contents.view, [&](size_t, uint64_t, size_t target) {
      piece.holds_pointers = true;
      reach(target, false);
    });
    launch.memory.push_back(piece);
  }

  const std::string description = describe(launch);
  std::vector<std::string_view> parts = {description};
  for (const Memory& piece : launch.memory) parts.push_back(piece.contents.view);
  write_private_file(file, parts);
}

std::string path_of_binary(const std::string& name) {
  std::error_code removed;
  return fs::canonical(name.empty() ? "/proc/self/exe" : name, removed);
}

}  // namespace coalcheck::snapshot
