// Finds the driver's functions and errors by name.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "runtime/call.h"
#include "runtime/callers.h"

using namespace coalcheck::runtime;

namespace {

// The releases in which each function appeared, and then changed.
constexpr std::pair<std::string_view, int> kVersions[] = {
#include "driver_versions.inc"
};

constexpr std::pair<int, const char*> kErrors[] = {
#include "driver_errors.inc"
};

void* own_function(const std::string& name) {
  static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(self, name.c_str());
}

}  // namespace

extern "C" {

CUresult cuGetProcAddress(const char* symbol, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return call_at_any_time([&] {
    refuse_closed_caller();
    require(symbol != nullptr && version <= CUDA_VERSION &&
            flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    at(function) = nullptr;
    const auto is_named = [&](const auto& entry) { return entry.first == symbol; };
    const auto number = std::ranges::count_if(
        kVersions, [&](const auto& entry) { return is_named(entry) && entry.second <= version; });
    const std::string name = number > 1 ? fmt::format("{}_v{}", symbol, number) : symbol;
    const bool is_per_thread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
    for (const char* suffix : {is_per_thread ? "_ptsz" : "", is_per_thread ? "_ptds" : "", ""}) {
      if (number != 0 && *function == nullptr) *function = own_function(name + suffix);
    }
    const bool is_later = number == 0 && std::ranges::any_of(kVersions, is_named);
    set_if_wanted(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                          : is_later           ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                               : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto* const found = std::ranges::find(kErrors, error, &std::pair<int, const char*>::first);
  *name = found != std::end(kErrors) ? found->second : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  const CUresult result = cuGetErrorName(error, text);
  if (result == CUDA_SUCCESS) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return result;
}

}  // extern "C"
