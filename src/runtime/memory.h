// The program's allocations, and how the host reaches their bytes. The lock must be held.
#pragma once

#include <string>

#include "runtime/context.h"
#include "simulate/device.h"

// A pool only counts, as addresses cost nothing here.
struct CUmemPoolHandle_st : coalcheck::runtime::Handle<CUmemPoolHandle_st> {
  // Gives up reserved memory, down to that size or to what is in use.
  void trim(uint64_t kept_bytes);

  bool is_on_host = false;
  uint64_t limit_bytes = UINT64_MAX;
  uint64_t used_bytes = 0;
  uint64_t most_used_bytes = 0;
  uint64_t reserved_bytes = 0;
  uint64_t release_threshold_bytes = 0;
  std::array<int, 3> reuses{1, 1, 1};  // The three policies for reuse.
};

namespace coalcheck::runtime {

using Pool = CUmemPoolHandle_st;

inline constexpr size_t kGranuleBytes = 2 << 20;  // Of virtual memory.

// What a pool takes from the GPU to hold that much.
uint64_t reserved_for(uint64_t used_bytes);

// Its addresses are valid for as long as it lives. It lives while it is taken, or while a graph or pending
// work refers to it.
class Allocation : public std::enable_shared_from_this<Allocation> {
 public:
  // A reservation is for virtual memory, and has none of its own.
  enum class Kind { device, pooled, reservation, managed, pinned, registered };

  // For Kind::registered, `registered` is the program's own memory. Throws a Failure if it can never fit.
  Allocation(Kind its_kind, size_t its_size_bytes, void* registered = nullptr);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  // From `take` until `free`, it counts as memory in use. Each does nothing the second time.
  void take();
  void free();
  bool is_taken() const { return self_ != nullptr; }
  bool is_on_device() const { return kind <= Kind::reservation; }

  const Kind kind;
  const size_t size_bytes;
  const uint64_t id = next_id();
  const std::string name;
  CUdeviceptr address = 0;  // Only managed and pinned memory has a real one of the host.
  unsigned flags = 0;
  Context* context = nullptr;  // Null if it outlives contexts.
  std::shared_ptr<Pool> pool;
  uint64_t allocating_graph = 0;  // By id. If that graph frees it, no other may.
  std::set<uint64_t> freeing_graphs;
  std::set<CUdeviceptr> usable_granules;  // Of a reservation, those that are mapped and open to the GPU.

 private:
  std::shared_ptr<Allocation> self_;
};

// Makes one and takes it. Throws a Failure if there is no room.
Allocation& allocate(Allocation::Kind kind, size_t size_bytes, void* registered = nullptr);
void free_all_of(const Context& context);

// Of device memory.
uint64_t& used_bytes();
uint64_t free_bytes();
// It counts the allocations of graphs.
Pool& graph_pool();

// One that overlaps these bytes. Null if there is none.
Allocation* allocation_over(CUdeviceptr address, size_t size_bytes = 1);
// Throws a Failure unless one starts there.
Allocation& allocation_from(CUdeviceptr address);
const std::map<CUdeviceptr, Allocation*>& allocations();

// Has no buffer unless the address is inside an allocation or a variable.
simulate::Device::Location locate(CUdeviceptr address);

// Where the host finds `size_bytes` at a host or device address. Throws a Failure if they overrun an
// allocation, or if `on_device` is set and the GPU can't reach them.
std::byte* bytes_at(CUdeviceptr address, size_t size_bytes, bool on_device);

// Throws a Failure unless it is the host or the one GPU.
inline void check_location(CUmemLocation location, CUresult for_another_gpu = CUDA_ERROR_INVALID_DEVICE) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  require(location.type != CU_MEM_LOCATION_TYPE_DEVICE || location.id == 0, for_another_gpu);
}

inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace coalcheck::runtime
