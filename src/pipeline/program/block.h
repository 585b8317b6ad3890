// Traces the launches that this very process makes on a GPU, for `coalcheck.profile()`.
#pragma once

#include <optional>

#include "inject/journal/block.h"
#include "support/shared_library.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// One at a time. Counting starts with its construction.
class TracedBlock {
 public:
  // Throws CannotMeasure if the driver hasn't loaded the tracing library and won't, with the reason.
  // Estimates are for `gpu`, or without one for the GPU that is used.
  TracedBlock(inject::Selection selection, std::optional<timing::GpuModel> gpu);
  TracedBlock(const TracedBlock&) = delete;
  TracedBlock& operator=(const TracedBlock&) = delete;
  ~TracedBlock();

  // On the launches so far, for which it waits.
  Report report() const;

 private:
  inject::BlockReply order(inject::BlockOrder::Kind kind) const;

  inject::Selection selection_;
  std::optional<timing::GpuModel> gpu_;
  SharedLibrary tracer_;
};

}  // namespace coalcheck::pipeline
