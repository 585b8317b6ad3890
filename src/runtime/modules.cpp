#include "runtime/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cerrno>

#include "inject/journal/binaries.h"
#include "launch/compile/ptx_header.h"
#include "launch/compile/ptxas.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "runtime/fatbin/fatbin.h"
#include "runtime/kernels.h"
#include "runtime/runtime.h"
#include "snapshot/taker.h"
#include "support/error.h"
#include "support/files.h"
#include "support/symbols.h"
#include "support/toolkit.h"

namespace coalcheck::runtime {
namespace {

// As users_file, but from coalcheck's working folder, which the program may have left.
std::string reported_file(const std::string& path) {
  return path.empty() || is_toolkit_source(path) ? ""
                                                 : display_path(path, the_runtime().options.working_folder);
}

// Returns the binary's name.
std::string note_binary(const void* fatbin, const ptx::Module& module) {
  Dl_info info{};
  link_map* binary = nullptr;
  if (dladdr1(fatbin, &info, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP) == 0) return "";
  inject::BinaryCode code{.binary = binary->l_name};
  for (const auto& [number, path] : module.files) code.sources.push_back(path);
  inject::save_binary_code(code, the_runtime().options.folder);
  return code.binary;
}

}  // namespace
}  // namespace coalcheck::runtime

using namespace coalcheck;
using namespace coalcheck::runtime;

CUmod_st::CUmod_st(std::vector<std::string> ptx, CUcontext owner) : context(owner) {
  if (the_runtime().options.snapshots != inject::Snapshots::none && ptx.size() == 1) {
    loaded_ptx_ = ptx.front();
  }
  aside([&] { read(std::move(ptx)); });
}

void CUmod_st::read(std::vector<std::string> texts) {
  const std::vector<std::string> flags(texts.size() > 1 ? 1 : 0, "--compile-only");
  // The device runtime's own code talks to the driver. The interpreter supplies its functions instead.
  std::erase_if(texts, [](const std::string& text) {
    return text.find("_cuda_device_runtime_cu_") != std::string::npos;
  });
  if (texts.empty()) return;
  std::vector<ptx::Module> parts;
  for (const std::string& text : texts) {
    parts.push_back(ptx::parse(text, fmt::format("the PTX of {}", program_invocation_short_name)));
    for (const ptx::Function& function : parts.back().functions) {
      if (function.is_kernel && function.defined) kernel_symbols_.emplace(function.name, parts.size() - 1);
    }
  }
  const auto module = std::make_shared<ptx::Module>(ptx::link(std::move(parts)));
  for (std::string& text : texts) {
    const Arch arch = launch::target_of_ptx(text).value_or(launch::CompilerArch{}).arch;
    const auto for_ptxas = std::make_shared<launch::PtxText>(std::move(text), flags);
    const launch::Code code{.module = module, .reported_file = reported_file, .text = for_ptxas};
    units_.push_back({std::make_shared<launch::Code>(code), for_ptxas, arch});
  }
}

void CUmod_st::read_fatbins() {
  std::vector<std::string> texts;
  for (const void* fatbin : fatbins_) {
    const std::optional<PtxEntry> entry = choose_entry(ptx_entries(fatbin_at(fatbin)), the_gpu().device.arch);
    if (entry) texts.push_back(entry->text());
  }
  read(std::move(texts));
  if (!units_.empty()) binary_ = note_binary(fatbins_.front(), *units_.front().code->module);
}

const CUmod_st::Unit& CUmod_st::unit_for(const std::string& symbol) {
  if (units_.empty()) aside([&] { read_fatbins(); });
  if (units_.empty()) {
    throw CannotMeasure(
        "'{0}' has no PTX, which the CPU needs. Build it again:\n"
        "  with make:   NVCC_APPEND_FLAGS='-gencode arch=compute_{1},code=compute_{1}' make\n"
        "  with CMake:  -DCMAKE_CUDA_ARCHITECTURES={1}",
        kernel_name(symbol), the_gpu().device.arch.sm);
  }
  const auto found = kernel_symbols_.find(symbol);
  return units_[found != kernel_symbols_.end() ? found->second : 0];
}

const std::map<std::string, size_t>& CUmod_st::kernel_symbols() {
  unit_for("its code");
  return kernel_symbols_;
}

CUfunction CUmod_st::kernel(const std::string& symbol) {
  CUfunction& known = kernels_[symbol];
  if (known == nullptr) known = Kernel::create(*this, symbol);
  return known;
}

CUdeviceptr CUmod_st::variable(const std::string& symbol) {
  const launch::Code& code = *unit_for(symbol).code;
  const auto found = std::ranges::find_if(code.module->variables, [&](const ptx::Variable& each) {
    return each.name == symbol && !each.external && each.is_global_or_constant();
  });
  if (found == code.module->variables.end()) return 0;
  const uint64_t address = the_device().variable_address(code, symbol);
  return found->is_managed ? reinterpret_cast<CUdeviceptr>(the_device().share(address)) : address;
}

std::optional<Arch> CUmod_st::oldest_arch() const {
  if (unregistered || fatbins_.empty()) return std::nullopt;
  const std::optional<PtxEntry> entry = choose_entry(ptx_entries(fatbin_at(fatbins_.front())), Arch{0});
  return entry ? std::optional(entry->arch) : std::nullopt;
}

std::string CUmod_st::file() {
  if (!fatbins_.empty()) return snapshot::path_of_binary(binary_);
  const std::filesystem::path path =
      the_runtime().options.folder / fmt::format("loaded-{}-{}.ptx", getpid(), id);
  if (!std::filesystem::exists(path)) write_file(path, loaded_ptx_);
  return path;
}

void CUmod_st::unload() {
  for (const auto& [symbol, function] : kernels_) function->destroy();
  destroy();
}
