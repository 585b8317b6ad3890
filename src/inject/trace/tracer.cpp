#include "inject/trace/tracer.h"

#include <algorithm>

#include "inject/trace/read_table.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;

// Patching a module, with the wait for it, takes about as long as this many requests spend in a patch that
// counts nothing.
constexpr uint64_t kRequestsPerPatching = 500'000;
constexpr uint64_t kRequestsPerLaunch = 100'000;  // Small kernels are slowed by latency, not by volume.
constexpr size_t kSlotsWithoutWaiting = 32;

}  // namespace

Tracer::TraceVisit::~TraceVisit() {
  for (const Slot& slot : reserved) slots->give_back(slot);
  for (const std::shared_ptr<Module>& module : pinned) --module->pins;
}

std::shared_ptr<Slots> Tracer::slots_of(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Slots>& slots = slots_[context];
  if (!slots) slots = std::make_shared<Slots>();
  return slots;
}

std::vector<std::shared_ptr<Module>> Tracer::Needs::to_change() const {
  std::vector<std::shared_ptr<Module>> modules;
  for (const auto& [module, need] : by_module) {
    const bool wasteful = module->idle_requests + need.idle_requests >= kRequestsPerPatching;
    if (need.wanted ? module->can_be_patched() || module->has_restored()
                    : module->state == Module::State::patched && (wasteful || need.in_the_way)) {
      modules.push_back(module);
    }
  }
  return modules;
}

// Nothing is to be counted, and nothing is patched. That is so for nearly all launches of a long run.
bool Tracer::is_plain_sailing(const Visit& visit) const {
  return std::ranges::none_of(visit.launches, &Ledger::Launch::wanted) &&
         !modules_.any_is_patched(visit.launches,
                                  [](const Ledger::Launch& launch) { return launch.series->kernel->module; });
}

Tracer::Needs Tracer::needs_of(const Visit& visit) {
  Needs needs;
  for (const Ledger::Launch& launch : visit.launches) {
    const std::shared_ptr<Module> module = modules_.find(launch.series->kernel->module);
    if (!module || module->state == Module::State::off_limits || module->pins > 0) continue;
    Need& need = needs.by_module[module];
    need.wanted |= launch.wanted();
    need.in_the_way |= launch.time_needed || visit.call.kind == Call::Kind::graph_launch;
    need.idle_requests += launch.requests.value_or(kRequestsPerPatching) + kRequestsPerLaunch;
    needs.tables += launch.wanted() ? 1 : 0;
  }
  return needs;
}

void Tracer::patch(Module& module) {
  const Clock::time_point start = Clock::now();
  module.patch(*sanitizer_);
  ledger().note_patching(Clock::now() - start);
}

// Counts are read first, while the module still knows which of its kernels were restored.
void Tracer::unpatch(Module& module) {
  const std::lock_guard lock(relieving_);
  collect();
  module.unpatch(*sanitizer_);
}

void Tracer::change_patches(const Needs& needs, CUcontext context) {
  for (const std::shared_ptr<Module>& module : needs.to_change()) {
    guarded([&] {
      if (module->state == Module::State::patched) unpatch(*module);
      if (needs.by_module.at(module).wanted) patch(*module);
    });
  }
  guarded([&] { stopwatches_.prepare(context); });
}

// Waiting for a slot holds the program back until the GPU has caught up, which keeps memory small. If the
// launches in flight take long, they may be waiting for this one, and so there have to be more slots.
void Tracer::reserve_slots(TraceVisit& visit, size_t count) {
  Slots& slots = *(visit.slots = slots_of(visit.gate->context()));
  const auto enough = [&] {
    collect();
    std::ranges::copy(slots.take(count - visit.reserved.size()), std::back_inserter(visit.reserved));
    return visit.reserved.size() >= std::min(count, slots.limit());
  };
  for (bool more = true; more;) {
    const bool few = slots.total() < std::min(std::max(count, kSlotsWithoutWaiting), slots.limit());
    if (poll(few ? 0s : visit.gate->patience(), enough)) return;
    const Borrowed borrowed(visit.gate->context());
    more = slots.grow() || few;
  }
}

void Tracer::before_launch(TraceVisit& visit) {
  if (is_plain_sailing(visit)) return;
  try {
    take_snapshot(visit);
  } catch (const std::exception& failure) {
    if (options().snapshots == Snapshots::whole) ledger().add_problem(failure.what());
  }
  const Needs needs = needs_of(visit);
  if (!needs.to_change().empty()) {
    visit.gate->when_idle([&] { change_patches(needs, visit.gate->context()); });
  }
  for (const auto& [module, need] : needs.by_module) {
    module->idle_requests = need.wanted ? 0 : module->idle_requests + need.idle_requests;
  }
  const size_t directories = visit.call.kind == Call::Kind::graph_launch ? 1 : 0;
  if (needs.tables > 0) reserve_slots(visit, needs.tables + directories);
}

void Tracer::launched(TraceVisit& visit, bool succeeded) {
  if (visit.lap) {
    Ledger::Launch& launch = visit.launches.front();
    launch.timed = succeeded && launch.made;
    visit.lap->group = launch.timed ? launch.group : nullptr;
    ++laps_;
    stopwatches_.find(visit.gate->context())->stop(*visit.lap, visit.call.stream);
  }
  if (visit.hears_nodes) node_callbacks_.leave(*sanitizer_, *visit.hears_nodes);
  if (visit.hears_nodes == true && !visit.launches.empty()) visit.confirmed = true;
  for (Ledger::Launch& launch : visit.launches) launch.made |= succeeded && visit.hears_nodes == false;
  if (visit.started.empty()) return;
  for (const Flight& flight : visit.started) {
    succeeded ? flight.slot.copy_back(visit.call.stream) : visit.reserved.push_back(flight.slot);
  }
  if (succeeded) watch(visit.started, visit.call.stream);
  const std::lock_guard lock(mutex_);
  if (succeeded) flights_.splice(flights_.end(), visit.started);
  has_flights_ = true;
}

