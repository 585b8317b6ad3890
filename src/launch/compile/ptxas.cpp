#include "launch/compile/ptxas.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "gpu/lines/listing.h"
#include "launch/compile/ptx_header.h"
#include "ptx/slices.h"
#include "support/cache.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/symbols.h"
#include "support/text.h"
#include "support/toolkit.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

// What the toolkit's ptxas knows.
struct Ptxas {
  Ptxas() {
    // CUDA 12's has no flag for this. Its complaint ends with "current version is '8.5'".
    const std::string listed =
        run_tool({path, "--input-as-string", ".version 99.9", "-o", "/dev/null"}).output;
    for (const std::string_view quoted : split(listed, '\'')) {
      newest_version = std::max(newest_version, parse_isa_version(quoted).value_or(IsaVersion{}));
    }
    const std::string help = run_tool({path, "--help"}).output;
    for (const std::string_view quoted : split(help, '\'')) {
      if (!quoted.starts_with("sm_")) continue;
      if (const auto sm = parse_number<uint32_t>(quoted.substr(3))) architectures.insert(Arch{*sm});
    }
    if (newest_version == IsaVersion{} || !architectures.contains(kOldestCompiledArch)) {
      throw CannotMeasure("'{}' doesn't list what it supports:\n{}", path, trim(listed));
    }
  }

  // A GPU that is newer than the toolkit gets the code of the last one before it.
  Arch arch_for(Arch gpu) const { return *std::prev(architectures.upper_bound(gpu)); }

  std::string path = require_in_toolkit("ptxas");
  IsaVersion newest_version;
  std::set<Arch> architectures;
};

const Ptxas& ptxas() {
  static const Ptxas kPtxas;
  return kPtxas;
}

struct Assembled {
  ToolRun run;
  std::string cubin;

  bool says(std::string_view words) const { return run.output.find(words) != std::string::npos; }
};

Assembled run_ptxas(std::string ptx, const std::string& entries, Arch arch,
                    const std::vector<std::string>& flags) {
  const std::string target = fit_header(ptx, arch, ptxas().newest_version);
  const TemporaryFolder folder;
  const std::string input = folder.path() / "kernel.ptx";
  const std::string cubin = folder.path() / "kernel.cubin";
  write_file(input, ptx);
  std::vector<std::string> command = {ptxas().path, "-arch=" + target, "-lineinfo"};
  if (!entries.empty()) command.push_back("--entry=" + entries);
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {input, "-o", cubin});
  Assembled assembled{run_tool(command)};
  if (assembled.run.succeeded) assembled.cubin = read_file(cubin, uint64_t{1} << 30);
  // The user has never seen that file.
  assembled.run.output = replace_all(assembled.run.output, input, "PTX");
  return assembled;
}

[[noreturn]] void refuse(const std::string& ptx, const std::string& what, Arch arch, const ToolRun& run) {
  std::vector<std::string_view> errors = split(trim(run.output), '\n');
  std::erase_if(
      errors, [](std::string_view line) { return line.starts_with("ptxas info") || line.starts_with(' '); });
  const IsaVersion version = version_of_ptx(ptx).value_or(IsaVersion{});
  if (version <= ptxas().newest_version) {
    throw BadInput("ptxas refuses {} for sm_{}:\n{}", what, arch.sm, fmt::join(errors, "\n"));
  }
  throw CannotMeasure(
      "ptxas refuses {} for sm_{}. Its PTX has version {}, and this ptxas knows only up to {}. If that is "
      "the cause, set COALCHECK_CUDA_ROOT to the toolkit that compiled it:\n{}",
      what, arch.sm, fmt::join(version, "."), fmt::join(ptxas().newest_version, "."),
      fmt::join(errors, "\n"));
}

