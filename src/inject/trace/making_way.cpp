// CUDA allows one tool in a process. So outside `coalcheck.profile()` blocks, the Tracer detaches if another
// tool starts CUPTI.
//
// It can't delay subscribing until a block opens, nor subscribe again after detaching: the Sanitizer API
// patches code only in contexts whose creation it has seen.
#include <algorithm>

#include "inject/trace/tracer.h"

namespace coalcheck::inject {

// Patched code needs data that only a subscriber can give to each launch.
bool Tracer::restore_all() {
  const auto has_patched = [&](CUcontext context) {
    return std::ranges::any_of(modules_.all_in(context),
                               [](const auto& module) { return module->state == Module::State::patched; });
  };
  return when_idle(has_patched, [&](CUcontext context) {
    for (const std::shared_ptr<Module>& module : modules_.all_in(context)) unpatch(*module);
  });
}

void Tracer::make_way() {
  if (is_active() || !restore_all() || has_made_way_.exchange(true)) return;
  sanitizer_->detach();
}

}  // namespace coalcheck::inject
