// One `with coalcheck.profile():` block. Use it on one thread at a time.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "pipeline/program/block.h"
#include "pipeline/session/session.h"
#include "python/call.h"
#include "python/compiled.h"
#include "report/tuning.h"

namespace coalcheck::python {

// As the flags of the same names.
struct Settings {
  std::string via = "auto";
  std::optional<std::string> gpu;
  std::optional<std::string> arch;
  inject::Selection selection;
};

class Profiler : private simulate::Host {
 public:
  explicit Profiler(const Settings& settings);  // Throws BadInput.

  // Chooses the source of counts. On a GPU, launches are traced until `finish`, or until `untrace` drops them
  // and leaves the rest to the CPU. Throws CannotMeasure if `via` asks for a GPU that can't be had.
  Via start();
  void finish();
  void untrace();

  const timing::GpuModel& gpu() const { return session_.gpu; }

  // Returns the number that a Call names it by.
  size_t add(Compiled compiled, std::vector<BlockAccess> blocks);
  // Returns what the kernel printed. If an array has no data, only a sample runs, and none is written.
  std::string launch(const Call& call);
  // The launch leaves the arrays as they were, and stays out of the report.
  Estimate estimate(const Call& call);

  Report report() const;

  std::vector<Estimate> estimates;  // Those that were made for an autotuner.
  std::vector<report::Tuning> tunings;

 private:
  struct Loaded {
    Compiled compiled;
    std::vector<BlockAccess> blocks;
  };
  // The launches of one kernel on arrays of the same layout. Its number is their label in the session.
  struct Use {
    size_t kernel = 0;
    Dim3 grid;
    bool has_all_data = true;
    std::string label;
    Kernel facts;  // From the first.
  };

  size_t use_of(const Call& call);
  void print(std::string_view text) override;
  void read_outside(uint32_t place, const Error& fault) override;

  Settings settings_;
  std::optional<pipeline::TracedBlock> tracing_;
  std::optional<Report> traced_;  // Set once tracing has finished.
  pipeline::Session session_;
  std::vector<Loaded> kernels_;
  std::deque<Use> uses_;
  std::vector<std::string> notes_;

  // A launch's workers use these.
  std::mutex mutex_;
  std::string printed_;
  size_t running_ = 0;
  std::set<std::pair<size_t, uint32_t>> strays_;  // By kernel and place.
};

}  // namespace coalcheck::python
