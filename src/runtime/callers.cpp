#include "runtime/callers.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <filesystem>
#include <map>

#include "gpu/lines/cubin.h"
#include "runtime/call.h"
#include "support/error.h"
#include "support/files.h"

namespace coalcheck::runtime {
namespace {

constexpr std::pair<const char*, const char*> kClosedLibraries[] = {
    {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},       {"libcufft", "cuFFT"},
    {"libcurand", "cuRAND"},     {"libcusolver", "cuSOLVER"}, {"libcusparse", "cuSPARSE"},
    {"libcutensor", "cuTENSOR"}, {"libnccl", "NCCL"},         {"libnpp", "NPP"},
    {"libnvjpeg", "nvJPEG"},     {"libcupti", "CUPTI"}};

std::string contents_of(const std::string& file) {
  try {
    return read_file(file, uint64_t{1} << 30);
  } catch (const BadInput&) {
    return "";
  }
}

// By where each starts. A cubin is an ELF file too, so its reader serves.
std::map<uint64_t, std::string> functions_in(const std::string& file) {
  std::map<uint64_t, std::string> functions = {{0, ""}};
  try {
    const std::string image = contents_of(file);
    for (const auto& [symbol, address] : gpu::read_cubin(image).functions) {
      functions.emplace(address.offset, symbol);
    }
  } catch (const CannotMeasure&) {
    return {{0, ""}};
  }
  return functions;
}

const link_map* object_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  return dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0 ? object : nullptr;
}

// Only the runtime holds the texts of its errors.
bool has_static_runtime(const std::string& file) {
  static std::map<std::string, bool> known;
  const auto [entry, is_new] = known.try_emplace(file);
  if (is_new) {
    aside([&, &has = entry->second] {
      has = contents_of(file).find("driver version is insufficient for CUDA runtime") != std::string::npos;
    });
  }
  return entry->second;
}

}  // namespace

std::vector<Caller> callers() {
  std::array<void*, 64> frames{};
  const int count = backtrace(frames.data(), frames.size());
  const link_map* const own = object_at(reinterpret_cast<void*>(callers));
  std::vector<Caller> found;
  bool has_reached_own = false;  // In a program with AddressSanitizer, its wrapper of backtrace comes first.
  for (int frame = 0; frame < count; ++frame) {
    const link_map* const object = object_at(frames[frame]);
    has_reached_own |= object == own;
    if (!has_reached_own || object == own || object == nullptr) continue;
    found.push_back({*object->l_name == '\0' ? "/proc/self/exe" : object->l_name,
                     reinterpret_cast<uint64_t>(frames[frame]) - object->l_addr - 1});
  }
  return found;
}

const std::string& function_at(const Caller& caller) {
  static std::map<std::string, std::map<uint64_t, std::string>> known;
  std::map<uint64_t, std::string>& symbols = known[caller.file];
  if (symbols.empty()) aside([&] { symbols = functions_in(caller.file); });
  return std::prev(symbols.upper_bound(caller.offset))->second;
}

void refuse_closed_caller() {
  const std::vector<Caller> all = callers();
  if (all.empty()) return;
  const std::string name = std::filesystem::path(all.front().file).filename();
  for (const auto& [prefix, library] : kClosedLibraries) {
    if (name.starts_with(prefix)) {
      throw CannotMeasure("it calls {} ({}), whose kernels only a GPU can execute", library, name);
    }
  }
  // These look for a driver only to use its cache, and do without.
  require(!name.starts_with("libnvrtc") && !name.starts_with("libnvJitLink"), CUDA_ERROR_NO_DEVICE);
  if (!has_static_runtime(all.front().file)) return;
  if (name.starts_with("libcudart")) {
    throw CannotMeasure("it uses {}, and this coalcheck stands in for CUDA {}. Build both with one toolkit",
                        name, CUDART_VERSION / 1000);
  }
  throw CannotMeasure(
      "{} has CUDA's static runtime, and the CPU needs the shared one. Build it again:\n"
      "  with make:   NVCC_APPEND_FLAGS='-cudart shared -lineinfo' make\n"
      "  with CMake:  -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS=-lineinfo",
      name == "exe" ? "it" : name);
}

}  // namespace coalcheck::runtime
