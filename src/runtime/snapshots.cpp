#include "runtime/snapshots.h"

#include <cstdio>

#include "ptx/module.h"
#include "snapshot/taker.h"
#include "support/error.h"

namespace coalcheck::runtime {
namespace {

std::vector<snapshot::Memory> all_memory(Runtime& runtime, const launch::Code& code) {
  simulate::Device& device = runtime.session.device;
  std::vector<snapshot::Memory> all;
  for (const auto& [pointer, allocation] : runtime.allocations) {
    const launch::Buffer* buffer = device.locate(allocation.address).buffer;
    all.push_back({buffer->name, reinterpret_cast<uint64_t>(pointer), buffer->size_bytes.value_or(0)});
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

void take_snapshot(Runtime& runtime, const Module& module, const launch::Launch& launch) try {
  static snapshot::Taker taker(runtime.options.folder, snapshot::kRecordingLimits);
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
  taker.folder.ask({launch.symbol, snapshot::path_of_binary(module.binary), runtime.session.gpu.device.arch});
  taker.take(snapshot, *file, all_memory(runtime, *launch.code), {.everything = true},
             [&](const snapshot::Memory& piece) {
               const std::byte* start = runtime.session.device.locate(piece.address).buffer->storage.get();
               return SharedBytes{{reinterpret_cast<const char*>(start), piece.size_bytes}};
             });
} catch (const std::exception& error) {
  std::fprintf(stderr, "coalcheck: cannot record a launch: %s\n", error.what());
}

}  // namespace coalcheck::runtime
