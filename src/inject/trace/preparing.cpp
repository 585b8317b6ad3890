// What the Tracer does around a call that prepares a graph. graphs.h gives the reasons.
#include <algorithm>
#include <iterator>

#include "inject/trace/tracer.h"
#include "support/error.h"

namespace coalcheck::inject {

using namespace std::chrono_literals;

ModuleSet Tracer::modules_of_nodes(const TraceVisit& visit) const {
  ModuleSet modules;
  for (const Node& node : visit.nodes) {
    if (auto module = modules_.find(node.series->kernel->module)) modules.insert(std::move(module));
  }
  if (visit.runs_from_gpu) {
    std::ranges::copy(modules_.all_in(visit.gate->context()), std::inserter(modules, modules.end()));
  }
  return modules;
}

// Some programs update a graph in every step, and can't afford a wait for each. So an update has only those
// modules patched that are new to the graph, and pins the others if they are plain.
void Tracer::patch_for_graph(const TraceVisit& visit) {
  ModuleSet modules = modules_of_nodes(visit);
  if (visit.call.kind != Call::Kind::graph_instantiate) {
    modules = graphs_.new_to(*visit.call.executable, modules);
  }
  std::erase_if(modules, [&](const auto& module) {
    return !module->can_be_patched() || module->context != visit.gate->context();
  });
  if (modules.empty()) return;
  visit.gate->when_idle([&] {
    for (const std::shared_ptr<Module>& module : modules) guarded([&] { patch(*module); });
  });
}

// They are pinned at once, or another thread might patch them again before the call has been made.
void Tracer::unpatch_for_graph(TraceVisit& visit) {
  visit.pinned = modules_of_nodes(visit);
  for (const std::shared_ptr<Module>& module : visit.pinned) ++module->pins;
  const auto patched = [](const auto& module) { return module->state == Module::State::patched; };
  const auto unpatch_all = [&] {
    for (const std::shared_ptr<Module>& module : visit.pinned) unpatch(*module);
  };
  if (std::ranges::none_of(visit.pinned, patched)) return;
  if (!poll(30s, [&] { return visit.gate->if_idle_within(2s, unpatch_all); })) {
    throw CannotMeasure(
        "the GPU was never idle, so coalcheck's instrumentation stayed in a graph that the GPU launches "
        "kernels from. If the program faulted, use --via counters");
  }
}

void Tracer::before_preparing(TraceVisit& visit) {
  const Call& call = visit.call;
  visit.runs_from_gpu =
      !visit.nodes_complete || call.for_device_launch ||
      (call.kind != Call::Kind::graph_instantiate && graphs_.runs_from_gpu(*call.executable));
  visit.runs_from_gpu ? unpatch_for_graph(visit) : patch_for_graph(visit);
}

// An update that failed may have changed some nodes before it did.
void Tracer::prepared(const TraceVisit& visit, bool succeeded) {
  if (!succeeded && visit.call.kind == Call::Kind::graph_instantiate) return;
  graphs_.prepared(*visit.call.executable, modules_of_nodes(visit), visit.runs_from_gpu);
}

}  // namespace coalcheck::inject
