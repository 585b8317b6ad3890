#include "runtime/snapshots.h"

#include <cstdio>

#include "ptx/module.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"
#include "snapshot/taker.h"
#include "support/error.h"

namespace coalcheck::runtime {
namespace {

std::vector<snapshot::Memory> all_memory(const launch::Code& code) {
  simulate::Device& device = the_device();
  std::vector<snapshot::Memory> all;
  for (const auto& [address, allocation] : allocations()) {
    all.push_back({device.locate(address).buffer->name, address, allocation->size_bytes});
  }
  for (const ptx::Variable& variable : code.module->variables) {
    if (!variable.is_global_or_constant() || variable.external || variable.is_compilers_own() ||
        variable.size_bytes == 0) {
      continue;
    }
    all.push_back({variable.name, device.variable_address(code, variable.name), variable.size_bytes, true});
  }
  return all;
}

}  // namespace

void take_snapshot(Module& module, const launch::Launch& launch) try {
  static snapshot::Taker taker(the_runtime().options.folder, snapshot::kRecordingLimits);
  const ptx::Module& code = *launch.code->module;
  snapshot::Snapshot snapshot{launch.symbol, launch.grid, launch.block, launch.cluster,
                              launch.dynamic_shared_bytes};
  for (const uint32_t index : code.find_function(launch.symbol)->parameters) {
    snapshot.argument_bytes.push_back(code.variables[index].size_bytes);
  }
  snapshot.parameters.assign(reinterpret_cast<const char*>(launch.parameters.data()),
                             launch.parameters.size());
  const std::optional<std::filesystem::path> file = taker.claim(snapshot);
  if (!file) return;
  taker.folder.ask({launch.symbol, module.file(), the_gpu().device.arch});
  taker.take(snapshot, *file, all_memory(*launch.code), {.everything = true},
             [&](const snapshot::Memory& piece) {
               const std::byte* start = the_device().locate(piece.address).buffer->storage.get();
               return SharedBytes{{reinterpret_cast<const char*>(start), piece.size_bytes}};
             });
} catch (const std::exception& error) {
  std::fprintf(stderr, "coalcheck: cannot record a launch: %s\n", error.what());
}

}  // namespace coalcheck::runtime
