// Contexts, and settings of theirs, of which most change nothing here but are given back as they were set.
#include "runtime/capture.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

unsigned primary_users = 0;

size_t& limit_of(CUlimit limit) {
  auto& limits = current_context().settings.limits;
  require(static_cast<size_t>(limit) < limits.size());
  require(limit != CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH || the_gpu().device.arch.sm < 90,
          CUDA_ERROR_UNSUPPORTED_LIMIT);
  return limits.at(limit);
}

size_t most_for(CUlimit limit) {
  switch (limit) {
    case CU_LIMIT_STACK_SIZE: return 512 << 10;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: return 128;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      return attribute_of(the_gpu(), CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);
    default: return SIZE_MAX;
  }
}

unsigned valid_flags(unsigned flags) {
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  return flags;
}

}  // namespace

extern "C" {

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return on_device(device, [&] {
    at(context) = &primary_context();
    primary_context().is_active = true;
    ++primary_users;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return on_device(device, [&] {
    require(primary_users != 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--primary_users == 0) primary_context().clear();
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return on_device(device, [] { primary_context().clear(); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return on_device(device, [&] { primary_context().settings.flags = valid_flags(flags); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return on_device(device, [&] {
    at(flags) = primary_context().settings.flags;
    at(is_active) = primary_context().is_active ? 1 : 0;
  });
}

CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* params, unsigned flags, CUdevice device) {
  return on_device(device, [&] {
    require(params == nullptr || params->numExecAffinityParams == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    const Context::Settings settings{valid_flags(flags)};
    Context& made = *(at(context) = Context::create());
    made.settings = settings;
    made.is_active = true;
    context_stack().push_back(&made);
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return query([&] {
    require(&context_of(&at(context)) != &primary_context(), CUDA_ERROR_INVALID_CONTEXT);
    context->clear();
    if (!context_stack().empty() && context_stack().back() == context) context_stack().pop_back();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return query([&] { context_stack().push_back(&checked(&at(context), CUDA_ERROR_INVALID_CONTEXT)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return query([&] {
    require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT);
    set_if_wanted(context, context_stack().back());
    context_stack().pop_back();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return query([&] {
    if (context != nullptr) checked(context, CUDA_ERROR_INVALID_CONTEXT);
    if (!context_stack().empty()) context_stack().pop_back();
    if (context != nullptr) context_stack().push_back(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return query([&] { at(context) = context_stack().empty() ? nullptr : context_stack().back(); });
}

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return query([&] {
    context_of(context);
    at(device) = 0;
  });
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return query([&] { at(id) = context_of(context).id; });
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned* version) {
  constexpr unsigned kLastChange = 3020;
  return query([&] {
    context_of(context);
    at(version) = kLastChange;
  });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return query([&] { at(flags) = current_context().settings.flags; });
}
CUresult cuCtxSetFlags(unsigned flags) {
  return call([&] { current_context().settings.flags = valid_flags(flags); });
}

CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return call([&] {
    Context& context = context_of(handle);
    forbid_waiting_for(context);
    synchronize(context, context.pending());
  });
}
CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return call([&] { at(value) = limit_of(limit); });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return call([&] {
    forbid_unsafe_call();
    require(value <= most_for(limit) &&
            (limit != CU_LIMIT_MALLOC_HEAP_SIZE || !the_device().has_used_heap()));
    limit_of(limit) = value;
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) the_device().heap_limit_bytes() = value;
  });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* cache) {
  return call([&] { at(cache) = current_context().settings.cache; });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache cache) {
  return call([&] {
    require(static_cast<unsigned>(cache) <= CU_FUNC_CACHE_PREFER_EQUAL);
    current_context().settings.cache = cache;
  });
}

CUresult cuCtxGetSharedMemConfig(CUsharedconfig* banks) {
  return call([&] {
    current_context();
    at(banks) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  });
}
CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks) {
  return static_cast<unsigned>(banks) <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? succeed()
                                                                                   : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuCtxResetPersistingL2Cache() { return succeed(); }

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call([&] {
    current_context();
    set_if_wanted(least, 0);
    set_if_wanted(greatest, kGreatestPriority);
  });
}

}  // extern "C"
