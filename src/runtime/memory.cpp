#include "runtime/memory.h"

#include "runtime/buffer_names.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"
#include "simulate/machine/address_space.h"
#include "simulate/machine/aliases.h"
#include "simulate/machine/region.h"
#include "support/numbers.h"
#include "support/text.h"
#include "support/zeros.h"

namespace coalcheck::runtime {
namespace {

using Kind = Allocation::Kind;
using Home = launch::Buffer::Home;

std::map<CUdeviceptr, Allocation*> by_address;

size_t if_it_can_fit(Kind kind, size_t size_bytes) {
  require(kind == Kind::reservation || size_bytes <= memory_bytes(the_gpu()), CUDA_ERROR_OUT_OF_MEMORY);
  if (size_bytes <= simulate::kMaxBufferBytes) return size_bytes;
  throw CannotMeasure("it allocates {}, and the limit for one allocation is {}", format_bytes(size_bytes),
                      format_bytes(simulate::kMaxBufferBytes));
}

// A kernel that is waiting may have used the memory, and its counts refer to it.
void release(uint64_t simulated_address) {
  static std::vector<uint64_t> postponed;
  postponed.push_back(simulated_address);
  if (the_runtime().queue.has_paused_task()) return;
  for (const uint64_t address : std::exchange(postponed, {})) the_device().release(address);
}

}  // namespace

Allocation::Allocation(Kind its_kind, size_t its_size_bytes, void* registered)
    : kind(its_kind), size_bytes(if_it_can_fit(kind, its_size_bytes)), name(name_next_allocation()) {
  const std::shared_ptr<std::byte> storage =
      kind == Kind::registered
          ? std::shared_ptr<std::byte>(static_cast<std::byte*>(registered), [](std::byte*) {})
          : reserve_zeros(size_bytes);
  const Home home = is_on_device() ? Home::device : kind == Kind::managed ? Home::managed : Home::pinned_host;
  address = the_device().allocate(
      {.name = name, .size_bytes = size_bytes, .given = true, .storage = storage, .home = home});
  if (!is_on_device()) address = address_of(storage.get());
  by_address[address] = this;
}

Allocation::~Allocation() {
  by_address.erase(address);
  free_name(name);
  const uint64_t simulated_address = the_device().locate(address).start;
  if (the_runtime().read_backs) the_runtime().read_backs->freeing(simulated_address);
  release(simulated_address);
}

void Allocation::take() {
  if (is_taken()) return;
  self_ = shared_from_this();
  if (kind < Kind::reservation) used_bytes() += size_bytes;
  if (!pool) return;
  pool->most_used_bytes = std::max(pool->most_used_bytes, pool->used_bytes += size_bytes);
  pool->reserved_bytes = std::max(pool->reserved_bytes, reserved_for(pool->used_bytes));
}

void Allocation::free() {
  const std::shared_ptr<Allocation> last = std::move(self_);
  if (!last) return;
  if (kind < Kind::reservation) used_bytes() -= size_bytes;
  if (!pool) return;
  pool->used_bytes -= size_bytes;
  if (pool.get() != &graph_pool()) pool->trim(pool->release_threshold_bytes);
}

Allocation& allocate(Kind kind, size_t size_bytes, void* registered) {
  require(kind >= Kind::reservation || size_bytes <= free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
  const auto allocation = std::make_shared<Allocation>(kind, size_bytes, registered);
  allocation->take();
  return *allocation;
}

void free_all_of(const Context& context) {
  for (auto entry = by_address.begin(); entry != by_address.end();) {
    Allocation& allocation = *(entry++)->second;
    if (allocation.context == &context) allocation.free();
  }
}

uint64_t reserved_for(uint64_t used_bytes) {
  constexpr uint64_t kPieceBytes = 32 << 20;
  return round_up(used_bytes, kPieceBytes);
}

uint64_t& used_bytes() {
  static uint64_t bytes = 0;
  return bytes;
}

uint64_t free_bytes() { return memory_bytes(the_gpu()) - std::min(memory_bytes(the_gpu()), used_bytes()); }

Pool& graph_pool() {
  static const auto kPool = std::make_shared<Pool>();
  return *kPool;
}

Allocation* allocation_over(CUdeviceptr address, size_t size_bytes) {
  const auto later = by_address.lower_bound(address + size_bytes);
  if (later == by_address.begin()) return nullptr;
  Allocation* last = std::prev(later)->second;
  return last->address + last->size_bytes > address ? last : nullptr;
}

Allocation& allocation_from(CUdeviceptr address) {
  const auto found = by_address.find(address);
  require(found != by_address.end());
  return *found->second;
}

const std::map<CUdeviceptr, Allocation*>& allocations() { return by_address; }

simulate::Device::Location locate(CUdeviceptr address) {
  const auto location = the_device().locate(address);
  const bool is_inside = location.buffer != nullptr && location.buffer->storage &&
                         static_cast<uint64_t>(location.offset_bytes) < location.buffer->size_bytes;
  return is_inside ? location : simulate::Device::Location{};
}

std::byte* bytes_at(CUdeviceptr address, size_t size_bytes, bool on_device) {
  const auto [buffer, start, offset_bytes] = locate(address);
  if (buffer != nullptr) {
    require(size_bytes <= buffer->size_bytes.value_or(0) - offset_bytes);
    const Allocation* allocation = allocation_over(address);
    if (allocation != nullptr && allocation->kind == Kind::reservation) {
      for (CUdeviceptr granule = address - address % kGranuleBytes; granule < address + size_bytes;
           granule += kGranuleBytes) {
        require(allocation->usable_granules.contains(granule));
      }
    }
    return buffer->storage.get() + offset_bytes;
  }
  require(!on_device && address != 0 && address < simulate::kHostAddressLimit &&
          !simulate::Aliases::covers(address));
  return reinterpret_cast<std::byte*>(address);
}

}  // namespace coalcheck::runtime

void CUmemPoolHandle_st::trim(uint64_t kept_bytes) {
  reserved_bytes =
      coalcheck::runtime::reserved_for(std::max(used_bytes, std::min(kept_bytes, reserved_bytes)));
}
