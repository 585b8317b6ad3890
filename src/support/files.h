#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace coalcheck {

// Throws BadInput if the file can't be read or is larger than `limit_bytes`.
std::string read_file(const std::filesystem::path& path, uint64_t limit_bytes);

// As read_file, without a UTF-8 byte order mark and with CRLF turned into LF.
std::string read_text(const std::filesystem::path& path, uint64_t limit_bytes);

// With its dot, and in lower case: ".ptx" for "K.PTX".
std::string extension_of(const std::filesystem::path& path);

// Throws BadInput unless write_file can be expected to succeed. Changes nothing.
void require_writable(const std::filesystem::path& path);

// Replaces a regular file in one step, so that no reader and no failure leaves half of it. It keeps its
// permissions.
void write_file(const std::filesystem::path& path, std::string_view content);

// `path` relative to the working directory where it lies below it, and absolute elsewhere.
std::string display_path(const std::filesystem::path& path);

// A folder that only this user can enter, removed with its contents on destruction.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace coalcheck
