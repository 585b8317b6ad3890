#include "support/cache.h"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "support/counts.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace coalcheck {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kDefaultMib = 256;
constexpr uint64_t kDiskBlockBytes = 4096;
constexpr int64_t kMostMib = int64_t{1} << 30;
// Only files with this extension are ever removed. A change of the format needs another one.
constexpr std::string_view kExtension = ".coalcheck1";

struct Store {
  fs::path folder;
  uint64_t limit_bytes = 0;

  fs::path file_of(std::string_view packed_key) const { return folder / (digest(packed_key) += kExtension); }
};

std::optional<Store> open_store() {
  const std::string limit = environment_variable("COALCHECK_CACHE_MIB");
  const int64_t mib = limit.empty() ? kDefaultMib : parse_count(limit).value_or(-1);
  if (mib < 0 || mib > kMostMib) {
    throw BadInput("COALCHECK_CACHE_MIB must be a number of MiB, or 0 for no cache, not '{}'", limit);
  }
  const fs::path own = environment_variable("COALCHECK_CACHE_DIR");
  const fs::path xdg = environment_variable("XDG_CACHE_HOME");
  const fs::path home = environment_variable("HOME");
  if (mib == 0 || (own.empty() && !xdg.is_absolute() && !home.is_absolute())) return std::nullopt;
  return Store{!own.empty() ? own : (xdg.is_absolute() ? xdg : home / ".cache") / "coalcheck",
               static_cast<uint64_t>(mib) << 20};
}

// Each field is its length in decimal, a line break, and its bytes.
std::string packed(const CacheFields& fields) {
  std::string text;
  for (const std::string& field : fields) text += fmt::format("{}\n{}", field.size(), field);
  return text;
}

CacheFields unpacked(std::string_view text) {
  CacheFields fields;
  while (!text.empty()) {
    const size_t end = text.find('\n');
    const auto length = parse_number<size_t>(text.substr(0, end));
    if (end == std::string_view::npos || !length || *length > text.size() - end - 1) return {};
    fields.emplace_back(text.substr(end + 1, *length));
    text.remove_prefix(end + 1 + *length);
  }
  return fields;
}

void evict(const Store& store) {
  struct Entry {
    fs::file_time_type used;
    uint64_t size_bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(store.folder)) {
    std::error_code gone;  // Another run may be evicting too.
    if (file.path().extension() != kExtension) continue;
    Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total_bytes = 0;
  for (const Entry& entry : entries) {
    std::error_code gone;
    total_bytes += std::max(entry.size_bytes, kDiskBlockBytes);
    if (total_bytes > store.limit_bytes) fs::remove(entry.path, gone);
  }
}

}  // namespace

bool cache_is_on() { return open_store().has_value(); }

std::optional<CacheFields> find_in_cache(const CacheFields& key) {
  const std::optional<Store> store = open_store();
  if (!store) return std::nullopt;
  const std::string packed_key = packed(key);
  const fs::path file = store->file_of(packed_key);
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return std::nullopt;
  try {
    const CacheFields entry = unpacked(read_file(file, store->limit_bytes));
    if (entry.size() != 3 || entry[0] != packed_key || entry[1] != digest(entry[2])) return std::nullopt;
    fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
    return unpacked(entry[2]);
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

void store_in_cache(const CacheFields& key, const CacheFields& value) {
  const std::optional<Store> store = open_store();
  if (!store) return;
  const std::string packed_key = packed(key);
  const std::string packed_value = packed(value);
  if (packed_key.size() + packed_value.size() > store->limit_bytes) return;
  try {
    // The entries hold the user's code.
    if (fs::create_directories(store->folder)) fs::permissions(store->folder, fs::perms::owner_all);
    write_file(store->file_of(packed_key), packed({packed_key, digest(packed_value), packed_value}));
    // Listing the folder after every entry would take time that grows with the square of their number.
    static std::atomic<uint64_t> unchecked_bytes = UINT64_MAX / 2;
    unchecked_bytes += packed_value.size() + kDiskBlockBytes;
    if (unchecked_bytes < store->limit_bytes / 16) return;
    unchecked_bytes = 0;
    evict(*store);
  } catch (const std::runtime_error&) {
    return;  // A full or read-only disk only costs time.
  }
}

std::string digest(std::string_view content) {
  return fmt::format("{:016x}-{}", std::hash<std::string_view>()(content), content.size());
}

std::string program_stamp(const std::string& path) {
  std::error_code missing;
  const fs::path real = fs::canonical(path, missing);
  if (missing) return path;
  return fmt::format("{} {} {}", real.string(), fs::file_size(real, missing),
                     fs::last_write_time(real, missing).time_since_epoch().count());
}

}  // namespace coalcheck
