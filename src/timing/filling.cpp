#include "timing/filling.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "timing/launch_time.h"
#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

// Times are in units of an empty launch's time. Below this, more than a tenth of a launch is overhead.
constexpr double kOverheadsInRealLaunch = 10;
// A test with a thread for each of a few long rows takes as long as the real launch, which has more rows. So
// a launch with few blocks counts as real only if it takes about a millisecond. The threshold drops for each
// sign that it is real: it uses much data, or its grid wouldn't grow with the input.
constexpr std::array kOverheadsOfFewBlocks = {300.0, 30.0, kOverheadsInRealLaunch};
constexpr double kRealShareOfL2 = 0.25;
// The larger grid must still fill the GPU after a remedy has merged 32 warps into one.
constexpr double kFilledWaves = 128;
constexpr double kOverheadsInFilledLaunch = 500;
// An array read at irregular addresses counts as a lookup table, and not as a small test's input, if it is
// read this many times over. That is above the nonzeros in a column of most sparse matrices.
constexpr double kPassesOverTable = 64;

double waves_of(const Recording& recording, const GpuModel& gpu) {
  return recording.block_count / gpu.sms / occupancy(recording.needs, gpu).blocks;
}

class OpCounter : public simulate::Observer {
 public:
  bool wants_ops() const override { return true; }
  void executing(const simulate::OpEvent& /*event*/) override {
    constexpr uint64_t kMostOps = 2'000'000;
    if (++ops > kMostOps) throw simulate::EndBlock{};
  }

  uint64_t ops = 0;
};

uint64_t ops_of_first_block(const Kernel& kernel, Dim3 grid, Arch arch) {
  launch::Launch launch = kernel.launch;
  launch.grid = grid;
  OpCounter counter;
  replay(kernel, launch, std::array{Dim3{0, 0, 0}}, counter, {.arch = arch});
  return counter.ops;
}

// Whether a larger input would make blocks run longer instead of adding blocks. That is so if the kernel
// never reads blockIdx, or divides its work among however many blocks it has, as a grid-stride loop does.
bool works_in_any_grid(const Kernel& kernel, Arch arch) {
  if (std::ranges::none_of(kernel.program.specials, &simulate::Program::Special::varies_by_block)) {
    return true;
  }
  constexpr uint32_t kFactor = 16;
  const Dim3 grid = kernel.launch.grid;
  const Dim3 larger{grid.x * kFactor, grid.y > 1 ? grid.y * kFactor : 1, grid.z};
  try {
    return 2 * ops_of_first_block(kernel, larger, arch) < ops_of_first_block(kernel, grid, arch);
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
    return false;
  }
}

void mark_tables(Recording& recording) {
  // A kernel that is written for one block has the same addresses in every block, also for its data. Counts
  // alone show no address to follow the block either.
  if (std::ranges::none_of(recording.arrays, &Array::follows_block)) return;
  std::vector<double> looked_up_bytes(recording.arrays.size());
  for (size_t index = 0; index < recording.streams.size(); ++index) {
    const Stream& stream = recording.streams[index];
    if (recording.follows_a_rule(index)) continue;
    looked_up_bytes[stream.array] += stream.requests * kWarpSize * stream.width_bytes;
  }
  for (size_t index = 0; index < looked_up_bytes.size(); ++index) {
    Array& array = recording.arrays[index];
    array.is_table = !array.follows_block || looked_up_bytes[index] >= kPassesOverTable * array.span_bytes();
  }
}

}  // namespace

bool is_small(const Recording& recording, const Kernel* kernel, const GpuModel& gpu, double elapsed_ns) {
  const double overheads = elapsed_ns / gpu.speeds.launch_ns;
  if (overheads < kOverheadsInRealLaunch) return true;
  if (waves_of(recording, gpu) >= 2) return false;
  const size_t signs = recording.used_bytes() >= kRealShareOfL2 * gpu.l2_bytes ? 1 : 0;
  if (overheads >= kOverheadsOfFewBlocks.at(signs)) return false;
  return overheads < kOverheadsOfFewBlocks.at(signs + 1) || kernel == nullptr ||
         !works_in_any_grid(*kernel, gpu.device.arch);
}

Demand fill_gpu(Recording& recording, const GpuModel& gpu) {
  mark_tables(recording);
  // A test's blocks are often small too, which says nothing of the kernel unless they leave lanes idle.
  recording.filling = {
      std::exp2(std::ceil(std::log2(std::max(2.0, kFilledWaves / waves_of(recording, gpu))))),
      !recording.has_idle_blocks()};
  Demand demand = demand_of(recording, gpu);
  while (time_of(demand, gpu).ns < kOverheadsInFilledLaunch * gpu.speeds.launch_ns) demand.filling.times *= 2;
  if (demand.filling.times == recording.filling.times) return demand;
  recording.filling = demand.filling;
  return demand_of(recording, gpu);
}

}  // namespace coalcheck::timing
