#include "timing/calibrate/calibrate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/error.h"
#include "timing/atomics.h"
#include "timing/calibrate/bench.h"

namespace coalcheck::calibrate {
namespace {

using timing::kLineBytes;

constexpr uint32_t kThreads = 256;
constexpr uint32_t kAllLines = Bench::kDataBytes / kLineBytes;

class Calibration {
 public:
  Calibration(const gpu::Gpu& gpu, timing::GpuModel& model)
      : bench_(gpu), model_(model), speeds_(model.speeds), blocks_(32 * model.sms) {
    // An idle GPU takes a few tenths of a second to raise its clocks.
    for (int turn = 0; turn < 32; ++turn) bench_.time_ns({"multiply_floats", blocks_, kThreads, 4096});
  }

  void measure_launches() {
    speeds_.launch_ns = bench_.time_ns({"nothing", 1, kWarpSize});
    speeds_.block_starts_per_ns = 64 * blocks_ / busy_ns({"nothing", 64 * blocks_, kThreads});
    // With more than half of the shared memory each, blocks run one at a time.
    constexpr uint32_t kTurns = 500;
    Benchmark in_turn{"nothing", kTurns * model_.sms, kThreads};
    in_turn.shared_bytes = model_.shared_bytes_per_sm / 4 * 3;
    speeds_.block_turnaround_ns = busy_ns(in_turn) / kTurns;
  }

  void measure_dram() {
    constexpr uint32_t kBlocks = Bench::kDataBytes / Bench::kStreamBlockBytes;
    speeds_.dram_read_bytes_per_ns = Bench::kDataBytes / busy_ns({"read_stream", kBlocks, kThreads});
    speeds_.dram_write_bytes_per_ns = Bench::kDataBytes / busy_ns({"write_stream", kBlocks, kThreads});
    speeds_.dram_copy_bytes_per_ns =
        Bench::kDataBytes / busy_ns({"copy_stream", kBlocks / 2, kThreads, 0, Bench::kDataBytes / 2});

    // Random reads of a table miss L2 as often as the table is larger than what L2 keeps. Two sizes tell how
    // much that is.
    const double small_bytes = std::min(3.0 * model_.l2_bytes, Bench::kDataBytes / 2.0);
    const double small_ns =
        scattered_ns("read_vectors", static_cast<uint32_t>(small_bytes / kLineBytes), 8, 16);
    const double large_ns = scattered_ns("read_vectors", kAllLines, 8, 16);
    const double kept_bytes = (large_ns - small_ns) / (large_ns / small_bytes - small_ns / Bench::kDataBytes);
    speeds_.l2_kept_bytes = std::clamp<double>(kept_bytes, model_.l2_bytes / 4.0, model_.l2_bytes);
    const double misses = 1 - speeds_.l2_kept_bytes / Bench::kDataBytes;
    speeds_.dram_scattered_reads_per_ns = misses / scattered_ns("read_words", kAllLines, 1, 0);
    speeds_.dram_scattered_writes_per_ns = misses / scattered_ns("write_words", kAllLines, 8, 4);
  }

  void measure_l2() {
    const uint32_t lines = model_.l2_bytes / 8 / kLineBytes;
    speeds_.l2_read_sectors_per_ns = 4 / scattered_ns("read_vectors", lines, 8, 16);
    constexpr uint32_t kRounds = 128;
    const Benchmark common{
        "read_common_vectors", blocks_, kThreads, kRounds, std::bit_floor(lines * kLineBytes), 32};
    speeds_.l2_common_sectors_per_ns = blocks_ * kThreads * (kRounds * 16.0 / kSectorBytes) / busy_ns(common);
    speeds_.l2_read_requests_per_ns = 1 / scattered_ns("read_words", lines, 1, 0);
    const double one_sector_ns = scattered_ns("write_words", lines, 8, 4);
    speeds_.l2_write_sector_ns = (scattered_ns("write_words", lines, 32, 4) - one_sector_ns) / 3;
    speeds_.l2_write_request_ns = std::max(one_sector_ns - speeds_.l2_write_sector_ns, one_sector_ns / 100);
    speeds_.l2_write_partial_sector_ns =
        (scattered_ns("write_words", lines, 4, 32) - speeds_.l2_write_request_ns) / 4;
  }

