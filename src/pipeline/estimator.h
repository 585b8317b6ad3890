// Adds the time estimate to the results of patterns and kernels.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "capture/cpu_pass.h"
#include "timing/recorder.h"

namespace coalcheck::pipeline {

// The launch with what ptxas says that its kernel needs.
timing::Kernel kernel_for(const simulate::Program& program, const launch::Launch& launch, Arch arch);

// As trials::advise, but from the counts alone if a few blocks can't run without the others. It also
// notes which code the estimate is of.
void add_estimate(Result& result, const MeasuredLaunch& measured, const timing::Kernel& kernel,
                  const timing::GpuModel& gpu, const SourceFiles& files);

class Estimator {
 public:
  // `chosen` is what --gpu names, and `present` the GPU that takes part, if any.
  Estimator(std::optional<timing::GpuModel> chosen, std::optional<GpuIdentity> present)
      : chosen_(std::move(chosen)), present_(std::move(present)) {}

  // Any thread may call it. It adds nothing for the old generations, which have no model.
  void add(Result& result, const MeasuredLaunch& measured, const launch::Point& point,
           const capture::CpuPass& cpu, const SourceFiles& files);

 private:
  const std::optional<timing::GpuModel>& model_for(Arch arch);

  std::optional<timing::GpuModel> chosen_;
  std::optional<GpuIdentity> present_;
  std::mutex mutex_;
  std::map<Arch, std::optional<timing::GpuModel>> models_;
};

}  // namespace coalcheck::pipeline
