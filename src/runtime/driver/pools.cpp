// Memory that is allocated in a stream's order.
#include "runtime/capture.h"
#include "runtime/graph.h"
#include "runtime/memory.h"

using namespace coalcheck::runtime;

namespace {

std::shared_ptr<Pool> chosen_pool;

Pool& default_pool() {
  static const auto kPool = std::make_shared<Pool>();
  return *kPool;
}

Pool& current_pool() { return Pool::is_valid(chosen_pool.get()) ? *chosen_pool : default_pool(); }

// A graph's attributes of memory are some of a pool's. What graphs have reserved counts as used.
CUmemPool_attribute as_of_pool(CUgraphMem_attribute attribute) {
  require(static_cast<unsigned>(attribute) <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
  const bool is_high =
      attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH || attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
  return is_high ? CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH : CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
}

bool is_on_reuse(CUmemPool_attribute attribute) {
  return attribute >= CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES &&
         attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

}  // namespace

extern "C" {

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size_bytes, CUmemoryPool handle, CUstream on) {
  return call([&] {
    Pool& pool = valid(handle);
    Stream& stream = stream_of(on);
    at(address) = 0;
    if (size_bytes == 0) return;
    if (stream.capture) {
      const Operation allocation = operation_of(allocation_params(size_bytes));
      issue(stream, allocation);
      *address = allocation.params.alloc.dptr;
      return;
    }
    earlier_work(stream);
    forbid_unsafe_call();
    require(
        size_bytes <= pool.limit_bytes - pool.used_bytes && (pool.is_on_host || size_bytes <= free_bytes()),
        CUDA_ERROR_OUT_OF_MEMORY);
    const auto allocation = std::make_shared<Allocation>(
        pool.is_on_host ? Allocation::Kind::pinned : Allocation::Kind::pooled, size_bytes);
    allocation->pool = pool.shared_from_this();
    allocation->take();
    *address = allocation->address;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size_bytes, CUstream stream) {
  return call([&] { check(cuMemAllocFromPoolAsync(address, size_bytes, &current_pool(), stream)); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return call([&] {
    Stream& stream = stream_of(handle);
    if (address == 0) return;
    const Allocation& allocation = allocation_from(address);
    require(stream.capture ||
            (allocation.is_taken() && (allocation.pool || allocation.kind == Allocation::Kind::device)));
    if (!stream.capture) forbid_unsafe_call();
    issue(stream, operation_of(free_params(address)));
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  return call([&] {
    require(at(properties).allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED) {
      refuse_call("cuMemPoolCreate for managed memory");
    }
    check_location(properties->location, CUDA_ERROR_INVALID_VALUE);
    Pool& pool = *(at(handle) = Pool::create());
    pool.is_on_host = properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE;
    if (properties->maxSize != 0) pool.limit_bytes = reserved_for(properties->maxSize);
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call([&] {
    require(valid(pool).belongs_to_program());
    pool->destroy();
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return on_device(device, [&] { at(pool) = &default_pool(); });
}
CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return on_device(device, [&] { at(pool) = &current_pool(); });
}
CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return query([&] {
    require(device == 0);
    chosen_pool = valid(pool).shared_from_this();
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept_bytes) {
  return call([&] { valid(pool).trim(kept_bytes); });
}
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, size_t count) {
  return call([&] {
    valid(pool);
    for (const CUmemAccessDesc& each : std::span(&at(access), count)) check_location(each.location);
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  return call([&] {
    const Pool& pool = valid(handle);
    if (is_on_reuse(attribute)) return void(at(static_cast<int*>(value)) = pool.reuses.at(attribute - 1));
    const std::array sizes_bytes = {pool.release_threshold_bytes, pool.reserved_bytes,
                                    reserved_for(pool.most_used_bytes), pool.used_bytes,
                                    pool.most_used_bytes};
    const size_t index = attribute - CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    require(index < sizes_bytes.size());
    at(static_cast<uint64_t*>(value)) = sizes_bytes.at(index);
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  return call([&] {
    Pool& pool = valid(handle);
    if (is_on_reuse(attribute)) return void(pool.reuses.at(attribute - 1) = at(static_cast<int*>(value)));
    const uint64_t bytes = at(static_cast<uint64_t*>(value));
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return void(pool.release_threshold_bytes = bytes);
    require(bytes == 0 &&
            (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH));
    pool.most_used_bytes = pool.used_bytes;
  });
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return on_device(device,
                   [&] { check(cuMemPoolGetAttribute(&graph_pool(), as_of_pool(attribute), value)); });
}
CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void* value) {
  return on_device(device,
                   [&] { check(cuMemPoolSetAttribute(&graph_pool(), as_of_pool(attribute), value)); });
}
CUresult cuDeviceGraphMemTrim(CUdevice device) {
  return on_device(device, [] { graph_pool().trim(0); });
}

}  // extern "C"
