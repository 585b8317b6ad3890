#include "inject/counters/counter.h"

#include <tuple>

#include "inject/common/cubins.h"
#include "support/files.h"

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

bool concerns_a_graph(const Call& call) {
  return call.prepares_graph() || call.kind == Call::Kind::graph_launch ||
         call.kind == Call::Kind::begin_capture;
}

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
    // The metrics end with their context, and CUPTI can't be asked to end them from here.
    if (const auto gone = contexts_.extract(resource.context)) std::ignore = gone.mapped()->metrics.release();
  }
}

std::shared_ptr<Counter::Context> Counter::context_of(const Visit& visit) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Context>& known = contexts_[visit.gate->context()];
  if (!known) (known = std::make_shared<Context>())->gate = visit.gate;
  return known;
}

void Counter::turn_on(Context& context) {
  if (context.metrics || context.refused) return;
  // In this order, either a call that concerns a graph sees `counting`, or it is seen here.
  context.counting = true;
  if (context.graph_calls == 0) {
    guarded([&] {
      CUdevice ordinal = 0;
      gpu::check(cuda().cuCtxGetDevice(&ordinal), "name a context's GPU");
      context.metrics = std::make_unique<gpu::SassMetrics>(gpu::SassConfig(ordinal), context.gate->context());
    });
    context.refused = !context.metrics;
  }
  context.counting = context.metrics != nullptr;
}

// Unlike all other work behind the gate this can't be left undone, as the graph would then be in danger.
void Counter::turn_off(Context& context) {
  constexpr Clock::duration kTurn = 100ms;  // Another thread may do it meanwhile.
  const Clock::time_point start = Clock::now();
  while (context.counting) {
    context.gate->if_idle_within(kTurn, [&] {
      guarded([&] { read_counts(context); });
      context.metrics.reset();
      context.counting = false;
      const std::lock_guard lock(mutex_);
      context.patched.clear();
    });
    if (context.counting && Clock::now() - start > context.gate->patience()) warn_of_waiting();
  }
}

void Counter::read_counts(Context& context) {
  if (!context.metrics) return;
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

// coalcheck watches for the file and tells the user at once. The program's own stderr may lead anywhere.
void Counter::warn_of_waiting() {
  ledger().add_problem(
      "CUPTI held back a launch until the running kernels had ended. If those wait for it, the program "
      "hangs: use --via trace");
  const std::filesystem::path file = options().folder / kHeldBackFile;
  guarded([&] {
    if (!std::filesystem::exists(file)) write_file(file, "");
  });
}

void Counter::before_launch(Context& context, const Ledger::Launch& launch) {
  const bool wanted = launch.wanted();
  const std::string& symbol = launch.series->kernel->symbol;
  if (wanted && !context.counting && !context.refused) context.gate->when_idle([&] { turn_on(context); });
  if (!context.counting) return;
  std::unique_lock lock(mutex_);
  const bool first = context.patched.insert(&symbol).second;
  const bool clashes = context.batch.clashes(symbol, wanted);
  lock.unlock();
  // CUPTI patches a kernel at its first launch, and first waits for the running ones without a limit.
  if (first && !context.gate->if_idle_within(context.gate->patience(), [] {}) && context.counting) {
    warn_of_waiting();
  }
  if (clashes) context.gate->when_idle([&] { read_counts(context); });
}

void Counter::before(Visit& visit) {
  if (visit.call.kind == Call::Kind::other) return;
  const std::shared_ptr<Context> context = context_of(visit);
  if (concerns_a_graph(visit.call)) {
    ++context->graph_calls;
    turn_off(*context);
  } else if (visit.call.tears_down()) {
    save_counts(*context, kPatience);
  } else if (!visit.launches.empty()) {
    before_launch(*context, visit.launches.front());
  }
}

void Counter::returned(Visit& visit, bool succeeded) {
  if (!succeeded || visit.launches.empty()) return;
  const std::shared_ptr<Context> context = context_of(visit);
  const bool counting = context->counting;
  const bool off_for_a_graph = context->graph_calls > 0 || visit.gate->capturing();
  const std::lock_guard lock(mutex_);
  for (Ledger::Launch& launch : visit.launches) {
    launch.made = true;
    launch.counted = counting && launch.wanted();
    launch.spared = !counting && launch.wanted() && off_for_a_graph;
    if (counting) context->batch.add(launch.series->kernel->symbol, launch.group, launch.wanted());
  }
}

void Counter::after(Visit& visit) {
  if (concerns_a_graph(visit.call)) --context_of(visit)->graph_calls;
  // The program may end abruptly at any time, and after its own wait the counts are cheap to get.
  if (visit.call.kind == Call::Kind::wait) save_counts(*context_of(visit), kPatienceAfterWait);
}

void Counter::at_exit() {
  std::unique_lock lock(mutex_);
  const auto contexts = contexts_;
  lock.unlock();
  for (const auto& [handle, context] : contexts) save_counts(*context, kPatience);
}

}  // namespace coalcheck::inject
