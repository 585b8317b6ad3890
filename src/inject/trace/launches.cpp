// How the Tracer gives each launch its table, from inside the driver.
#include <bit>

#include "inject/common/nvtx.h"
#include "inject/trace/tracer.h"

namespace coalcheck::inject {

namespace trace = gpu::trace;

// Returns what the patch is to be given.
CUdeviceptr Tracer::start_flight(TraceVisit& visit, const std::shared_ptr<Module>& module,
                                 const Sanitizer_LaunchData& data, const Ledger::Launch& launch) {
  const auto code = sanitizer_->code_of(data.module, data.functionName).value_or(gpu::AddressRange{});
  Slot& slot = visit.reserved.back();
  const trace::Table header = slot.start(code.size_bytes, launch.among_first);
  sanitizer_->start_table(data, slot.device_table(), slot.size_bytes(), header);
  const auto halvings = static_cast<uintptr_t>(std::countr_zero(launch.group->record->one_block_in));
  const CUdeviceptr table = slot.device_table() | halvings << trace::kSamplingShift | trace::kCountingBit;
  if (!visit.directory.empty()) {
    uint32_t index = trace::home_of(data.gridId);
    while (visit.directory[index].table != 0) index = (index + 1) % trace::kDirectorySize;
    visit.directory[index] = {data.gridId, table};
  }
  visit.started.push_back({slot, visit.slots, module, code, launch.group, launch.time_limit});
  visit.reserved.pop_back();
  return table;
}

// A graph's nodes may have been changed since it was built, and the oldest calls don't give a launch's block.
Ledger::Launch& Tracer::planned(const Sanitizer_LaunchData& data, std::vector<Ledger::Launch>& launches) {
  const Shape shape{{data.gridDim_x, data.gridDim_y, data.gridDim_z},
                    {data.blockDim_x, data.blockDim_y, data.blockDim_z}};
  if (launches.size() == 1 && !launches[0].made && launches[0].series->kernel->module == data.module &&
      launches[0].series->shape == shape && launches[0].series->kernel->symbol == data.functionName) {
    return launches[0];
  }
  Ledger::Series& series = ledger().series(ledger().kernel(data.module, data.functionName), shape);
  for (Ledger::Launch& launch : launches) {
    if (launch.series == &series && !launch.made) return launch;
  }
  ledger().plan({&launches.emplace_back(Ledger::Launch{&series}), 1}, current_range());
  return launches.back();
}

void Tracer::give_table(TraceVisit* visit, const std::shared_ptr<Module>& module,
                        const Sanitizer_LaunchData& data, Ledger::Launch& launch) {
  const auto has_slot = [&] {
    return visit != nullptr && !visit->reserved.empty() && visit->gate->context() == data.context;
  };
  if (has_slot() && visit->call.kind == Call::Kind::graph_launch && visit->directory.empty()) {
    visit->directory = visit->reserved.back().start_directory();
    visit->started.push_back({visit->reserved.back(), visit->slots, module});
    visit->reserved.pop_back();
  }
  const CUdeviceptr table = has_slot() && launch.wanted() ? start_flight(*visit, module, data, launch) : 0;
  launch.counted = table != 0;
  if (visit != nullptr && !visit->directory.empty()) {
    const auto directory = reinterpret_cast<CUdeviceptr>(visit->directory.data());
    sanitizer_->set_data(data, directory | trace::kDirectoryBit | trace::kCountingBit);
  } else if (launch.counted) {
    sanitizer_->set_data(data, table);
  } else if (const CUdeviceptr any = slots_of(data.context)->any_table()) {
    sanitizer_->set_data(data, any);  // The API refuses a null pointer.
  }
}

void Tracer::on_launch(const Sanitizer_LaunchData& data) {
  if (Routine::has_entered()) return;
  auto* visit = static_cast<TraceVisit*>(current_visit());
  if (visit != nullptr && visit->hears_nodes == false) return;
  const std::shared_ptr<Module> module = modules_.find(data.module);
  if (!module) return;
  std::vector<Ledger::Launch> unexpected;
  Ledger::Launch& launch = planned(data, visit != nullptr ? visit->launches : unexpected);
  launch.made = true;
  if (module->maker >= Maker::library) launch.caveats |= kLibraryKernel;
  if (module->maker == Maker::triton) launch.caveats |= kTritonKernel;
  if (module->maker != Maker::user) launch.caveats |= kSharedUnseen;
  if (module->state == Module::State::patched) give_table(visit, module, data, launch);
  launch.spared = launch.wanted() && !launch.counted && module->pins > 0;
  if (visit == nullptr) ledger().book(unexpected);
}

}  // namespace coalcheck::inject
