#include "inject/counters/counter.h"

#include <algorithm>

#include "inject/common/cubins.h"
#include "inject/common/nvtx.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kPatience = 2s;
constexpr Clock::duration kPatienceAfterWait = 2ms;

struct Api {
  const SharedLibrary& library = gpu::cupti_library();
  COALCHECK_IMPORT(library, cuptiSubscribe);
  COALCHECK_IMPORT(library, cuptiEnableDomain);
  COALCHECK_IMPORT(library, cuptiEnableCallback);
};

}  // namespace

void Counter::start() {
  const Api api;
  const auto callback = [](void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    Counter& counter = *static_cast<Counter*>(self);
    counter.guarded([&] { counter.on_callback(domain, id, data); });
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  gpu::check(api.cuptiSubscribe(&subscriber, callback, this), "attach to the driver");
  for (const auto domain : {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_DRIVER_API}) {
    gpu::check(api.cuptiEnableDomain(1, subscriber, domain), "enable its callbacks");
  }
  // The program's CUPTI may be too old to know a number, which does no harm.
  for (const uint32_t call : frequent_queries()) {
    api.cuptiEnableCallback(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call);
  }
}

void Counter::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  call.callbackSite == CUPTI_API_ENTER ? on_entry(call.context, call.functionName, call.functionParams)
                                       : on_return(*static_cast<const CUresult*>(call.functionReturnValue));
}

void Counter::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    const std::string_view image(module.pCubin, module.cubinSize);
    const std::string file = save_cubin(image, options().folder).file;
    if (file.empty()) return;
    const uint32_t crc = gpu::cubin_crc(image);
    const std::lock_guard lock(mutex_);
    cubin_files_[crc] = file;
  } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    on_module_gone();
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    on_context_gone(resource.context);
    const std::lock_guard lock(mutex_);
    contexts_.erase(resource.context);
  }
}

std::shared_ptr<Counter::Context> Counter::context_of(const Visit& visit) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Context>& known = contexts_[visit.gate->context()];
  if (!known) (known = std::make_shared<Context>())->gate = visit.gate;
  std::shared_ptr<Context> context = known;
  lock.unlock();
  std::call_once(context->enabled, [&] {
    guarded([&] {
      CUdevice ordinal = 0;
      gpu::check(cuda().cuCtxGetDevice(&ordinal), "name a context's GPU");
      context->metrics = new gpu::SassMetrics(gpu::SassConfig(ordinal), visit.gate->context());
    });
  });
  return context;
}

void Counter::read_counts(Context& context) {
  std::unique_lock lock(mutex_);
  const Batch batch = std::exchange(context.batch, {});
  lock.unlock();
  const std::vector<gpu::InstructionCounts> instructions = context.metrics->take();
  lock.lock();
  const auto cubin_file = [&](uint32_t crc) {
    const auto file = cubin_files_.find(crc);
    return file != cubin_files_.end() ? file->second : "";
  };
  batch.book(instructions, cubin_file, ledger());
}

void Counter::save_counts(Context& context, Clock::duration patience) {
  std::unique_lock lock(mutex_);
  if (!context.batch.has_wanted()) return;
  lock.unlock();
  context.gate->if_idle_within(patience, [&] { read_counts(context); });
}

// Nothing keeps CUPTI from waiting. But after Ctrl-C the report can say what happened.
void Counter::warn_of_patching(Context& context, const Visit& visit) {
  std::unique_lock lock(mutex_);
  bool first = false;
  for (const Ledger::Series* series : visit.launches) first |= context.patched.insert(series->symbol).second;
  lock.unlock();
  if (!first || context.metrics == nullptr || context.gate->capturing()) return;
  if (!context.gate->has_several_streams() || context.gate->if_idle_within(kPatience, [] {})) return;
  ledger().add_problem(
      "CUPTI held back a kernel's first launch until the kernels in other streams had ended. If those wait "
      "for it, the program hangs: use --via trace");
}

void Counter::before(Visit& visit) {
  if (visit.call.kind == Call::Kind::other) return;
  const std::shared_ptr<Context> context = context_of(visit);
  if (visit.call.kind == Call::Kind::teardown) return save_counts(*context, kPatience);
  const auto clashes = [&](const Ledger::Series* series) {
    const std::lock_guard lock(mutex_);
    return context->batch.clashes(*series->symbol, ledger().outlook(*series, current_range()).wanted);
  };
  warn_of_patching(*context, visit);
  if (std::ranges::any_of(visit.launches, clashes)) visit.gate->when_idle([&] { read_counts(*context); });
}

void Counter::launched(Visit& visit, bool succeeded) {
  if (!succeeded) return;
  const std::shared_ptr<Context> context = context_of(visit);
  const bool counting = context->metrics != nullptr;
  // The counts of a graph's launches of one kernel can't be told apart, so all go to the first one's row.
  std::map<std::string_view, Ledger::Series*> first;
  const std::lock_guard lock(mutex_);
  for (Ledger::Series* node : visit.launches) {
    Ledger::Series& series = *first.try_emplace(*node->symbol, node).first->second;
    const bool wanted = counting && ledger().outlook(series, current_range()).wanted;
    Ledger::Site* site = ledger().launched(series, current_range(), wanted);
    if (counting) context->batch.add(*series.symbol, site, wanted);
  }
}

// The program may end abruptly at any time, and after its own wait the counts are cheap to get.
void Counter::after(Visit& visit) {
  if (visit.call.kind == Call::Kind::wait) save_counts(*context_of(visit), kPatienceAfterWait);
}

void Counter::at_exit() {
  std::unique_lock lock(mutex_);
  const auto contexts = contexts_;
  lock.unlock();
  for (const auto& [handle, context] : contexts) save_counts(*context, kPatience);
}

}  // namespace coalcheck::inject
