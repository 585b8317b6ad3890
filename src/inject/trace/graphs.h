// Keeps patching from breaking the program's executable graphs.
//
// When the driver prepares a kernel node, it fixes the number of registers that the node's threads will get.
// A patched (instrumented) kernel needs at least as many as the patch does, which is more than many small
// kernels have. So a node that was prepared while its module was plain (unpatched) faults once the module is
// patched: CUDA reports an illegal instruction, and the driver's log "Out Of Range Register". A node that was
// prepared while its module was patched has enough for both states.
//
// Hence the tracer patches a graph's modules just before it is prepared. A module that it couldn't patch then
// is "pinned": it stays plain until that graph is destroyed, and its launches go uncounted.
//
// The opposite holds for kernels that the GPU itself launches, in the body of a conditional node or in a
// graph made for device launch: patched, they fault. The driver doesn't tell which kernels a body holds, so
// all modules of the context are made plain and pinned for such a graph.
#pragma once

#include <map>
#include <set>

#include "inject/trace/modules.h"

namespace coalcheck::inject {

using ModuleSet = std::set<std::shared_ptr<Module>>;

// Any thread may call.
class Graphs {
 public:
  // Those of the modules that the graph hasn't used so far.
  ModuleSet new_to(CUgraphExec graph, ModuleSet modules) const;

  // Whether it was ever prepared with `runs_from_gpu`.
  bool runs_from_gpu(CUgraphExec graph) const;

  // Call after the driver has prepared any of a graph's nodes, and before any module is patched or unpatched.
  // `modules` are those of the nodes in that driver call.
  void prepared(CUgraphExec graph, const ModuleSet& modules, bool runs_from_gpu = false);

  void destroyed(CUgraphExec graph);

 private:
  struct Uses {
    ModuleSet modules;
    ModuleSet pinned;
    bool runs_from_gpu = false;
  };

  mutable std::mutex mutex_;
  std::map<CUgraphExec, Uses> graphs_;
};

}  // namespace coalcheck::inject
