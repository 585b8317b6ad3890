#include "capture/program/source_lines.h"

#include "support/error.h"
#include "support/files.h"

namespace coalcheck::capture {

std::optional<gpu::LineTable> SourceLines::load(const std::string& cubin) {
  constexpr uint64_t kMaxCubinBytes = uint64_t{2} << 30;
  try {
    return gpu::LineTable(read_file(folder_ / cubin, kMaxCubinBytes));
  } catch (const Error& error) {
    notes_.insert(fmt::format("Some accesses have no source line, because {}.", error.what()));
    return std::nullopt;
  }
}

gpu::UserLines SourceLines::at(const inject::Place& place) {
  if (place.cubin.empty()) return {};
  auto table = tables_.find(place.cubin);
  if (table == tables_.end()) table = tables_.emplace(place.cubin, load(place.cubin)).first;
  if (!table->second) return {};
  return table->second->user_lines(place.function, place.offset, [&](const std::string& file) {
    const auto [known, is_new] = reported_files_.try_emplace(file);
    if (is_new) known->second = users_file(file);
    return known->second;
  });
}

}  // namespace coalcheck::capture
