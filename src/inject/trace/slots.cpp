#include "inject/trace/slots.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "inject/common/driver_api.h"
#include "inject/trace/own_work.h"
#include "inject/trace/read_table.h"

namespace coalcheck::inject {
namespace {

namespace trace = gpu::trace;

constexpr uint64_t kMinCapacity = 512;
constexpr uint64_t kMaxCapacity = 4096;
constexpr size_t kScratchBytes = trace::kScratchWords * sizeof(trace::Word);
constexpr size_t kDeviceBytes = kScratchBytes + table_bytes(kMaxCapacity);
// The flags, the table, and samples in what is left.
constexpr size_t kHostBytes = 640 << 10;
constexpr size_t kFlagBytes = alignof(trace::Table);
constexpr size_t kSlotsAtOnce = 16;
constexpr size_t kMaxSlots = 1024;

static_assert(2 * kMaxSlots <= trace::kDirectorySize);

struct Flags {
  uint32_t arrived;
  uint32_t started;
};

Flags& flags_in(char* host) { return *reinterpret_cast<Flags*>(host); }

}  // namespace

trace::Table Slot::start(uint64_t code_bytes, bool samples_all) {
  constexpr uint64_t kCodeBytesPerEntry = 32;  // Two instructions.
  capacity_ = std::clamp(std::bit_ceil(code_bytes / kCodeBytesPerEntry), kMinCapacity, kMaxCapacity);
  flags_in(host_) = {};
  const size_t used_bytes = kFlagBytes + size_bytes();
  return {reinterpret_cast<trace::Sample*>(host_ + used_bytes), &flags_in(host_).started, capacity_,
          static_cast<uint32_t>((kHostBytes - used_bytes) / sizeof(trace::Sample)), samples_all ? 1U : 0U};
}

std::span<trace::Listing> Slot::start_directory() {
  const std::span directory(reinterpret_cast<trace::Listing*>(start(0, false).samples),
                            trace::kDirectorySize);
  std::ranges::fill(directory, trace::Listing{});
  return directory;
}

size_t Slot::size_bytes() const { return table_bytes(capacity_); }

void Slot::copy_back(CUstream stream) const {
  constexpr std::string_view kDoing = "copy a launch's counts";
  gpu::check(cuda().cuMemcpyDtoHAsync(host_ + kFlagBytes, device_, size_bytes(), stream), kDoing);
  gpu::check(cuda().cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(host_), 1, 0), kDoing);
}

bool Slot::started() const { return std::atomic_ref(flags_in(host_).started) != 0; }

bool Slot::arrived() const { return std::atomic_ref(flags_in(host_).arrived) != 0; }

const trace::Table& Slot::host_table() const {
  return *reinterpret_cast<const trace::Table*>(host_ + kFlagBytes);
}

std::vector<Slot> Slots::take(size_t count) {
  const std::lock_guard lock(mutex_);
  const auto first = free_.end() - static_cast<ptrdiff_t>(std::min(count, free_.size()));
  std::vector<Slot> taken(first, free_.end());
  free_.erase(first, free_.end());
  return taken;
}

void Slots::give_back(const Slot& slot) {
  const std::lock_guard lock(mutex_);
  free_.push_back(slot);
}

size_t Slots::total() const {
  const std::lock_guard lock(mutex_);
  return total_;
}

size_t Slots::limit() const {
  const std::lock_guard lock(mutex_);
  return out_of_memory_ ? total_ : kMaxSlots;
}

bool Slots::grow() {
  if (total() >= limit()) return false;
  CUdeviceptr device = 0;
  void* host = nullptr;
  const OwnWork own;
  CUresult result = gpu::driver().cuMemAlloc(&device, kSlotsAtOnce * kDeviceBytes);
  if (result == CUDA_SUCCESS) {
    result = cuda().cuMemHostAlloc(&host, kSlotsAtOnce * kHostBytes, CU_MEMHOSTALLOC_DEVICEMAP);
    if (result != CUDA_SUCCESS) gpu::driver().cuMemFree(device);
  }
  if (total() == 0) gpu::check(result, "allocate room for counts");

  const std::lock_guard lock(mutex_);
  out_of_memory_ = result != CUDA_SUCCESS;
  if (out_of_memory_) return false;
  for (size_t index = 0; index < kSlotsAtOnce; ++index) {
    free_.emplace_back(device + index * kDeviceBytes + kScratchBytes,
                       static_cast<char*>(host) + index * kHostBytes);
  }
  total_ += kSlotsAtOnce;
  any_table_ = device;
  return true;
}

CUdeviceptr Slots::any_table() const {
  const std::lock_guard lock(mutex_);
  return any_table_;
}

}  // namespace coalcheck::inject
