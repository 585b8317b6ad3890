#include "runtime/images.h"

#include <elf.h>
#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "runtime/call.h"
#include "runtime/fatbin/fatbin.h"
#include "runtime/runtime.h"
#include "support/cache.h"
#include "support/text.h"

namespace coalcheck::runtime {
namespace {

constexpr char kBetweenParts = '\f';

std::map<std::string, std::string> by_cubin;

// Its section headers come after all contents.
std::string key_of(const void* cubin) {
  Elf64_Ehdr header{};
  std::memcpy(&header, cubin, sizeof header);
  return digest(
      {static_cast<const char*>(cubin), header.e_shoff + size_t{header.e_shnum} * header.e_shentsize});
}

bool starts_with(const void* image, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(image), magic.data(), magic.size()) == 0;
}

[[noreturn]] void refuse_machine_code() {
  throw CannotMeasure(
      "it loads a module that has no PTX, which the CPU needs. Give it the PTX instead:\n"
      "  with nvcc:       -ptx, or -fatbin -gencode arch=compute_{0},code=compute_{0}\n"
      "  with NVRTC:      nvrtcGetPTX\n"
      "  with nvJitLink:  -ptx, and nvJitLinkGetLinkedPtx",
      the_gpu().device.arch.sm);
}

}  // namespace

std::vector<std::string> ptx_in(const void* image) {
  require(image != nullptr);
  if (starts_with(image, ELFMAG)) {
    const auto known = by_cubin.find(key_of(image));
    if (known == by_cubin.end()) refuse_machine_code();
    return {known->second};
  }
  if (starts_with(image, FatbinWrapper::kMagic)) image = static_cast<const FatbinWrapper*>(image)->fatbin;
  if (starts_with(image, kFatbinMagic)) {
    const std::optional<PtxEntry> entry = choose_entry(ptx_entries(fatbin_at(image)), the_gpu().device.arch);
    if (!entry) refuse_machine_code();
    return {entry->text()};
  }
  const std::string_view text = static_cast<const char*>(image);
  require(text.find(".version") != std::string_view::npos, CUDA_ERROR_INVALID_IMAGE);
  const std::vector<std::string_view> parts = split(text, kBetweenParts);
  return {parts.begin(), parts.end()};
}

std::string image_of(const std::vector<std::string>& ptx) {
  return fmt::format("{}", fmt::join(ptx, {&kBetweenParts, 1}));
}

void remember_ptx(std::string_view cubin, std::string ptx) {
  if (cubin.size() >= sizeof(Elf64_Ehdr)) by_cubin[key_of(cubin.data())] = std::move(ptx);
}

}  // namespace coalcheck::runtime
