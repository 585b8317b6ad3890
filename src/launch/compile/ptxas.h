// Runs the toolkit's ptxas, to get a kernel's machine code or its resource usage.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launch/compile/flags.h"
#include "types/machine_instruction.h"

namespace coalcheck::ptx {
class Slices;
}

namespace coalcheck::launch {

// Code for an older GPU is compiled for this one, the oldest that every supported toolkit knows.
inline constexpr Arch kOldestCompiledArch{75};

// What a kernel's machine code needs. PTX doesn't tell, as its registers are unlimited.
struct KernelResources {
  uint32_t registers = 0;          // Of each thread.
  uint32_t stack_frame_bytes = 0;  // Each thread's local memory: spills, and arrays that can't be registers.
  uint32_t static_shared_bytes = 0;
  std::shared_ptr<const Listing> listing;  // The machine code itself. Null if unknown.
};

// A module's PTX text, with the flags to give ptxas. Thread-safe.
class PtxText {
 public:
  // `flags` are for ptxas, such as -maxrregcount=32.
  explicit PtxText(std::string text, std::vector<std::string> flags = {});

  // A cubin with the given kernels, or with all. Empty if they call the device runtime, which needs linking.
  // Throws as `resources` does.
  std::string assemble(const std::vector<std::string>& symbols, Arch arch) const;

  // Runs ptxas once for each kernel and architecture, unless the cache on disk has the answer. Throws
  // BadInput if ptxas refuses the kernel, and CannotMeasure if ptxas is absent, or may be too old for it.
  KernelResources resources(const std::string& symbol, Arch arch) const;
  // Presets the answer of `resources`, for code that another compiler's own ptxas has assembled.
  void set_resources(const std::string& symbol, Arch arch, const KernelResources& resources);

 private:
  KernelResources ask_ptxas(const std::string& symbol, Arch arch) const;

  std::string text_;
  std::vector<std::string> flags_;
  mutable std::once_flag sliced_;
  mutable std::shared_ptr<const ptx::Slices> slices_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::string, Arch>, std::shared_future<KernelResources>> known_;
};

// The resource usage of the launch's kernel. Unset if its Code has no text.
std::optional<KernelResources> kernel_resources(const Launch& launch, Arch arch);

}  // namespace coalcheck::launch
