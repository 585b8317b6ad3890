#include "capture/counters.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "gpu/cupti/range_profiler.h"

namespace coalcheck::capture {

InstructionCounter::InstructionCounter(const gpu::Gpu& gpu, CUcontext context)
    : metrics_(gpu::SassConfig(gpu.ordinal), context) {}

MeasuredLaunch InstructionCounter::take(const std::shared_ptr<const launch::Code>& code) {
  const gpu::LineTable& lines = lines_.try_emplace(code, code->cubin).first->second;
  MeasuredLaunch result;
  for (const gpu::InstructionCounts& counts : metrics_.take()) {
    const gpu::UserLines found = lines.user_lines(counts.function, counts.offset, code->reported_file);
    const size_t first_new = result.accesses.size();
    gpu::add_instruction(counts, found.source, result);
    for (MeasuredAccess& access : std::span(result.accesses).subspan(first_new)) {
      access.callers = found.callers;
    }
  }
  return result;
}

void measure_totals(Runner& runner, size_t count, bool with_dram, const std::function<void(size_t)>& load,
                    const std::function<void(size_t, const LaunchTotals&)>& measured) {
  if (count == 0) return;
  std::vector metrics = {
      "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
      "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"};
  const std::string chip = gpu::start_profiling(runner.gpu().ordinal);
  if (with_dram) std::ranges::copy(gpu::dram_metrics(chip), std::back_inserter(metrics));
  const auto launch = [&](size_t index) {
    load(index);
    runner.start();
    runner.wait();
  };
  const auto report = [&](size_t index, const std::vector<uint64_t>& sums) {
    const HardwareCounters l1{sums[0], sums[1], sums[2], sums[3]};
    measured(index, with_dram ? LaunchTotals{l1, sums[4], sums[5]} : LaunchTotals{l1});
  };
  gpu::RangeConfig(chip, std::move(metrics)).measure(runner.context(), count, launch, report);
}

}  // namespace coalcheck::capture
