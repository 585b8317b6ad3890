// A kernel: what a program can ask about it, and set for it. The lock must be held.
#pragma once

#include <array>

#include "launch/compile/ptxas.h"
#include "ptx/module.h"
#include "runtime/context.h"
#include "runtime/modules.h"

struct CUfunc_st : coalcheck::runtime::Handle<CUfunc_st> {
  CUfunc_st(CUmod_st& owner, std::string name) : module(owner), symbol(std::move(name)) {}

  struct Description {
    const CUmod_st::Unit& unit;
    const coalcheck::ptx::Function& function;
    std::vector<uint32_t> offsets;  // Each parameter's offset, followed by their total size.
    std::array<int, CU_FUNC_ATTRIBUTE_MAX> attributes;

    size_t parameter_bytes(size_t index) const {
      return unit.code->module->variables[function.parameters[index]].size_bytes;
    }
  };
  // Reads its code on first use. Throws CannotMeasure if that can't be had.
  Description& described();

  uint32_t most_cluster_blocks();
  // A launch's cluster size. Throws a Failure if the kernel can't have it.
  coalcheck::Dim3 cluster_of(const coalcheck::runtime::LaunchAttributes& attributes);
  // How many of its blocks fit on one multiprocessor. Zero if none does.
  uint32_t resident_blocks(uint64_t threads, size_t dynamic_shared_bytes);

  CUmod_st& module;
  const std::string symbol;
  const void* host_stub = nullptr;  // By which the runtime's functions know it, if it was registered.

 private:
  std::optional<Description> description_;
};

namespace coalcheck::runtime {

using Kernel = CUfunc_st;

LaunchAttributes attributes_of(const CUlaunchConfig& config);

// Executes a launch of one of the module's kernels, and those that it makes. A fault is left in the context.
void execute(Module& module, const launch::Launch& launch, Context& context, const std::string& nvtx_range);

}  // namespace coalcheck::runtime
