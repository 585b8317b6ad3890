// Reading and writing whole files, with errors that name the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/interrupt.h"

namespace coalcheck {

// Throws BadInput if the file can't be read or is larger than `limit_bytes`.
std::string read_file(const std::filesystem::path& path, uint64_t limit_bytes);

// As read_file, without a UTF-8 byte order mark and with CRLF turned into LF. Also throws BadInput for a file
// in UTF-16.
std::string read_text(const std::filesystem::path& path, uint64_t limit_bytes);

// Up to `count` bytes from the start of a regular file. Empty if it is none, or can't be read.
std::string read_start(const std::filesystem::path& path, size_t count);

// The files in `folder` whose names start with `prefix`, sorted. None if the folder has been removed.
std::vector<std::filesystem::path> files_starting(const std::filesystem::path& folder,
                                                  std::string_view prefix);

// With its dot, and in lower case: ".ptx" for "K.PTX".
std::string extension_of(const std::filesystem::path& path);

// Throws BadInput unless write_file can be expected to succeed. Changes nothing.
void require_writable(const std::filesystem::path& path);

// Replaces a regular file in one step, so that no reader and no failure leaves half of it. It keeps its
// permissions.
void write_file(const std::filesystem::path& path, std::string_view content);

// `path` relative to `folder` where it lies below it, and absolute elsewhere.
std::string display_path(const std::filesystem::path& path,
                         const std::filesystem::path& folder = std::filesystem::current_path());

// A folder under $TMPDIR that only this user can enter. It is removed with its contents on destruction, which
// SIGTERM and SIGHUP wait for.
class TemporaryFolder {
 public:
  // Throws CannotMeasure if $TMPDIR is missing, full or read-only.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  DeferredTermination deferred_;
  std::filesystem::path path_;
};

}  // namespace coalcheck
