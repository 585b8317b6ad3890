#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "gpu/lines/line_table.h"
#include "inject/journal/records.h"

namespace coalcheck::capture {

// The user's lines for instructions, from the cubins that a program's processes saved in a folder.
class SourceLines {
 public:
  explicit SourceLines(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Empty without line information.
  gpu::UserLines at(const inject::Place& place);

  // Sentences about cubins that couldn't be read.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  std::optional<gpu::LineTable> load(const std::string& cubin);

  std::filesystem::path folder_;
  std::map<std::string, std::optional<gpu::LineTable>> tables_;
  std::map<std::string, std::string> reported_files_;
  std::set<std::string> notes_;
};

}  // namespace coalcheck::capture
