// One buffer or variable. Its memory is sparse: a page exists once it holds something other than zeros. So a
// buffer can be as large as its kernel needs, and a huge launch on zero-filled data costs no memory.
//
// A buffer with launch::Buffer::storage keeps its bytes there instead. The region's pages then hold the old
// contents of those pages that were written since GlobalMemory::keep_originals.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <span>
#include <unordered_set>
#include <vector>

#include "launch/launch.h"
#include "simulate/machine/marks.h"

namespace coalcheck::simulate {

inline constexpr uint64_t kMaxBufferBytes = uint64_t{64} << 30;
inline constexpr uint64_t kMaxResidentBytes = uint64_t{2} << 30;  // The pages of all of a device's regions.
inline constexpr uint64_t kMaxMarkBytes = uint64_t{4} << 30;      // The marks of one region.

// Thrown when kMaxResidentBytes or kMaxMarkBytes would be exceeded.
enum class OutOfMemory { of_pages, of_marks };

class Region;

// What the regions of one device share.
struct RegionTotals {
  std::atomic<uint64_t> resident_bytes = 0;
  bool keeps_originals = false;  // For the regions with storage.
  std::mutex mutex;
  // Those that a launch has left anything in. The next one resets only these, as a program may have many
  // more.
  std::unordered_set<Region*> used;
};

class Region {
 public:
  Region(launch::Buffer description, Sources missing, RegionTotals& totals);
  ~Region();

  // Null for a page of zeros that doesn't exist, unless `create`. Safe on any thread.
  std::byte* page(uint64_t index, bool create) {
    if (buffer.storage) {
      if (create && totals_.keeps_originals && own_page(index) == nullptr) create_page(index);
      return buffer.storage.get() + index * kPageBytes;
    }
    std::byte* found = own_page(index);
    return found != nullptr || !(create || buffer.contents) ? found : create_page(index);
  }
  // The host address of the whole region. Null if it is paged, or if a write must first save the old page.
  std::byte* whole(bool writes) const {
    return writes && totals_.keeps_originals ? nullptr : buffer.storage.get();
  }
  // For when `whole` is null: the host address of a range within one existing page. Otherwise null.
  std::byte* contiguous(uint64_t offset, uint64_t size_bytes) const {
    std::byte* found =
        offset % kPageBytes + size_bytes <= kPageBytes ? own_page(offset / kPageBytes) : nullptr;
    if (found == nullptr) return nullptr;
    return buffer.storage ? buffer.storage.get() + offset : found + offset % kPageBytes;
  }
  // Whether it is sure to hold nothing but zeros, as a buffer without data does until it is written.
  bool is_blank() const {
    return !has_pages_.load(std::memory_order_relaxed) && !buffer.contents && !buffer.storage;
  }
  // Like `page`, for the page's taint marks. They are kept only while blocks run one at a time.
  Mark* marks(uint64_t index, bool create);
  // Gives fewer bytes if the region ends.
  std::vector<std::byte> read(uint64_t offset, uint64_t size_bytes);
  // The bytes must lie within the region.
  void write(uint64_t offset, std::span<const std::byte> bytes);

  void note_use(bool reads_to_steer, bool writes) {
    if (!is_used_.load(std::memory_order_relaxed)) enlist();
    if (reads_to_steer && !steers.load(std::memory_order_relaxed)) steers = true;
    if (writes && !written.load(std::memory_order_relaxed)) written = true;
  }

  // Forgets the launch. Returns true if it then has no saved pages either, and may leave RegionTotals::used.
  bool reset();

  // For a buffer with storage. The first discards the pages saved so far. The second gives the old bytes.
  void drop_originals();
  launch::Contents originals();

  launch::Buffer buffer;
  const uint64_t limit_bytes;
  Sources source;       // Its missing-data bit (see taint.h). Zero if the data was given.
  uint64_t serial = 0;  // Numbers the regions of its device from 1, and is never reused.
  bool is_variable = false;
  bool constant = false;    // Read-only, and served by the constant cache, not by sectors.
  bool math_table = false;  // A math library table, too small for any data to raise a full warp's cost.
  bool preset = false;      // A variable that holds its initial value, though host code could change that.

  // These three are about the current launch.
  std::atomic<bool> written = false;
  std::atomic<bool> steers = false;  // A value read here could reach an address or a branch.
  Marks page_marks;

 private:
  static constexpr uint64_t kPagesPerTable = 4096;
  using Table = std::array<std::atomic<std::byte*>, kPagesPerTable>;
  struct alignas(32) Page {
    std::array<std::byte, kPageBytes> bytes;
  };

  std::byte* own_page(uint64_t index) const {
    const Table* table = tables_[index / kPagesPerTable].load(std::memory_order_acquire);
    return table != nullptr ? (*table)[index % kPagesPerTable].load(std::memory_order_acquire) : nullptr;
  }
  std::byte* create_page(uint64_t index);
  void enlist();
  void drop_pages();
  void copy_stored(uint64_t offset, std::span<std::byte> bytes) const;

  RegionTotals& totals_;
  std::vector<std::atomic<Table*>> tables_;
  std::mutex mutex_;
  std::list<Table> owned_tables_;
  std::list<Page> owned_pages_;
  std::atomic<bool> is_used_ = false;
  std::atomic<bool> has_pages_ = false;
};

}  // namespace coalcheck::simulate
