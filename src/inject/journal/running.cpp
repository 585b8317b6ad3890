#include "inject/journal/running.h"

#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "support/files.h"

namespace coalcheck::inject {
namespace fs = std::filesystem;
namespace {

constexpr const char* kMarkPrefix = "running-";

// An exec keeps the number, so the new program takes the mark over.
fs::path own_mark(const fs::path& folder) { return folder / (kMarkPrefix + std::to_string(getpid())); }

}  // namespace

void mark_running(const fs::path& folder) {
  if (!folder.empty()) mkdir(own_mark(folder).c_str(), S_IRWXU);
}

void mark_finished(const fs::path& folder) {
  if (!folder.empty()) rmdir(own_mark(folder).c_str());
}

uint64_t count_unfinished(const fs::path& folder) { return files_starting(folder, kMarkPrefix).size(); }

}  // namespace coalcheck::inject