bool Tracer::lets_pass(CUcontext context, const Call& call) {
  if (!routine_.is_away() || has_flights_ || laps_ != 0) return false;
  if (call.kind == Call::Kind::launch) return routine_.enter(context, call);
  return (call.kind == Call::Kind::other || call.kind == Call::Kind::wait) && call.blocks == Call::Blocks::no;
}

void Tracer::left(const Visit& visit) {
  if (routine_.watched(visit, modules_)) Watcher::left(visit);
}

void Tracer::before(Visit& visit) {
  // Under the Sanitizer API, unloading a module invalidates every capture in its context.
  if (visit.call.kind == Call::Kind::unload && !visit.gate->hold_captures()) {
    ledger().add_problem(
        "the program unloaded a module while it captured a graph, which under the Compute Sanitizer API "
        "makes the capture fail. Use --via counters");
  }
  if (visit.call.prepares_graph()) {
    before_preparing(static_cast<TraceVisit&>(visit));
  } else if (!visit.launches.empty()) {
    before_launch(static_cast<TraceVisit&>(visit));
  } else if (visit.call.tears_down()) {
    stop_watching(visit.gate->context());
    collect_times(visit.gate->context(), true);
  }
}

void Tracer::entered(Visit& call_visit) {
  auto& visit = static_cast<TraceVisit&>(call_visit);
  if (visit.call.kind == Call::Kind::graph_launch) {
    visit.hears_nodes = !visit.confirmed || !is_plain_sailing(visit);
    return node_callbacks_.enter(*sanitizer_, *visit.hears_nodes);
  }
  if (visit.call.kind != Call::Kind::launch || visit.launches.empty() || visit.gate->capturing()) return;
  const Ledger::Launch& launch = visit.launches.front();
  if (!launch.time_wanted) return;
  const std::shared_ptr<Module> module = modules_.find(launch.series->kernel->module);
  const std::shared_ptr<Stopwatch> stopwatch = stopwatches_.find(visit.gate->context());
  if (module && module->state == Module::State::plain && stopwatch) {
    visit.lap = stopwatch->start(visit.call.stream);
  }
}

void Tracer::returned(Visit& visit, bool succeeded) {
  const Call& call = visit.call;
  if (call.launches()) return launched(static_cast<TraceVisit&>(visit), succeeded);
  if (call.prepares_graph()) return prepared(static_cast<TraceVisit&>(visit), succeeded);
  if (call.kind == Call::Kind::graph_destroy && succeeded) graphs_.destroyed(*call.executable);
}

void Tracer::after(Visit& visit) {
  if (visit.call.kind == Call::Kind::unload) visit.gate->release_captures();
  if (has_flights_) collect();
  collect_times(visit.gate->context(), visit.call.kind == Call::Kind::wait);
}

void Tracer::collect_times(CUcontext context, bool now) {
  if (laps_ == 0) return;
  if (const auto stopwatch = stopwatches_.find(context)) laps_ -= stopwatch->collect(ledger(), now);
}

void Tracer::book_counts(const Flight& flight) {
  Module& module = *flight.module;
  const Ledger::Series& series = *flight.group->series;
  const std::string& symbol = series.kernel->symbol;
  const auto locate = [&](uint64_t pc) {
    if (!flight.code.holds(pc)) return module.locate_callee(*sanitizer_, pc);
    return Place{module.cubin.file, symbol, pc - flight.code.start};
  };
  const auto bypasses_l1 = [&](const Place& place) {
    return module.bypassing_copies.contains({place.function, place.offset});
  };
  Counts counts = read_table(flight.slot.host_table(), allocations_, locate, bypasses_l1);
  if (module.was_restored(symbol)) {
    if (counts.accesses.empty()) return ledger().withdraw(*flight.group);
    extrapolate(counts, flight.slot.host_table(), series.shape.grid);
  }
  if (const auto found = module.untraced.find(symbol); found != module.untraced.end()) {
    for (const auto& [at, kind] : found->second) {
      counts.not_judged.emplace_back(Place{module.cubin.file, at.function, at.offset}, Omitted{.kind = kind});
    }
  }
  ledger().add(*flight.group, counts);
}

void Tracer::collect() {
  const std::shared_lock reading(reading_);
  std::list<Flight> arrived;
  {
    const std::lock_guard lock(mutex_);
    for (auto next = flights_.begin(); next != flights_.end();) {
      const auto flight = next++;
      if (flight->slot.arrived()) arrived.splice(arrived.end(), flights_, flight);
    }
    has_flights_ = !flights_.empty();
  }
  for (const Flight& flight : arrived) {
    if (flight.group != nullptr) guarded([&] { book_counts(flight); });
    flight.slots->give_back(flight.slot);
  }
}

void Tracer::at_exit() {
  stop_watching(nullptr);
  wait_for_counts(nullptr);
}

void Tracer::read_all(CUcontext idle) {
  collect();
  collect_times(idle, true);
}

void Tracer::wait_for_counts(CUcontext context) {
  const auto awaited = [&](const Flight& flight) {
    return context == nullptr || flight.module->context == context;
  };
  poll(2s, [&] {
    collect();
    const std::lock_guard lock(mutex_);
    return std::ranges::none_of(flights_, awaited);
  });
  const std::scoped_lock lock(reading_, mutex_);
  flights_.remove_if(awaited);
  slots_.erase(context);
}

}  // namespace coalcheck::inject