  void measure_atomics() {
    const uint32_t lines = model_.l2_bytes / 8 / kLineBytes;
    speeds_.l2_update_ns = scattered_ns("update_integers", lines, 1, 0);
    speeds_.l2_exchange_ns = scattered_ns("exchange_integers", lines, 1, 0);
    constexpr uint32_t kUpdates = 64 * kThreads * 16;
    speeds_.integer_atomic_ns = busy_ns({"update_integers", 64, kThreads, 16, 1, 1, 0}) / kUpdates;
    speeds_.float_atomic_ns = busy_ns({"update_floats", 64, kThreads, 16, 1, 1, 0}) / kUpdates;

    // Runs of updates are spread over as many slices as hold the words of those in flight.
    const double run_ns =
        busy_ns({"update_runs", 4 * blocks_, kThreads, 0, 0, kThreads}) / (4 * blocks_ * kThreads);
    const double slices = speeds_.integer_atomic_ns / std::max(run_ns - speeds_.l2_update_ns, run_ns / 4);
    const double resident_slices = 4.0 * resident_threads() / kThreads / timing::kSliceBytes;
    speeds_.atomic_window = std::max(1.0, (slices - 1) / resident_slices);

    constexpr uint32_t kRounds = 64;
    const Benchmark alone{"update_shared_floats", 1, kWarpSize, kRounds, 0, kWarpSize};
    speeds_.shared_swap_latency_ns = busy_ns(alone) / kRounds / kWarpSize;
    speeds_.shared_swap_ns = busy_ns({alone.kernel, blocks_, kThreads, kRounds, 0, kWarpSize}) * model_.sms /
                             blocks_ / kThreads / kRounds;
  }

  // Where the GPU lacks an instruction, the nearest speed that it has stands in. No estimate will use it.
  void measure_tensor_cores() {
    const uint32_t sm = model_.device.arch.sm;
    speeds_.matrix_products_per_ns = per_sm_ns("multiply_matrices", 128, 4 * 16 * 16 * 16);
    speeds_.double_matrix_products_per_ns = sm >= 80
                                                ? per_sm_ns("multiply_double_matrices", 128, 4 * 8 * 8 * 4)
                                                : speeds_.double_instructions_per_ns * kWarpSize;
    speeds_.group_matrix_products_per_ns = speeds_.matrix_products_per_ns;
    speeds_.group_matrix_latency_ns = speeds_.shared_latency_ns;
    if (sm != 90) return;
    constexpr uint32_t kProducts = 64 * 64 * 16;
    constexpr uint32_t kSteps = 2048;
    speeds_.group_matrix_products_per_ns = per_sm_ns("multiply_group_matrices", 32, 8 * kProducts / 4);
    speeds_.group_matrix_latency_ns = beyond(step_ns("chain_group_matrices", 4 * kWarpSize, kSteps),
                                             kProducts / speeds_.group_matrix_products_per_ns);
  }

  void measure_sm() {
    speeds_.l1_requests_per_ns = per_sm_ns("read_l1", 1024, 1, 1);
    speeds_.l1_wavefronts_per_ns = per_sm_ns("read_l1", 128, 8, 8);  // Eight lanes in each bank.
    speeds_.l1_lines_per_ns =
        per_sm_ns("read_l1", 128, kWarpSize, 33);  // Each lane in its own line and bank.
    speeds_.constant_reads_per_ns = per_sm_ns("read_constants", 64, kWarpSize, 1);
    constexpr uint32_t kChains = 8;
    speeds_.instructions_per_ns = per_sm_ns("multiply_floats", 512, kChains);
    speeds_.integer_instructions_per_ns = per_sm_ns("shift_integers", 512, kChains);
    speeds_.special_instructions_per_ns = per_sm_ns("take_roots", 128, kChains);
    speeds_.double_instructions_per_ns = per_sm_ns("multiply_doubles", 256, kChains);
  }

