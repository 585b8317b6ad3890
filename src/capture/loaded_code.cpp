#include "capture/loaded_code.h"

#include <set>

#include "ptx/module.h"

namespace coalcheck::capture {
namespace {

using gpu::check;
using gpu::driver;

// Headers such as CUB's declare many more, which nothing uses.
std::set<uint32_t> named_variables(const ptx::Module& module) {
  std::set<uint32_t> named;
  for (const ptx::Function& function : module.functions) named.merge(function.named_variables());
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Variable::Pointer& pointer : variable.pointers) {
      if (pointer.target.kind == ptx::Operand::Kind::variable) named.insert(pointer.target.index);
    }
  }
  return named;
}

}  // namespace

LoadedCode::LoadedCode(const launch::Code& code) : module_(gpu::load_module(code.cubin)) {
  for (const uint32_t index : named_variables(*code.module)) {
    const ptx::Variable& declared = code.module->variables[index];
    if (!declared.is_global_or_constant() || declared.is_compilers_own()) continue;
    Variable variable;
    const CUresult found = driver().cuModuleGetGlobal(&variable.address, &variable.size_bytes, module_.get(),
                                                      declared.name.c_str());
    if (found == CUDA_ERROR_NOT_FOUND) continue;  // It belongs to a kernel that wasn't assembled.
    check(found, "find a __device__ variable");
    if (!declared.initial.empty()) {
      variable.initial.resize(variable.size_bytes);
      check(driver().cuMemcpyDtoH(variable.initial.data(), variable.address, variable.size_bytes),
            "read a __device__ variable");
    }
    variables_.push_back(std::move(variable));
  }
}

void LoadedCode::reset_variables() const {
  for (const auto& [address, size_bytes, initial] : variables_) {
    check(initial.empty() ? driver().cuMemsetD8(address, 0, size_bytes)
                          : driver().cuMemcpyHtoD(address, initial.data(), size_bytes),
          "reset a __device__ variable");
  }
}

}  // namespace coalcheck::capture
