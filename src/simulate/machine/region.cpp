#include "simulate/machine/region.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace coalcheck::simulate {

Region::Region(launch::Buffer description, Sources missing, RegionTotals& totals)
    : buffer(std::move(description)),
      limit_bytes(std::min(buffer.size_bytes.value_or(kMaxBufferBytes), kMaxBufferBytes)),
      source(missing),
      totals_(totals),
      tables_(limit_bytes / kPageBytes / kPagesPerTable + 1) {}

Region::~Region() {
  drop_pages();
  if (is_used_) totals_.used.erase(this);
}

void Region::enlist() {
  if (is_used_.exchange(true)) return;
  const std::lock_guard lock(totals_.mutex);
  totals_.used.insert(this);
}

bool Region::reset() {
  preset &= !written;
  written = steers = false;
  page_marks = {};
  is_used_ = buffer.storage && !owned_pages_.empty();
  return !is_used_;
}

std::byte* Region::create_page(uint64_t index) {
  enlist();
  const std::lock_guard lock(mutex_);
  std::atomic<Table*>& table = tables_[index / kPagesPerTable];
  if (table == nullptr) table = &owned_tables_.emplace_back();
  std::atomic<std::byte*>& entry = (*table)[index % kPagesPerTable];
  if (entry == nullptr) {
    if (totals_.resident_bytes >= kMaxResidentBytes && !buffer.storage) throw OutOfMemory::of_pages;
    totals_.resident_bytes += kPageBytes;
    has_pages_ = true;
    Page& fresh = owned_pages_.emplace_back();
    if (buffer.storage) {
      copy_stored(index * kPageBytes, fresh.bytes);
    } else if (buffer.contents) {
      buffer.contents(index * kPageBytes, fresh.bytes);
    }
    entry = fresh.bytes.data();
  }
  return entry;
}

void Region::drop_pages() {
  if (owned_tables_.empty()) return;
  totals_.resident_bytes -= owned_pages_.size() * kPageBytes;
  for (std::atomic<Table*>& table : tables_) table = nullptr;
  owned_tables_.clear();
  owned_pages_.clear();
}

void Region::copy_stored(uint64_t offset, std::span<std::byte> bytes) const {
  std::copy_n(buffer.storage.get() + offset, std::min(bytes.size(), limit_bytes - offset), bytes.begin());
}

void Region::drop_originals() {
  if (buffer.storage) drop_pages();
}

// A region asks its contents only for whole pages.
launch::Contents Region::originals() {
  return [this](uint64_t offset, std::span<std::byte> page) {
    const std::byte* kept = own_page(offset / kPageBytes);
    if (kept == nullptr) return copy_stored(offset, page);
    std::copy_n(kept, page.size(), page.begin());
  };
}

Mark* Region::marks(uint64_t index, bool create) {
  if (!is_used_.load(std::memory_order_relaxed)) enlist();
  if (page_marks.size_bytes() > kMaxMarkBytes) throw OutOfMemory::of_marks;
  return page_marks.page(index, create, Mark::of(source, 0));
}

std::vector<std::byte> Region::read(uint64_t offset, uint64_t size_bytes) {
  std::vector<std::byte> bytes(std::min(size_bytes, limit_bytes - std::min(offset, limit_bytes)));
  for (uint64_t done = 0, length = 0; done < bytes.size(); done += length) {
    const uint64_t within = (offset + done) % kPageBytes;
    length = std::min(kPageBytes - within, bytes.size() - done);
    const std::byte* found = page((offset + done) / kPageBytes, false);
    if (found != nullptr) std::memcpy(&bytes[done], found + within, length);
  }
  return bytes;
}

void Region::write(uint64_t offset, std::span<const std::byte> bytes) {
  assert(offset <= limit_bytes && bytes.size() <= limit_bytes - offset);
  for (uint64_t done = 0, length = 0; done < bytes.size(); done += length) {
    const uint64_t within = (offset + done) % kPageBytes;
    length = std::min(kPageBytes - within, bytes.size() - done);
    const std::span<const std::byte> part = bytes.subspan(done, length);
    const bool only_zeros = std::ranges::all_of(part, [](std::byte byte) { return byte == std::byte{}; });
    std::byte* found = page((offset + done) / kPageBytes, !only_zeros || buffer.storage);
    if (found != nullptr) std::ranges::copy(part, found + within);
  }
}

}  // namespace coalcheck::simulate
