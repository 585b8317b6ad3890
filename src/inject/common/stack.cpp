#include "inject/common/stack.h"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

namespace coalcheck::inject {
namespace {

using Prefixes = std::initializer_list<std::string_view>;

struct StackFrame {
  uintptr_t address;
  std::string_view library;  // Its file's name. Empty for the program itself.
  std::string_view path;

  bool is_in(Prefixes prefixes) const {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return library.starts_with(prefix); });
  }
};

// Innermost first. Not with dladdr, which also searches a library's symbols: that takes milliseconds in
// PyTorch's.
std::vector<StackFrame> frames() {
  std::vector<StackFrame> found;
  const auto add = [](_Unwind_Context* frame, void* list) {
    static_cast<std::vector<StackFrame>*>(list)->push_back({_Unwind_GetIP(frame)});
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(add, &found);
  const auto name = [](dl_phdr_info* library, size_t /*size*/, void* list) {
    const std::string_view path = library->dlpi_name;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      for (StackFrame& frame : *static_cast<std::vector<StackFrame>*>(list)) {
        const bool inside = frame.address - library->dlpi_addr - segment.p_vaddr < segment.p_memsz;
        if (inside) frame = {frame.address, path.substr(path.rfind('/') + 1), path};
      }
    }
    return 0;
  };
  dl_iterate_phdr(name, &found);
  return found;
}

}  // namespace

bool called_from_cupti() {
  return std::ranges::any_of(frames(), [](const StackFrame& frame) { return frame.is_in({"libcupti"}); });
}

Maker maker_of_module() {
  const std::vector<StackFrame> all = frames();
  const auto of_cupy = [](const StackFrame& frame) {
    return frame.path.find("/cupy") != std::string_view::npos;
  };
  for (const StackFrame& frame : all) {
    if (frame.is_in({"libcoalcheck", "libsanitizer", "libcuda.", "libcudart"})) continue;
    // CuPy writes all of its kernels but those of RawKernel and RawModule.
    if (of_cupy(frame)) {
      return std::ranges::any_of(
                 all, [&](const StackFrame& each) { return of_cupy(each) && each.is_in({"raw."}); })
                 ? Maker::user
                 : Maker::library;
    }
    if (frame.is_in({"cuda_utils", "libtorch_python"})) return Maker::triton;
    if (frame.is_in({"xla_cuda_plugin"})) return Maker::xla;
    if (frame.is_in({"libnccl"})) return Maker::nccl;
    const bool of_library = frame.is_in({"libtorch", "libcublas", "libcudnn", "libcufft", "libcurand",
                                         "libcusolver", "libcusparse", "libcutensor"});
    return of_library ? Maker::library : Maker::user;
  }
  return Maker::user;
}

std::string loader_of_module() {
  for (const StackFrame& frame : frames()) {
    if (frame.is_in(
            {"libcoalcheck", "libsanitizer", "libcupti", "libcuda.", "libcudart", "libc.", "libpthread"})) {
      continue;
    }
    return std::string(frame.path);
  }
  return "";
}

}  // namespace coalcheck::inject
