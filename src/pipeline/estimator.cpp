#include "pipeline/estimator.h"

#include "launch/compile/ptxas.h"
#include "ptx/code_hash.h"
#include "support/error.h"
#include "trials/advise.h"

namespace coalcheck::pipeline {

timing::Kernel kernel_for(const simulate::Program& program, const launch::Launch& launch, Arch arch) {
  const launch::KernelResources needs =
      launch::kernel_resources(launch, arch).value_or(launch::KernelResources{});
  return {program, launch, needs.registers, needs.stack_frame_bytes,
          needs.spill_store_bytes + needs.spill_load_bytes};
}

void add_estimate(Result& result, const MeasuredLaunch& measured, const timing::Kernel& kernel,
                  const timing::GpuModel& gpu, const SourceFiles& files) {
  const ptx::Module& module = *kernel.launch.code->module;
  result.code_hash = ptx::code_hash(module, *module.find_function(kernel.launch.symbol));
  try {
    trials::advise(result, measured, kernel, gpu, files);
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    // They need what the others write, or only a GPU can execute them.
    const timing::BlockNeeds block{static_cast<uint32_t>(kernel.launch.block.volume()), kernel.registers,
                                   kernel.program.static_shared_bytes + kernel.launch.dynamic_shared_bytes};
    trials::advise(result, measured, block, gpu, files);
  }
}

const std::optional<timing::GpuModel>& Estimator::model_for(Arch arch) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = models_.try_emplace(arch);
  if (is_new) {
    entry->second = timing::closest_gpu(present_.value_or(GpuIdentity{"", arch}));
    if (entry->second && chosen_) entry->second = chosen_;
  }
  return entry->second;
}

void Estimator::add(Result& result, const MeasuredLaunch& measured, const launch::Point& point,
                    const capture::CpuPass& cpu, const SourceFiles& files) {
  const std::optional<timing::GpuModel>& gpu = model_for(measured.arch);
  if (gpu) {
    add_estimate(result, measured, kernel_for(cpu.program(point), point.launch, measured.arch), *gpu, files);
  }
}

}  // namespace coalcheck::pipeline
