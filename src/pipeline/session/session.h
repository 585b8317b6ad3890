// Launches on the CPU that belong together, as a program's do. Each is executed in full on one Device, so
// that later ones see its results, and is counted and judged too, unless the selection leaves it out.
//
// Use a Session on one thread at a time.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "checks/source_facts.h"
#include "inject/journal/options.h"
#include "pipeline/session/counted_launches.h"
#include "simulate/device.h"
#include "simulate/host.h"
#include "simulate/simulate.h"
#include "source/source_files.h"
#include "timing/recorder.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// What a front end knows of a launch, beyond what executes it.
struct Occasion {
  std::string name;  // Empty for the short form of the kernel's symbol.
  // Launches with different labels, or in different ranges, are reported apart.
  std::string label;
  std::string nvtx_range;
  // Unset if nothing is known of the kernel's source.
  std::function<checks::SourceFacts(const SourceFiles&)> facts;
  bool wants_advice = true;
  // If set, it is called just before the launch executes, and can change how, as by adding an observer.
  std::function<void(const simulate::Program&, const SourceFiles&, simulate::Options&)> prepare;
};

class Session {
 public:
  // `host` must outlive the session.
  Session(timing::GpuModel model, const inject::Selection& selection, simulate::Host& host,
          SourceLookup sources = {});
  ~Session();

  struct Launched {
    double ns = 0;                         // Estimated, for this launch or for one like it.
    bool is_new = false;                   // It added an estimate to the report.
    std::vector<launch::Launch> children;  // Those that the kernel launched, which are left to the caller.
  };
  // The launch's parameters hold addresses in `device`, and results call each buffer by the name that it has
  // there now. Throws as simulate::run does, after which memory holds what had been written until then.
  //
  // A launch that brings `buffers` of its own is only a trial: it leaves the device alone, and runs a sample
  // of its blocks on those buffers, whose contents may be missing.
  Launched launch(const launch::Launch& launch, const Occasion& occasion = {});

  // Lowers a kernel once. Throws CannotMeasure if the CPU can't execute it.
  const simulate::Program& program(const launch::Launch& launch);
  uint64_t launches_counted() const { return run_.launches_counted; }
  // On all launches so far, as for one process, without the text of the sources.
  Report report() const;

  const timing::GpuModel gpu;
  simulate::Device device{true};

 private:
  struct Group;
  struct Series;
  struct Kernel;

  Kernel& kernel_of(const launch::Launch& launch);
  Group& group_of(Series& series, const Occasion& occasion);
  CountedLaunches::Added add_counts(Group& group, simulate::Outcome outcome, const timing::Kernel& kernel,
                                    const Occasion& occasion);

  simulate::Host& host_;
  const inject::Selection selection_;
  const inject::KernelFilter filter_;
  const SourceFiles files_;
  std::map<std::pair<std::shared_ptr<const launch::Code>, std::string>, std::unique_ptr<Kernel>> kernels_;
  std::vector<const Group*> groups_;  // In the order of their first launches.
  ProgramRun run_{.processes = 1};
};

}  // namespace coalcheck::pipeline
