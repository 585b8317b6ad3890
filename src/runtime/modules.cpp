#include "runtime/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <cerrno>

#include "inject/journal/binaries.h"
#include "launch/compile/ptxas.h"
#include "ptx/link.h"
#include "ptx/parse.h"
#include "runtime/fatbin/fatbin.h"
#include "support/error.h"
#include "support/files.h"
#include "support/symbols.h"
#include "support/toolkit.h"

namespace coalcheck::runtime {
namespace {

// As users_file, but from coalcheck's working folder, which the program may have left.
std::string reported_file(const std::string& path, const std::string& working_folder) {
  return path.empty() || is_toolkit_source(path) ? "" : display_path(path, working_folder);
}

// Returns the binary's name.
std::string note_binary(const void* fatbin, const ptx::Module& module, const std::filesystem::path& folder) {
  Dl_info info{};
  link_map* binary = nullptr;
  if (dladdr1(fatbin, &info, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP) == 0) return "";
  inject::BinaryCode code{.binary = binary->l_name};
  for (const auto& [number, path] : module.files) code.sources.push_back(path);
  inject::save_binary_code(code, folder);
  return code.binary;
}

}  // namespace

void Module::load(Arch gpu, const inject::Options& options) {
  std::vector<ptx::Module> parts;
  std::vector<std::pair<std::string, Arch>> texts;
  for (const void* fatbin : fatbins_) {
    const std::optional<PtxEntry> entry = choose_entry(ptx_entries(fatbin_at(fatbin)), gpu);
    if (!entry) continue;
    const std::string& text = texts.emplace_back(entry->text(), entry->arch).first;
    // The device runtime's own code talks to the driver. The interpreter supplies its functions instead.
    if (text.find("_cuda_device_runtime_cu_") != std::string::npos) {
      texts.pop_back();
      continue;
    }
    parts.push_back(ptx::parse(text, fmt::format("the PTX of {}", program_invocation_short_name)));
    for (const ptx::Function& function : parts.back().functions) {
      if (function.is_kernel && function.defined) kernels_.emplace(function.name, parts.size() - 1);
    }
  }
  if (parts.empty()) return;
  const auto module = std::make_shared<ptx::Module>(ptx::link(std::move(parts)));
  binary = note_binary(fatbins_.front(), *module, options.folder);
  const std::vector<std::string> flags(fatbins_.size() > 1 ? 1 : 0, "--compile-only");
  for (auto& [text, arch] : texts) {
    const auto for_ptxas = std::make_shared<launch::PtxText>(std::move(text), flags);
    const launch::Code code{
        .module = module,
        .reported_file = [folder = options.working_folder](
                             const std::string& path) { return reported_file(path, folder); },
        .text = for_ptxas};
    units_.push_back({std::make_shared<launch::Code>(code), for_ptxas, arch});
  }
}

const Module::Unit& Module::unit_for(const std::string& symbol, Arch gpu, const inject::Options& options) {
  if (units_.empty()) load(gpu, options);
  if (units_.empty()) {
    throw CannotMeasure(
        "'{0}' has no PTX, which the CPU needs. Build it again:\n"
        "  with make:   NVCC_APPEND_FLAGS='-gencode arch=compute_{1},code=compute_{1}' make\n"
        "  with CMake:  -DCMAKE_CUDA_ARCHITECTURES={1}",
        kernel_name(symbol), gpu.sm);
  }
  const auto found = kernels_.find(symbol);
  return units_[found != kernels_.end() ? found->second : 0];
}

std::optional<Arch> Module::oldest_arch() const {
  if (unloaded || fatbins_.empty()) return std::nullopt;
  const std::optional<PtxEntry> entry = choose_entry(ptx_entries(fatbin_at(fatbins_.front())), Arch{0});
  return entry ? std::optional(entry->arch) : std::nullopt;
}

Registry& registry() {
  static Registry only;
  return only;
}

}  // namespace coalcheck::runtime
