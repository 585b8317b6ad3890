// `--via counters`: counts with CUPTI's SASS metrics. While they are on they instrument every launch, so the
// counts of launches that aren't wanted are read and dropped, and no launch can be timed.
//
// They are off whenever the program captures, prepares or launches a graph, and come on again for the next
// wanted launch outside one. With them on, CUPTI 13.0 was seen to make kernels that are launched in
// clusters fault in a graph, as cuBLAS's are, to make graphs compute wrong values, and to invalidate another
// thread's capture.
#pragma once

#include <cupti_callbacks.h>

#include "gpu/cupti/sass_metrics.h"
#include "inject/common/watcher.h"
#include "inject/counters/batch.h"

namespace coalcheck::inject {

class Counter : public Watcher {
 public:
  explicit Counter(const Options& options) : Watcher(options, false) {}
  void start() override;

 private:
  struct Context {
    std::shared_ptr<Gate> gate;
    std::atomic<int> graph_calls = 0;  // Graph calls in progress, which keep the metrics off.
    // These change only while the gate is closed.
    std::unique_ptr<gpu::SassMetrics> metrics;
    std::atomic<bool> counting = false;  // `metrics` is set, or is about to be.
    std::atomic<bool> refused = false;   // CUPTI refused to count, and isn't asked again.
    // Under `mutex_`.
    Batch batch;
    std::set<const std::string*> patched;  // The kernels that have been launched since the metrics came on.
  };

  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource);

  void before(Visit& visit) override;
  void returned(Visit& visit, bool succeeded) override;
  void after(Visit& visit) override;
  void at_exit() override;

  std::shared_ptr<Context> context_of(const Visit& visit);
  void before_launch(Context& context, const Ledger::Launch& launch);
  void turn_on(Context& context);   // With the gate closed.
  void turn_off(Context& context);  // Waits for an idle context, without a time limit.
  void warn_of_waiting();
  void read_counts(Context& context);  // With the gate closed.
  void save_counts(Context& context, Clock::duration patience);

  std::mutex mutex_;
  std::map<CUcontext, std::shared_ptr<Context>> contexts_;
  std::map<uint32_t, std::string> cubin_files_;  // By CRC.
};

}  // namespace coalcheck::inject
