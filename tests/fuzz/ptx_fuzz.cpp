// Parses PTX, and then lowers, runs and judges its first kernel, with a buffer for each 64-bit parameter.
#include <algorithm>

#include "checks/judge.h"
#include "fuzz.h"
#include "ptx/parse.h"
#include "simulate/simulate.h"

namespace coalcheck {
namespace {

void use(std::string_view text) {
  const auto module = std::make_shared<ptx::Module>(ptx::parse(text, "fuzz.ptx"));
  const auto kernel = std::ranges::find_if(module->functions, &ptx::Function::is_kernel);
  if (kernel == module->functions.end()) return;
  launch::Launch launch{.code = std::make_shared<launch::Code>(
                            launch::Code{module, "", [](const std::string& file) { return file; }}),
                        .symbol = kernel->name,
                        .grid = {2},
                        .block = {40},
                        .dynamic_shared_bytes = 256};
  const std::vector<uint32_t> offsets = module->parameter_offsets(*kernel);
  launch.parameters.resize(offsets.back(), std::byte{1});
  for (uint32_t n = 0; n < kernel->parameters.size(); ++n) {
    if (module->variables[kernel->parameters[n]].size_bytes != 8) continue;
    launch.buffer_arguments.push_back({offsets[n], static_cast<uint32_t>(launch.buffers.size())});
    launch.buffers.push_back({"buffer", 1 << 16});
  }
  const MeasuredLaunch result =
      simulate::run(*simulate::lower(*launch.code, launch.symbol), launch, {.max_steps = 2000}).result;
  static_cast<void>(checks::judge(result));
}

}  // namespace
}  // namespace coalcheck

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return coalcheck::test::try_input(data, size, coalcheck::use);
}