// The log has these lines for the kernel, and the first two also for each function that it calls:
//   ptxas info    : Function properties for SYMBOL
//       8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
//   ptxas info    : Used 32 registers, used 1 barriers, 4096 bytes smem
std::optional<KernelResources> read_output(std::string_view log, std::string_view cubin,
                                           const std::string& symbol, Arch arch) {
  const size_t start = log.find(fmt::format("Function properties for {}\n", symbol));
  if (start == std::string_view::npos) return std::nullopt;
  const auto number_before = [section = log.substr(start)](std::string_view words) {
    const std::string_view before = section.substr(0, section.find(words));
    return before == section ? 0 : parse_number<uint32_t>(before.substr(before.rfind(' ') + 1)).value_or(0);
  };
  const KernelResources resources{number_before(" registers"), number_before(" bytes stack frame"),
                                  number_before(" bytes smem"),
                                  std::make_shared<const Listing>(gpu::list_kernel(cubin, symbol, arch))};
  return resources.registers != 0 ? std::optional(resources) : std::nullopt;
}

}  // namespace

PtxText::PtxText(std::string text, std::vector<std::string> flags)
    : text_(std::move(text)), flags_(std::move(flags)) {}

std::string PtxText::assemble(const std::vector<std::string>& symbols, Arch arch) const {
  Assembled assembled = run_ptxas(text_, fmt::format("{}", fmt::join(symbols, ",")), arch, flags_);
  if (!assembled.run.succeeded && !assembled.says("__cudaCDP")) {
    refuse(text_, "the code", arch, assembled.run);
  }
  return std::move(assembled.cubin);
}

KernelResources PtxText::ask_ptxas(const std::string& symbol, Arch arch) const {
  std::call_once(sliced_, [&] { slices_ = std::make_shared<ptx::Slices>(text_); });
  const std::string alone = slices_->of(symbol);
  CacheFields key = flags_;
  key.insert(key.end(),
             {symbol, std::to_string(arch.sm), program_stamp(require_in_toolkit("ptxas")), digest(alone)});
  if (const auto entry = find_in_cache(key); entry && entry->size() == 3) {
    const Arch made_for = parse_arch((*entry)[2]);
    if (const auto known = read_output((*entry)[0], (*entry)[1], symbol, made_for)) return *known;
  }
  arch = ptxas().arch_for(arch);
  std::vector<std::string> flags = flags_;
  flags.emplace_back("-v");
  Assembled assembled = run_ptxas(alone, symbol, arch, flags);
  if (assembled.says("Unresolved extern")) {
    // It calls what only linking brings, such as a launch.
    flags.emplace_back("--compile-only");
    assembled = run_ptxas(alone, symbol, arch, flags);
  }
  const auto resources = assembled.run.succeeded
                             ? read_output(assembled.run.output, assembled.cubin, symbol, arch)
                             : std::nullopt;
  if (!resources) refuse(text_, fmt::format("the kernel '{}'", kernel_name(symbol)), arch, assembled.run);
  store_in_cache(key, {assembled.run.output, assembled.cubin, to_string(arch)});
  return *resources;
}

KernelResources PtxText::resources(const std::string& symbol, Arch arch) const {
  arch = std::max(arch, kOldestCompiledArch);
  std::unique_lock lock(mutex_);
  auto& known = known_[{symbol, arch}];
  if (!known.valid()) known = std::async(std::launch::deferred, &PtxText::ask_ptxas, this, symbol, arch);
  const auto answer = known;
  lock.unlock();  // Other kernels needn't wait for this one.
  return answer.get();
}

void PtxText::set_resources(const std::string& symbol, Arch arch, const KernelResources& resources) {
  std::promise<KernelResources> answer;
  answer.set_value(resources);
  const std::lock_guard lock(mutex_);
  known_[{symbol, std::max(arch, kOldestCompiledArch)}] = answer.get_future();
}

std::optional<KernelResources> kernel_resources(const Launch& launch, Arch arch) {
  return launch.code->text ? std::optional(launch.code->text->resources(launch.symbol, arch)) : std::nullopt;
}

}  // namespace coalcheck::launch
