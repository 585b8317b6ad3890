// The source files that accesses name, each read and scanned once however many results ask for it.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "source/accept_comments.h"
#include "types/source_line.h"

namespace coalcheck {

struct Access;

// The text of a source file that isn't on disk, such as a built-in pattern's.
using SourceLookup = std::function<std::optional<std::string>(const std::string& file)>;

// Any thread may ask. A file that can't be read is empty, since a library's sources are seldom at hand.
class SourceFiles {
 public:
  explicit SourceFiles(SourceLookup lookup = {}) : lookup_(std::move(lookup)) {}

  const std::string& text(const std::string& file) const { return load(file).text; }
  const AcceptComments& comments(const std::string& file) const { return load(file).comments; }

  // The reason of the accept comment that covers a frame of `stack`, which is innermost first. Of several,
  // the outermost is the most particular, and is given.
  std::optional<std::string> accepted(const std::vector<SourceLine>& stack) const;

  // Sets `accepted` on the rows of one result, and returns a note for each comment that it sets aside. Those
  // are comments inside an accessor through which several callers waste traffic: the reason was written for
  // one of them, and a gate must not pass the others unseen.
  std::vector<std::string> mark_accepted(std::vector<Access>& rows) const;

 private:
  struct File {
    std::string text;
    AcceptComments comments;
  };
  const File& load(const std::string& file) const;

  SourceLookup lookup_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, File> files_;
};

}  // namespace coalcheck