  void measure_latencies() {
    constexpr uint32_t kSteps = 8192;
    speeds_.instruction_latency_ns = step_ns("chain_floats", kWarpSize, 8 * kSteps);
    speeds_.special_latency_ns = step_ns("chain_roots", kWarpSize, kSteps);
    speeds_.shared_latency_ns = step_ns("chain_shared_loads", kWarpSize, kSteps);
    // ptxas stalls about six cycles for a barrier, a call or a return, and a warp's path counts those apart.
    const double stall_ns = 6 * speeds_.cycle_ns();
    speeds_.barrier_ns = beyond(step_ns("chain_barriers", kThreads, kSteps), stall_ns);
    speeds_.call_ns =
        beyond(step_ns("chain_calls", kWarpSize, kSteps), 2 * stall_ns + speeds_.instruction_latency_ns) / 2;
    speeds_.l1_latency_ns = busy_ns({"chain_loads", 1, kWarpSize, kSteps, 4, 1, 1}) / kSteps;
    speeds_.l2_latency_ns = busy_ns({"chain_loads", 1, kWarpSize, kSteps, 64, 0, 1}) / kSteps;
    speeds_.dram_latency_ns = busy_ns({"chain_loads", model_.sms, kWarpSize, 1024, kAllLines, 0, 3}) / 1024;
    const auto scattered_latency_ns = [&](uint32_t group) {
      return busy_ns({"chain_scattered_loads", model_.sms, kWarpSize, 1024, kAllLines, group}) / 1024;
    };
    speeds_.dram_latency_spread_ns =
        beyond(scattered_latency_ns(1), scattered_latency_ns(kWarpSize)) / std::log(kWarpSize);
    speeds_.bulk_latency_ns = speeds_.l2_latency_ns;
    if (model_.device.arch.sm >= 90) {
      speeds_.bulk_latency_ns =
          beyond(busy_ns({"chain_bulk_copies", 1, 1, kSteps, 64}) / kSteps, speeds_.l2_latency_ns);
    }
    speeds_.latency_growth = growth_in("chain_copies", 8 / speeds_.dram_copy_bytes_per_ns);
    speeds_.read_latency_growth = growth_in("chain_reads", 4 / speeds_.dram_read_bytes_per_ns);
  }

 private:
  uint32_t resident_threads() const { return model_.sms * model_.warps_per_sm * kWarpSize; }
  static double beyond(double time_ns, double part_ns) { return std::max(time_ns - part_ns, time_ns / 100); }

  // A kernel that waits for each word keeps DRAM about two thirds busy, and takes longer than its waits would
  // if DRAM were idle.
  double growth_in(const char* kernel, double word_ns) const {
    constexpr uint32_t kWords = 64;
    const double time_ns =
        busy_ns({kernel, resident_threads() / kThreads, kThreads, kWords, Bench::kDataBytes / 2});
    const double busy_share = word_ns * resident_threads() * kWords / time_ns;
    return std::clamp((time_ns / kWords / speeds_.dram_latency_ns - 1) / busy_share, 0.1, 1.5);
  }

  double step_ns(const char* kernel, uint32_t threads, uint32_t steps) const {
    return busy_ns({kernel, 1, threads, steps}) / steps;
  }

  double busy_ns(const Benchmark& benchmark) const {
    const double time_ns = bench_.time_ns(benchmark) - speeds_.launch_ns;
    if (time_ns <= 0) {
      throw CannotMeasure(
          "the benchmark {} took no longer than an empty launch. Is another program using the GPU?",
          benchmark.kernel);
    }
    return time_ns;
  }

  // The time of one request to a random one of so many lines, by `group` lanes `stride` bytes apart.
  double scattered_ns(const char* kernel, uint32_t lines, uint32_t group, uint32_t stride) const {
    const uint32_t rounds = 16 * std::max(group, 4U);
    return busy_ns({kernel, blocks_, kThreads, rounds, lines, group, stride}) * group / blocks_ / kThreads /
           rounds;
  }

  // The rate in one SM of something that a warp does `each` times a round.
  double per_sm_ns(const char* kernel, uint32_t rounds, uint32_t each, uint32_t stride = 0) const {
    const double warps_in_sm = static_cast<double>(blocks_) / model_.sms * kThreads / kWarpSize;
    return warps_in_sm * rounds * each / busy_ns({kernel, blocks_, kThreads, rounds, 0, 0, stride});
  }

  const Bench bench_;
  const timing::GpuModel& model_;
  timing::Speeds& speeds_;
  const uint32_t blocks_;  // Enough to fill the GPU several times.
};

}  // namespace

timing::GpuModel calibrate(const gpu::Gpu& gpu) {
  timing::GpuModel model = timing::sized_as(gpu.device);
  model.calibrated = model.knows_tensor_cores = true;
  Calibration calibration(gpu, model);
  calibration.measure_launches();
  calibration.measure_dram();
  calibration.measure_l2();
  calibration.measure_atomics();
  calibration.measure_sm();
  calibration.measure_latencies();
  calibration.measure_tensor_cores();
  return model;
}

}  // namespace coalcheck::calibrate
