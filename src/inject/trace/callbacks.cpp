// Where the Sanitizer API's callbacks reach the Tracer.
#include "inject/common/stack.h"
#include "inject/trace/own_work.h"
#include "inject/trace/tracer.h"

namespace coalcheck::inject {
namespace {

constexpr std::string_view kProgramWantsCupti =
    "the program uses CUPTI itself, as PyTorch's profiler does, and CUDA allows one such tool in a process. "
    "coalcheck came first, so that profiler saw nothing of the GPU. Run the two one at a time";

template <class Data>
const Data& as(const void* data) {
  return *static_cast<const Data*>(data);
}

void add_allocation(const Sanitizer_ResourceMemoryData& memory, bool on_host, Allocations& allocations) {
  using Kind = Allocation::Kind;
  constexpr uint32_t kNotTheProgramsOwn =
      SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP | SANITIZER_MEMORY_FLAG_PEER;
  if (OwnWork::under_way() || (memory.flags & kNotTheProgramsOwn) != 0) return;
  Kind kind = Kind::device;
  if (on_host || (memory.flags & SANITIZER_MEMORY_FLAG_HOST_PINNED) != 0) kind = Kind::pinned_host;
  if ((memory.flags & SANITIZER_MEMORY_FLAG_MODULE) != 0) kind = Kind::module_variable;
  if ((memory.flags & SANITIZER_MEMORY_FLAG_MANAGED) != 0) kind = Kind::managed;
  allocations.add(memory.address, memory.size, kind);
}

}  // namespace

void Tracer::start() {
  has_made_way_ = !is_active() && called_from_cupti();
  if (has_made_way_) return;
  sanitizer_.emplace(options().sanitizer_library);
  sanitizer_->subscribe(
      [](void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
        Tracer& tracer = *static_cast<Tracer*>(self);
        tracer.guarded([&] { tracer.on_callback(domain, id, data); });
      },
      this, frequent_queries());
}

void Tracer::on_callback(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
  if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
    const auto& call = as<Sanitizer_CallbackData>(data);
    call.callbackSite == SANITIZER_API_ENTER ? on_entry(call.context, call.functionName, call.functionParams)
                                             : on_return(as<CUresult>(call.functionReturnValue));
    // That is how CUPTI starts, and this library never uses it.
    if (id == SANITIZER_CBID_DRIVER_API_cuGetExportTable && called_from_cupti()) {
      if (is_active()) ledger().add_problem(kProgramWantsCupti);
      if (call.callbackSite == SANITIZER_API_EXIT) make_way();
    }
  } else if (domain == SANITIZER_CB_DOMAIN_RESOURCE) {
    on_resource(id, data);
  } else if (domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN) {
    on_launch(as<Sanitizer_LaunchData>(data));
  } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS && id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN) {
    const auto& node = as<Sanitizer_GraphNodeLaunchData>(data);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL && node.isGraphUpload == 0) {
      on_launch(node.launchData);
    }
  }
}

void Tracer::on_resource(Sanitizer_CallbackId id, const void* data) {
  switch (id) {
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED: {
      if (OwnWork::under_way()) return;
      const auto& loaded = as<Sanitizer_ResourceModuleData>(data);
      const std::shared_ptr<Module> module = modules_.add(loaded.context, loaded.module);
      guarded([&] { module->read({loaded.pCubin, loaded.cubinSize}, maker_of_module(), options().folder); });
      const auto* visit = static_cast<const TraceVisit*>(current_visit());
      if (module->maker == Maker::xla) ledger().expect_autotuner();
      if (!is_active() || module->maker == Maker::nccl || ledger().spares_trials()) return;
      if (visit != nullptr && visit->runs_from_gpu) return;
      return patch(*module);
    }
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      modules_.remove(as<Sanitizer_ResourceModuleData>(data).module);
      return on_module_gone();
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: {
      CUcontext context = as<Sanitizer_ResourceContextData>(data).context;
      wait_for_counts(context);
      sanitizer_->forget(context);
      stopwatches_.forget(context);
      return on_context_gone(context);
    }
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
      return add_allocation(as<Sanitizer_ResourceMemoryData>(data),
                            id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC, allocations_);
    default: return;
  }
}

}  // namespace coalcheck::inject
