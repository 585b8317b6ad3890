// `--via trace`: counts real addresses with the Compute Sanitizer API, and times launches that aren't
// counted.
//
// Patched (instrumented) code is slow even in a launch that counts nothing. So a module is patched as it
// loads, and unpatched when one of its kernels must be timed, or once its uncounted launches have lost as
// much time as patching it again would take. It is patched again when the schedule next wants one of its
// launches. graphs.h says when that isn't allowed.
#pragma once

#include <list>

#include "gpu/sanitizer/sanitizer.h"
#include "inject/common/watcher.h"
#include "inject/trace/allocations.h"
#include "inject/trace/graphs.h"
#include "inject/trace/node_callbacks.h"
#include "inject/trace/routine.h"
#include "inject/trace/slots.h"
#include "inject/trace/stopwatch.h"
#include "snapshot/taker.h"

namespace coalcheck::inject {

class Tracer : public Watcher {
 public:
  explicit Tracer(const Options& options)
      : Watcher(options, true),
        taker_(options.folder, options.snapshots == Snapshots::whole ? snapshot::kRecordingLimits
                                                                     : snapshot::kEstimateLimits) {}
  void start() override;
  bool has_made_way() const { return has_made_way_; }  // It has detached for good, for a CUPTI tool.

 private:
  // A counted launch, until its counts have arrived.
  struct Flight {
    Slot slot;
    std::shared_ptr<Slots> slots;
    std::shared_ptr<Module> module;
    gpu::AddressRange code;
    Ledger::Group* group = nullptr;  // Null for a graph's directory, which only has to outlast the graph.

    // For the watchdog, which cuts counting short at a time limit. See watchdog.cpp.
    Clock::duration time_limit{};
    CUstream stream = nullptr;
    bool blocks_legacy_stream = false;
    std::optional<Clock::time_point> running_since;  // When first seen running, or last found overdue.
    bool watched = true;                             // The watchdog may still call Module::restore for it.
    bool awaited = true;                             // Blocking calls must first wait for it in `arriving`.
  };

  struct TraceVisit : Visit {
    ~TraceVisit() override;

    std::shared_ptr<Slots> slots;
    std::vector<Slot> reserved;
    std::list<Flight> started;
    std::optional<bool> hears_nodes;  // For the launch of a graph: whether it needs a callback for each.
    std::span<gpu::trace::Listing> directory;  // Empty but for a graph with counted nodes.
    std::optional<Stopwatch::Lap> lap;         // Set if the launch is being timed.

    // For a call that prepares a graph.
    bool runs_from_gpu = false;  // The GPU itself may launch some of its kernels.
    ModuleSet pinned;            // Until the call returns.
  };

  // What a call's launches need of one module (Need), and of all modules together (Needs).
  struct Need {
    bool wanted = false;
    bool in_the_way = false;  // Being patched keeps a launch from being timed, or slows a whole graph.
    uint64_t idle_requests = 0;
  };
  struct Needs {
    size_t tables = 0;
    std::map<std::shared_ptr<Module>, Need> by_module;

    std::vector<std::shared_ptr<Module>> to_change() const;
  };

  // In callbacks.cpp.
  void on_callback(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data);
  void on_resource(Sanitizer_CallbackId id, const void* data);

  // In launches.cpp. The driver holds the stream's lock, so only the Sanitizer API may be called.
  void on_launch(const Sanitizer_LaunchData& data);
  Ledger::Launch& planned(const Sanitizer_LaunchData& data, std::vector<Ledger::Launch>& launches);
  void give_table(TraceVisit* visit, const std::shared_ptr<Module>& module, const Sanitizer_LaunchData& data,
                  Ledger::Launch& launch);
  CUdeviceptr start_flight(TraceVisit& visit, const std::shared_ptr<Module>& module,
                           const Sanitizer_LaunchData& data, const Ledger::Launch& launch);

  // In watchdog.cpp.
  void watch(std::list<Flight>& flights, CUstream stream);
  void stop_watching(CUcontext context);  // Null for all.
  std::optional<Flight> overdue_flight();
  void relieve_overdue();
  bool relieve(const Flight& flight);
  void arriving(const Visit& visit) override;

  // In snapshots.cpp.
  void take_snapshot(const Visit& visit);
  snapshot::Wanted wanted_of(const Module& module, const std::string& symbol);

  // In making_way.cpp.
  void make_way();
  bool restore_all();

  // In preparing.cpp.
  void before_preparing(TraceVisit& visit);
  void prepared(const TraceVisit& visit, bool succeeded);
  ModuleSet modules_of_nodes(const TraceVisit& visit) const;
  void patch_for_graph(const TraceVisit& visit);
  void unpatch_for_graph(TraceVisit& visit);

  std::unique_ptr<Visit> new_visit() override { return std::make_unique<TraceVisit>(); }
  bool lets_pass(CUcontext context, const Call& call) override;
  void passed(CUresult result) override { routine_.leave(result); }
  void before(Visit& visit) override;
  void entered(Visit& call_visit) override;
  void returned(Visit& visit, bool succeeded) override;
  void after(Visit& visit) override;
  void left(const Visit& visit) override;
  void at_exit() override;
  void read_all(CUcontext idle) override;

  void before_launch(TraceVisit& visit);
  void launched(TraceVisit& visit, bool succeeded);
  bool is_plain_sailing(const Visit& visit) const;
  Needs needs_of(const Visit& visit);
  void patch(Module& module);
  void unpatch(Module& module);
  void change_patches(const Needs& needs, CUcontext context);
  void reserve_slots(TraceVisit& visit, size_t count);
  std::shared_ptr<Slots> slots_of(CUcontext context);

  // Books the counts that have arrived.
  void collect();
  void book_counts(const Flight& flight);
  void collect_times(CUcontext context, bool now);
  // For one context, or all if null. Times out soon, as a kernel that faulted never delivers its counts.
  void wait_for_counts(CUcontext context);

  std::optional<gpu::Sanitizer> sanitizer_;
  std::atomic<bool> has_made_way_ = false;
  Modules modules_;
  Routine routine_{ledger(), planner(), options().selection.budget()};
  Graphs graphs_;
  NodeCallbacks node_callbacks_;
  Stopwatches stopwatches_;
  Allocations allocations_;
  snapshot::Taker taker_;
  // How much longer the program may be held up in vain, for snapshots that the user didn't ask for.
  std::atomic<Clock::duration> snapshot_patience_{std::chrono::seconds(1)};
  std::mutex mutex_;
  std::map<CUcontext, std::shared_ptr<Slots>> slots_;
  std::list<Flight> flights_;
  std::atomic<bool> has_flights_ = false;
  std::atomic<int> laps_ = 0;  // Timings in progress. With `has_flights_`, lets most calls skip the locks.
  std::once_flag watchdog_started_;
  std::mutex relieving_;  // While the watchdog works on a context. Never taken under a lock of the driver's.
  std::shared_mutex reading_;  // Held shared while reading a slot, so that its context isn't destroyed.
};

}  // namespace coalcheck::inject
