// How the Tracer takes a snapshot of a launch, just before the launch is made. See snapshot/taker.h.
#include "gpu/driver/device.h"
#include "inject/trace/tracer.h"
#include "support/zeros.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;
using snapshot::Memory;

snapshot::Snapshot snapshot_of(const KernelLaunch& launch, const std::string& symbol) {
  const LoadedFunction function = describe_function(launch.function);
  snapshot::Snapshot snapshot{
      symbol,
      launch.shape.grid,
      launch.shape.block,
      launch.cluster,
      launch.dynamic_shared_bytes,
      function.argument_bytes,
      {reinterpret_cast<const char*>(launch.packed_arguments.data()), launch.packed_arguments.size()}};
  if (function.argument_bytes.empty()) return snapshot;
  snapshot.parameters.resize(function.argument_offsets.back() + function.argument_bytes.back());
  for (size_t index = 0; launch.arguments != nullptr && index < function.argument_bytes.size(); ++index) {
    if (launch.arguments[index] == nullptr) continue;
    std::memcpy(&snapshot.parameters.at(function.argument_offsets[index]), launch.arguments[index],
                function.argument_bytes[index]);
  }
  return snapshot;
}

Arch current_arch() {
  CUdevice ordinal = 0;
  gpu::check(cuda().cuCtxGetDevice(&ordinal), "name the GPU");
  return gpu::describe_gpu(ordinal).device.arch;
}

std::vector<Memory> candidates_in(const Allocations& allocations) {
  std::vector<Memory> candidates;
  for (const Allocation& each : allocations.all()) {
    if (each.kind != Allocation::Kind::module_variable) {
      candidates.push_back({each.name(), each.start, each.size_bytes});
    }
  }
  return candidates;
}

// An allocation that was freed may have had a variable's addresses.
void add_variables(const Module& module, std::vector<Memory>& candidates) {
  for (const std::string& name : module.variables) {
    CUdeviceptr address = 0;
    size_t size_bytes = 0;
    const CUresult found =
        gpu::driver().cuModuleGetGlobal(&address, &size_bytes, module.handle, name.c_str());
    if (found != CUDA_SUCCESS || size_bytes == 0) continue;
    std::erase_if(candidates, [&](const Memory& each) { return address - each.address < each.size_bytes; });
    candidates.push_back({name, address, size_bytes, true});
  }
}

// The context must be idle. The driver refuses to copy memory that has been freed.
SharedBytes read_memory(const Memory& piece) {
  const std::shared_ptr<std::byte> bytes = reserve_zeros(piece.size_bytes);
  if (gpu::driver().cuMemcpyDtoH(bytes.get(), piece.address, piece.size_bytes) != CUDA_SUCCESS) return {};
  return {{reinterpret_cast<const char*>(bytes.get()), piece.size_bytes}, bytes};
}

}  // namespace

// If coalcheck doesn't answer in time, the snapshot still serves a kernel that no data steers.
snapshot::Wanted Tracer::wanted_of(const Module& module, const std::string& symbol) {
  std::optional<snapshot::Wanted> wanted = taker_.folder.answer_on(symbol);
  if (!wanted) taker_.folder.ask({symbol, module.binary, current_arch()});
  if (options().snapshots == Snapshots::whole) return {.everything = true};
  const Clock::time_point start = Clock::now();
  poll(snapshot_patience_, [&] { return wanted || (wanted = taker_.folder.answer_on(symbol)); });
  snapshot_patience_ = snapshot_patience_.load() - (Clock::now() - start);
  return wanted.value_or(snapshot::Wanted{});
}

void Tracer::take_snapshot(const Visit& visit) {
  if (options().snapshots == Snapshots::none || visit.call.kind != Call::Kind::launch) return;
  const Ledger::Launch& launch = visit.launches.front();
  const std::shared_ptr<Module> module =
      launch.wanted() ? modules_.find(launch.series->kernel->module) : nullptr;
  if (!module || visit.call.kernel.shape != launch.series->shape || visit.gate->capturing()) return;
  const bool whole = options().snapshots == Snapshots::whole;
  const bool was_asked_for = whole && (module->maker == Maker::triton || !options().selection.kernel.empty());
  if (module->maker != Maker::user && !was_asked_for) return;

  const snapshot::Snapshot snapshot = snapshot_of(visit.call.kernel, launch.series->kernel->symbol);
  const std::optional<std::filesystem::path> file = taker_.claim(snapshot);
  if (!file) return;
  const snapshot::Wanted wanted = wanted_of(*module, snapshot.symbol);
  if (!wanted.has_code) return;
  std::vector<Memory> candidates = candidates_in(allocations_);
  if (!wanted.any()) return taker_.take(snapshot, *file, std::move(candidates), wanted, read_memory);

  const auto take = [&] {
    add_variables(*module, candidates);
    taker_.take(snapshot, *file, std::move(candidates), wanted, read_memory);
  };
  // The running kernels may be waiting for this launch. Otherwise the wait costs nothing, as the GPU is busy.
  const Clock::duration patience = snapshot_patience_;
  if (whole) {
    visit.gate->when_idle(take);
  } else if (patience > 0s && !visit.gate->if_idle_within(patience, take)) {
    snapshot_patience_ = patience / 2 - 100ms;
  }
}

}  // namespace coalcheck::inject
