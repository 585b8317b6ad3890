// The attributes of kernels, and how many of their blocks fit.
#include "runtime/kernels.h"

#include <ranges>

#include "runtime/runtime.h"
#include "simulate/launch_limits.h"

using namespace coalcheck::runtime;

namespace {

CUfunction function_of(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

void set_attribute(Kernel::Description& kernel, CUfunction_attribute attribute, int value) {
  require(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && attribute < CU_FUNC_ATTRIBUTE_MAX &&
          attribute != CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    require(value >= CU_SHAREDMEM_CARVEOUT_DEFAULT && value <= CU_SHAREDMEM_CARVEOUT_MAX_SHARED);
  } else {
    require(value >= 0);
  }
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(static_cast<uint64_t>(value) + kernel.attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] <=
            coalcheck::simulate::max_shared_bytes(the_gpu().device.arch));
  }
  if (attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
      attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH) {
    require(kernel.function.required_cluster.empty() || value == kernel.attributes.at(attribute));
  }
  kernel.attributes.at(attribute) = value;
}

}  // namespace

extern "C" {

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call([&] {
    require(static_cast<unsigned>(attribute) < CU_FUNC_ATTRIBUTE_MAX);
    at(value) = checked(function).described().attributes.at(attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return call([&] { set_attribute(checked(function).described(), attribute, value); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size_bytes) {
  return call([&] {
    const Kernel::Description& kernel = checked(function).described();
    require(index < kernel.function.parameters.size());
    at(offset) = kernel.offsets[index];
    set_if_wanted(size_bytes, kernel.parameter_bytes(index));
  });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return call([&] { at(name) = checked(function).symbol.c_str(); });
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return call([&] { at(module) = &checked(function).module; });
}
CUresult cuFuncLoad(CUfunction function) {
  return call([&] { checked(function); });
}
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache cache) {
  return call([&] {
    checked(function);
    require(static_cast<unsigned>(cache) <= CU_FUNC_CACHE_PREFER_EQUAL);
  });
}
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig /*banks*/) {
  return call([&] { checked(function); });
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return call([&] {
    current_context();
    at(function) = &checked(function_of(kernel));
  });
}
CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return cuFuncGetModule(reinterpret_cast<CUmodule*>(library), function_of(kernel));
}
CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return cuFuncGetName(name, function_of(kernel));
}
CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* size_bytes) {
  return call([&] {
    current_context();
    check(cuFuncGetParamInfo(function_of(kernel), index, offset, size_bytes));
  });
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  return on_device(device, [&] { check(cuFuncGetAttribute(value, attribute, function_of(kernel))); });
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return on_device(device, [&] { check(cuFuncSetAttribute(function_of(kernel), attribute, value)); });
}
CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache cache, CUdevice device) {
  return on_device(device, [&] { check(cuFuncSetCacheConfig(function_of(kernel), cache)); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return call([&] {
    require(threads > 0);
    at(blocks) = static_cast<int>(checked(function).resident_blocks(threads, shared_bytes));
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t shared_bytes, unsigned flags) {
  if (flags > CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE) return CUDA_ERROR_INVALID_VALUE;
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

// The largest block of those that keep the most threads resident.
CUresult cuOccupancyMaxPotentialBlockSize(int* least_grid, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int most_threads) {
  return call([&] {
    constexpr int kStep = coalcheck::kWarpSize;
    require(most_threads >= 0);
    const int own_limit = checked(function).described().attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK];
    at(least_grid) = at(threads) = 0;
    for (int size = most_threads != 0 ? std::min(most_threads, own_limit) : own_limit; size > 0;
         size = (size - 1) / kStep * kStep) {
      const int grid = static_cast<int>(
          the_gpu().sms * function->resident_blocks(
                              size, shared_bytes_for != nullptr ? shared_bytes_for(size) : shared_bytes));
      if (grid * size > *least_grid * *threads) std::tie(*least_grid, *threads) = std::pair(grid, size);
    }
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* least_grid, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                                   int most_threads, unsigned /*flags*/) {
  return cuOccupancyMaxPotentialBlockSize(least_grid, threads, function, shared_bytes_for, shared_bytes,
                                          most_threads);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, CUfunction function, int blocks,
                                                 int threads) {
  return call([&] {
    require(blocks > 0 && threads > 0 &&
            checked(function).resident_blocks(threads, 0) >= static_cast<unsigned>(blocks));
    // As the driver's does, this answer leaves out what each block has reserved for the system.
    constexpr size_t kStepBytes = 128;
    const auto& attributes = function->described().attributes;
    const size_t share_bytes = the_gpu().shared_bytes_per_sm / blocks / kStepBytes * kStepBytes;
    at(shared_bytes) = std::min<size_t>(share_bytes - attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
                                        attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]);
  });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function, const CUlaunchConfig* config) {
  return call([&] {
    require(config != nullptr);
    at(blocks) = static_cast<int>(checked(function).most_cluster_blocks());
  });
}

// A GPU may fit a few less, as a cluster must lie within one group of multiprocessors.
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  return call([&] {
    const uint64_t threads = uint64_t{at(config).blockDimX} * config->blockDimY * config->blockDimZ;
    const uint64_t blocks =
        checked(function).resident_blocks(threads, config->sharedMemBytes) * the_gpu().sms;
    at(clusters) = static_cast<int>(blocks / function->cluster_of(attributes_of(*config)).volume());
  });
}

}  // extern "C"
