#include "source/source_files.h"

#include <filesystem>
#include <set>

#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "types/access.h"
#include "types/access_id.h"
#include "types/names.h"

namespace coalcheck {
namespace {

constexpr uint64_t kMaxSourceBytes = 64 << 20;

std::string read_source(const std::string& file, const SourceLookup& lookup) {
  if (auto text = lookup ? lookup(file) : std::nullopt) return *text;
  std::error_code ignored;
  try {
    return std::filesystem::is_regular_file(file, ignored) ? read_text(file, kMaxSourceBytes) : "";
  } catch (const BadInput&) {
    return "";
  }
}

}  // namespace

const SourceFiles::File& SourceFiles::load(const std::string& file) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = files_.find(file); found != files_.end()) return found->second;
  std::string text = read_source(file, lookup_);
  AcceptComments comments(file, text);
  return files_.emplace(file, File{std::move(text), std::move(comments)}).first->second;
}

std::optional<std::string> SourceFiles::accepted(const std::vector<SourceLine>& stack) const {
  for (size_t index = stack.size(); index-- > 0;) {
    const SourceLine& frame = stack[index];
    if (frame.line == 0) continue;
    if (auto reason = comments(frame.file).reason_for(frame.line)) return reason;
  }
  return std::nullopt;
}

std::vector<std::string> SourceFiles::mark_accepted(std::vector<Access>& rows) const {
  const auto line_of = [](const SourceLine& frame) { return SourceLine{frame.file, frame.line}; };
  std::map<SourceLine, std::set<SourceLine>> wasteful_callers;  // By a line inside an accessor.
  for (const Access& row : rows) {
    if (row.verdict == Verdict::coalesced || row.verdict == Verdict::conflict_free) continue;
    for (auto frame = row.stack.begin(); frame != row.stack.end() && *frame != row.source; ++frame) {
      wasteful_callers[line_of(*frame)].insert(line_of(row.source));
    }
  }
  std::vector<std::string> notes;
  for (Access& row : rows) {
    std::vector<SourceLine> stack = id_of(row).stack;
    std::erase_if(stack, [&](const SourceLine& frame) {
      const auto callers = wasteful_callers.find(line_of(frame));
      if (callers == wasteful_callers.end() || callers->second.size() < 2 || !accepted({frame})) return false;
      add_if_new(
          notes,
          fmt::format("The 'coalcheck: accept' comment for {} is in a helper that wastes traffic for {} "
                      "callers, so it accepts nothing. Move it to the line of each caller that is meant.",
                      to_string(frame), callers->second.size()));
      return true;
    });
    row.accepted = accepted(stack);
  }
  return notes;
}

}  // namespace coalcheck
