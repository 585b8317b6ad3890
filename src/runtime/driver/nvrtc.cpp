// A program that asks NVRTC for a cubin could have had PTX as well. This keeps that for when the cubin is
// loaded.
#include <dlfcn.h>
#include <link.h>
#include <nvrtc.h>

#include <cstring>
#include <memory>

#include "runtime/call.h"
#include "runtime/images.h"

using namespace coalcheck::runtime;

namespace {

// The program's own, which it may have opened only for itself.
void* open_nvrtc() {
  const char* path = nullptr;
  const auto find = [](dl_phdr_info* library, size_t /*size*/, void* found) {
    if (std::strstr(library->dlpi_name, "libnvrtc.") == nullptr) return 0;
    *static_cast<const char**>(found) = library->dlpi_name;
    return 1;
  };
  return dl_iterate_phdr(find, &path) != 0 ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

}  // namespace

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  const std::unique_ptr<void, int (*)(void*)> nvrtc(open_nvrtc(), dlclose);
  if (!nvrtc) return NVRTC_ERROR_INVALID_PROGRAM;
  const auto real = [&]<class Result>(const char* name, Result* result) {
    return reinterpret_cast<nvrtcResult (*)(nvrtcProgram, Result*)>(dlsym(nvrtc.get(), name))(program,
                                                                                              result);
  };
  const nvrtcResult result = real("nvrtcGetCUBIN", cubin);
  size_t cubin_bytes = 0;
  size_t ptx_bytes = 0;
  real("nvrtcGetCUBINSize", &cubin_bytes);
  real("nvrtcGetPTXSize", &ptx_bytes);
  std::string ptx(ptx_bytes, '\0');
  if (result != NVRTC_SUCCESS || ptx_bytes <= 1 || real("nvrtcGetPTX", ptx.data()) != NVRTC_SUCCESS) {
    return result;
  }
  ptx.pop_back();
  call_at_any_time([&] { remember_ptx({cubin, cubin_bytes}, std::move(ptx)); });
  return result;
}
