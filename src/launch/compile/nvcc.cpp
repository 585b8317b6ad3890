#include "launch/compile/nvcc.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ptx/parse.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::launch {
namespace {

constexpr uint32_t kOldestCompilable = 75;

bool any_starts_with(const std::vector<std::string>& flags,
                     std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
  });
}

}  // namespace

NvccOutput compile_with_nvcc(const std::string& source, const std::vector<std::string>& flags,
                             const Target& target) {
  const TemporaryFolder folder;
  const std::string input = folder.path() / "launch.cu";
  const std::string output = folder.path() / "launch.ptx";
  write_file(input, source);
  std::vector<std::string> command = {require_in_toolkit("nvcc"), "-ptx", "--expt-relaxed-constexpr"};
  if (!any_starts_with(flags, {"-G", "--device-debug"})) command.emplace_back("-lineinfo");
  // This allows launches from a kernel, and unlike -rdc leaves the code as it would be without.
  if (!any_starts_with(flags, {"-rdc=true", "--relocatable-device-code=true"})) command.emplace_back("-ewp");
  if (!any_starts_with(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
    command.push_back(fmt::format(
        "-arch=sm_{}", target.machine_code ? target.arch.sm : std::max(target.arch.sm, kOldestCompilable)));
  }
  // A compiler that scripts/setup installed isn't on PATH, where nvcc looks for one.
  if (std::filesystem::exists(COALCHECK_OWN_COMPILER) &&
      !any_starts_with(flags, {"-ccbin", "--compiler-bindir"})) {
    command.insert(command.end(), {"-ccbin", COALCHECK_OWN_COMPILER});
  }
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {input, "-o", output});
  ToolRun run = run_tool(command);
  // This flag makes any compilation a third slower, so only code that asks for it gets it.
  if (!run.succeeded &&
      (run.output.find("lambda") != std::string::npos || run.output.find("LAMBDA") != std::string::npos)) {
    command.emplace_back("--extended-lambda");
    run = run_tool(command);
  }
  if (!run.succeeded || !std::filesystem::exists(output)) return {std::nullopt, run.output};
  return {read_file(output, ptx::kMaxTextBytes), run.output};
}

std::string assemble(const std::string& ptx, const std::vector<std::string>& symbols, Arch arch) {
  const TemporaryFolder folder;
  const std::string input = folder.path() / "kernel.ptx";
  const std::string output = folder.path() / "kernel.cubin";
  write_file(input, ptx);
  const bool specific = ptx.find(fmt::format(".target sm_{}a", arch.sm)) != std::string::npos;
  const ToolRun run =
      run_tool({require_in_toolkit("ptxas"), fmt::format("-arch=sm_{}{}", arch.sm, specific ? "a" : ""),
                "-lineinfo", fmt::format("--entry={}", fmt::join(symbols, ",")), input, "-o", output});
  if (run.succeeded) return read_file(output, uint64_t{1} << 30);
  if (run.output.find("__cudaCDP") != std::string::npos) return "";
  throw BadInput("ptxas can't compile the kernel for this GPU. --via cpu needs no ptxas:\n{}",
                 trim(run.output));
}

}  // namespace coalcheck::launch
