// Addresses and physical memory that a program maps to each other itself. The host's mmap does the same here,
// so a piece can be mapped twice, or moved. A kernel's access to a reserved address with no memory goes
// unnoticed.
#include <sys/mman.h>

#include "runtime/memory.h"

using namespace coalcheck::runtime;

namespace {

struct Physical : Handle<Physical> {
  Physical(size_t size, const CUmemAllocationProp& its_properties)
      : size_bytes(size), properties(its_properties) {
    bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(bytes != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    used_bytes() += size;
  }
  ~Physical() {
    munmap(bytes, size_bytes);
    used_bytes() -= size_bytes;
  }

  const size_t size_bytes;
  const CUmemAllocationProp properties;
  void* bytes;
};

struct Mapping {
  size_t size_bytes;
  std::shared_ptr<Physical> physical;
};

std::map<CUdeviceptr, Mapping> mappings;

Physical& physical_of(CUmemGenericAllocationHandle handle) {
  return valid(reinterpret_cast<Physical*>(handle));
}

std::byte* reserved_bytes(CUdeviceptr address, size_t size_bytes) {
  const Allocation& range = at(allocation_over(address));
  require(range.kind == Allocation::Kind::reservation && size_bytes != 0 &&
          (address | size_bytes) % kGranuleBytes == 0 &&
          size_bytes <= range.address + range.size_bytes - address);
  return locate(address).buffer->storage.get() + (address - range.address);
}

bool is_any_mapped(CUdeviceptr address, size_t size_bytes) {
  const auto later = mappings.lower_bound(address + size_bytes);
  return later != mappings.begin() && std::prev(later)->first + std::prev(later)->second.size_bytes > address;
}

// Throws a Failure unless whole mappings cover exactly these bytes.
void require_mapped(CUdeviceptr address, size_t size_bytes) {
  reserved_bytes(address, size_bytes);
  const CUdeviceptr end = address + size_bytes;
  while (address < end && mappings.contains(address)) address += mappings[address].size_bytes;
  require(address == end);
}

void set_usable(CUdeviceptr address, size_t size_bytes, bool is_usable) {
  std::set<CUdeviceptr>& usable = allocation_over(address)->usable_granules;
  for (CUdeviceptr granule = address; granule < address + size_bytes; granule += kGranuleBytes) {
    usable.erase(granule);
    if (is_usable) usable.insert(granule);
  }
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags /*which*/) {
  return call([&] {
    require(at(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
    at(bytes) = kGranuleBytes;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size_bytes, size_t alignment_bytes,
                             CUdeviceptr /*hint*/, unsigned long long flags) {
  return call([&] {
    require(address != nullptr && size_bytes != 0 && size_bytes % kGranuleBytes == 0 && flags == 0 &&
            std::popcount(alignment_bytes) <= 1);
    if (alignment_bytes > kGranuleBytes) refuse_call("cuMemAddressReserve with an alignment above 2 MiB");
    *address = allocate(Allocation::Kind::reservation, size_bytes).address;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size_bytes) {
  return call([&] {
    reserved_bytes(address, size_bytes);
    require(allocation_from(address).size_bytes == size_bytes && !is_any_mapped(address, size_bytes));
    allocation_from(address).free();
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size_bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return call([&] {
    require(at(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED && size_bytes != 0 &&
            size_bytes % kGranuleBytes == 0 && flags == 0);
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
      refuse_call("cuMemCreate for the host's memory");
    }
    require(size_bytes <= free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
    at(handle) = address_of(Physical::create(size_bytes, *properties));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call([&] { physical_of(handle).destroy(); });
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  return call([&] { at(properties) = physical_of(handle).properties; });
}

CUresult cuMemMap(CUdeviceptr address, size_t size_bytes, size_t offset_bytes,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return call([&] {
    std::byte* target = reserved_bytes(address, size_bytes);
    Physical& physical = physical_of(handle);
    require(offset_bytes == 0 && size_bytes <= physical.size_bytes, CUDA_ERROR_NOT_SUPPORTED);
    require(flags == 0 && !is_any_mapped(address, size_bytes));
    // With an old size of zero, this maps the same pages again.
    require(mremap(physical.bytes, 0, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target,
            CUDA_ERROR_OUT_OF_MEMORY);
    mappings[address] = {size_bytes, physical.shared_from_this()};
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size_bytes) {
  return call([&] {
    reserved_bytes(address, size_bytes);
    if (!is_any_mapped(address, size_bytes)) return;
    require_mapped(address, size_bytes);
    set_usable(address, size_bytes, false);
    constexpr int kFlags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    require(mmap(reserved_bytes(address, size_bytes), size_bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) !=
                MAP_FAILED,
            CUDA_ERROR_OUT_OF_MEMORY);
    mappings.erase(mappings.find(address), mappings.lower_bound(address + size_bytes));
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size_bytes, const CUmemAccessDesc* access, size_t count) {
  return call([&] {
    require(access != nullptr && count != 0);
    require_mapped(address, size_bytes);
    for (const CUmemAccessDesc& each : std::span(access, count)) {
      check_location(each.location);
      set_usable(address, size_bytes, each.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
    }
  });
}

}  // extern "C"
