#include "timing/calibrate/calibrate.h"

#include <algorithm>

#include "support/error.h"
#include "timing/calibrate/bench.h"
#include "timing/recording.h"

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
    speeds_.l2_read_requests_per_ns = 1 / scattered_ns("read_words", lines, 1, 0);
    const double one_sector_ns = scattered_ns("write_words", lines, 8, 4);
    speeds_.l2_write_sector_ns = (scattered_ns("write_words", lines, 32, 4) - one_sector_ns) / 3;
    speeds_.l2_write_request_ns = std::max(one_sector_ns - speeds_.l2_write_sector_ns, one_sector_ns / 100);
    speeds_.l2_write_partial_sector_ns =
        (scattered_ns("write_words", lines, 4, 32) - speeds_.l2_write_request_ns) / 4;

    constexpr uint32_t kUpdates = 64 * kThreads * 16;
    speeds_.integer_atomic_ns = busy_ns({"update_integers", 64, kThreads, 16, 1, 1, 0}) / kUpdates;
    speeds_.float_atomic_ns = busy_ns({"update_floats", 64, kThreads, 16, 1, 1, 0}) / kUpdates;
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
    speeds_.instruction_latency_ns = busy_ns({"chain_floats", 1, kWarpSize, 8 * kSteps}) / (8 * kSteps);
    speeds_.l1_latency_ns = busy_ns({"chain_loads", 1, kWarpSize, kSteps, 4, 1, 1}) / kSteps;
    speeds_.l2_latency_ns = busy_ns({"chain_loads", 1, kWarpSize, kSteps, 64, 0, 1}) / kSteps;
    speeds_.dram_latency_ns = busy_ns({"chain_loads", model_.sms, kWarpSize, 1024, kAllLines, 0, 3}) / 1024;

    // A copy that waits for each word keeps DRAM about two thirds busy, and takes longer than its waits would
    // if DRAM were idle.
    constexpr uint32_t kWords = 64;
    const uint32_t threads = model_.sms * model_.warps_per_sm * kWarpSize;
    const double copy_ns =
        busy_ns({"chain_copies", threads / kThreads, kThreads, kWords, Bench::kDataBytes / 2});
    const double busy_share = 8.0 * threads * kWords / speeds_.dram_copy_bytes_per_ns / copy_ns;
    speeds_.latency_growth =
        std::clamp((copy_ns / kWords / speeds_.dram_latency_ns - 1) / busy_share, 0.1, 1.5);
  }

 private:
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
  model.calibrated = true;
  Calibration calibration(gpu, model);
  calibration.measure_launches();
  calibration.measure_dram();
  calibration.measure_l2();
  calibration.measure_sm();
  calibration.measure_latencies();
  return model;
}

}  // namespace coalcheck::calibrate
