#include "timing/launch_time.h"

#include <algorithm>
#include <cmath>

#include "timing/edits.h"
#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

// The combined time of units that work in parallel, as a warp issues to one while another is busy. It is
// about the busiest unit's time, or a fifth more where two are equally busy.
double overlapped(std::initializer_list<double> times_ns) {
  double sum = 0;
  for (const double time_ns : times_ns) sum += std::pow(time_ns, 4);
  return std::pow(sum, 0.25);
}

double dram_ns(const std::vector<DramTraffic>& arrays, const Speeds& speeds, double times) {
  double reading_ns = 0;
  double writing_ns = 0;
  DramTraffic all;
  for (const DramTraffic& traffic : arrays) {
    reading_ns += std::max(traffic.read_bytes / speeds.dram_read_bytes_per_ns,
                           traffic.read_places / speeds.dram_scattered_reads_per_ns);
    writing_ns += std::max(traffic.written_bytes / speeds.dram_write_bytes_per_ns,
                           traffic.written_places / speeds.dram_scattered_writes_per_ns);
    all.add(traffic, times);
  }
  // The last writes are still in L2 when the kernel ends.
  const double written_bytes = std::max(0.0, all.written_bytes - speeds.l2_kept_bytes / 2);
  // The cost of turning the bus around is what a copy takes beyond its reads and its writes.
  const double turning_ns =
      std::max(0.0, 2 / speeds.dram_copy_bytes_per_ns - 1 / speeds.dram_read_bytes_per_ns -
                        1 / speeds.dram_write_bytes_per_ns);
  return times * (reading_ns + writing_ns * written_bytes / std::max(all.written_bytes, 1.0)) +
         turning_ns * std::min(all.read_bytes, written_bytes);
}

double l2_reading_ns(const Demand& demand, const Speeds& speeds) {
  // What comes from DRAM goes through L2 once more, to be stored.
  double filled_sectors = 0;
  for (const DramTraffic& traffic : demand.dram) filled_sectors += traffic.read_bytes / kSectorBytes;
  return std::max(demand.l2_read_requests / speeds.l2_read_requests_per_ns,
                  demand.l2_read_sectors / speeds.l2_read_sectors_per_ns) +
         filled_sectors / speeds.l2_read_sectors_per_ns;
}

double arithmetic_ns(const Arithmetic& arithmetic, const Speeds& speeds) {
  return std::max({arithmetic.instructions / speeds.instructions_per_ns,
                   arithmetic.integer / speeds.integer_instructions_per_ns,
                   arithmetic.special / speeds.special_instructions_per_ns,
                   arithmetic.doubles / speeds.double_instructions_per_ns});
}

// Mean value analysis: the time for `customers` that share two stations' work and each wait `latency_ns` too.
double solve_queues(uint32_t customers, double latency_ns, std::array<double, 2> stations_ns) {
  std::array<double, 2> lengths{};
  double total_ns = latency_ns;
  for (uint32_t present = 1; present <= customers; ++present) {
    const std::array stays_ns = {stations_ns[0] / customers * (1 + lengths[0]),
                                 stations_ns[1] / customers * (1 + lengths[1])};
    total_ns = latency_ns + stays_ns[0] + stays_ns[1];
    lengths = {present * stays_ns[0] / total_ns, present * stays_ns[1] / total_ns};
  }
  return total_ns;
}

}  // namespace

LaunchTime time_of(const Demand& demand, const GpuModel& gpu) {
  const Filling& filling = demand.filling;
  const Speeds& speeds = gpu.speeds;
  const double blocks = demand.blocks * filling.times;
  const double blocks_in_sm = std::ceil(blocks / gpu.sms);  // Of the busiest, over the whole launch.
  const double sm_share = blocks_in_sm / demand.blocks;     // Of the demand, that falls to that SM.
  uint32_t room = demand.resident_blocks;
  if (filling.ignores_block_size && room == gpu.blocks_per_sm) room = gpu.warps_per_sm / demand.block_warps;
  const double resident = std::min<double>(room, blocks_in_sm);
  const double waves = std::ceil(blocks_in_sm / resident);

  LaunchTime time{.resident_warps = static_cast<uint32_t>(resident) * demand.block_warps};
  const auto busy = [&](Part part) -> double& { return time.busy_ns.at(static_cast<size_t>(part)); };
  busy(Part::dram) = dram_ns(demand.dram, speeds, filling.times);
  busy(Part::l2_reads) = filling.times * l2_reading_ns(demand, speeds);
  busy(Part::l2_writes) = filling.times * (demand.l2_write_requests * speeds.l2_write_request_ns +
                                           demand.l2_full_sectors * speeds.l2_write_sector_ns +
                                           demand.l2_partial_sectors * speeds.l2_write_partial_sector_ns);
  busy(Part::l1) = sm_share * demand.l1_ns;
  busy(Part::constant_cache) = sm_share * demand.constant_reads / speeds.constant_reads_per_ns;
  busy(Part::atomics) = filling.times * demand.queued_atomics_ns;
  busy(Part::arithmetic) = sm_share * arithmetic_ns(demand.arithmetic, speeds);
  const double merged =
      filling.ignores_block_size ? std::max(1.0, 1.0 * kUsualThreads / kWarpSize / demand.block_warps) : 1;
  busy(Part::block_starts) = blocks / merged / speeds.block_starts_per_ns;
  const double sm_ns = overlapped({busy(Part::l1), busy(Part::arithmetic), busy(Part::constant_cache)});
  // Requests pass through the port, L2 and DRAM as through one pipe.
  const double memory_ns =
      std::max({busy(Part::dram), busy(Part::l2_reads) + busy(Part::l2_writes), sm_share * demand.port_ns});

  // A block's warps start and stall together, so they act as one customer until they drift apart over their
  // rounds. Barriers prevent that. A warp can hide latency only for warps on its own scheduler.
  const double apart =
      demand.has_barriers ? 1 : std::min<double>(demand.block_rounds, 1.0 * demand.block_warps / kSchedulers);
  const auto customers = static_cast<uint32_t>(resident * std::max(apart, 1.0));
  // Part of the dependency chain overlaps the time in which the SM's units serve the same customer.
  const double chain_ns = std::max(0.0, waves * demand.block_chain_ns - sm_ns / customers);
  const double waiting_ns = waves * (speeds.block_turnaround_ns + demand.block_wait_ns);
  busy(Part::latency) = waiting_ns + waves * demand.block_chain_ns;

  // Near saturation, memory acts as a queue. Well before that, its latency already grows with its load.
  const double idle_ns = waiting_ns + chain_ns;
  const double growth_ns = waves * demand.block_far_wait_ns * speeds.latency_growth;
  const double loaded_ns = (idle_ns + std::sqrt(idle_ns * idle_ns + 4 * growth_ns * memory_ns)) / 2;
  // L1 takes requests in order, so a store that L2 holds up stops the loads behind it too.
  const double in_order_ns = sm_share * demand.l1_loading_ns + busy(Part::l2_writes);
  time.ns = speeds.launch_ns + std::max({solve_queues(customers, idle_ns, {sm_ns, memory_ns}),
                                         solve_queues(customers, loaded_ns, {sm_ns, 0}), in_order_ns,
                                         busy(Part::block_starts), busy(Part::atomics)});
  return time;
}

}  // namespace coalcheck::timing
