#include "timing/launch_time.h"

#include <algorithm>
#include <cmath>
#include <tuple>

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
                  (demand.l2_read_sectors - demand.l2_common_sectors) / speeds.l2_read_sectors_per_ns +
                      demand.l2_common_sectors / speeds.l2_common_sectors_per_ns) +
         filled_sectors / speeds.l2_read_sectors_per_ns;
}

double arithmetic_ns(const Arithmetic& arithmetic, const Speeds& speeds) {
  return overlapped({arithmetic.instructions / speeds.instructions_per_ns,
                     arithmetic.integer / speeds.integer_instructions_per_ns,
                     arithmetic.multiplies / speeds.integer_instructions_per_ns,
                     arithmetic.special / speeds.special_instructions_per_ns,
                     arithmetic.doubles / speeds.double_instructions_per_ns});
}

// Mean value analysis: the time for `customers` that share the stations' work and each wait `latency_ns` too.
double solve_queues(uint32_t customers, double latency_ns, std::array<double, 3> stations_ns) {
  std::array<double, 3> lengths{};
  double total_ns = latency_ns;
  for (uint32_t present = 1; present <= customers; ++present) {
    std::array<double, 3> stays_ns{};
    for (size_t at = 0; at < lengths.size(); ++at) {
      stays_ns.at(at) = stations_ns.at(at) / customers * (1 + lengths.at(at));
    }
    total_ns = latency_ns + stays_ns[0] + stays_ns[1] + stays_ns[2];
    for (size_t at = 0; at < lengths.size(); ++at) lengths.at(at) = present * stays_ns.at(at) / total_ns;
  }
  return total_ns;
}

// The fraction by which latency grows when memory is fully busy. Writes make DRAM turn its bus around.
double latency_growth(const Demand& demand, const Speeds& speeds) {
  DramTraffic all;
  for (const DramTraffic& traffic : demand.dram) all.add(traffic);
  const double like_copy =
      std::min(1.0, 2 * all.written_bytes / std::max(all.read_bytes + all.written_bytes, 1.0));
  return std::lerp(speeds.read_latency_growth, speeds.latency_growth, like_copy);
}

// A warp's waits for loads, if latency has grown by `growth`, and its own work takes `stretch` times as long
// as it would alone.
double stalled_ns(const Demand& demand, double growth, double stretch) {
  double sum_ns = 0;
  for (const Demand::Stall& stall : demand.stalls) {
    // Both come from queues in memory, behind the warp's own loads or behind others'.
    const double queued_ns = growth == 0 ? 0 : std::max(stall.spread_ns, growth * stall.far_ns);
    sum_ns += stall.times * std::max(0.0, stall.latency_ns + queued_ns - stall.covered_ns * stretch);
  }
  return sum_ns;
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
  busy(Part::l2_writes) = filling.times * (demand.l2_writing_ns + demand.l2_updating_ns);
  busy(Part::l1) = sm_share * demand.l1_ns;
  busy(Part::constant_cache) = sm_share * demand.constant_reads / speeds.constant_reads_per_ns;
  busy(Part::atomics) = filling.times * demand.queued_atomics_ns;
  busy(Part::arithmetic) = sm_share * arithmetic_ns(demand.arithmetic, speeds);
  busy(Part::tensor_cores) = sm_share * demand.arithmetic.matrix_ns;
  const double merged =
      filling.ignores_block_size ? std::max(1.0, 1.0 * kUsualThreads / kWarpSize / demand.block_warps) : 1;
  busy(Part::block_starts) = blocks / merged / speeds.block_starts_per_ns;
  // Where warps wait for their products, only other customers can use the tensor cores while they do the
  // rest. wgmma reads its own operands, whereas mma waits for loads from shared memory.
  const double feeding_ns = overlapped({busy(Part::l1), busy(Part::tensor_cores)});
  double product_ns = 0;
  double beside_ns = feeding_ns;
  if (demand.products == Products::awaited) std::swap(product_ns, beside_ns);
  if (demand.products == Products::by_warps) {
    std::tie(product_ns, beside_ns) = std::pair(busy(Part::tensor_cores), busy(Part::l1));
  }
  const double sm_ns = overlapped({beside_ns, busy(Part::arithmetic), busy(Part::constant_cache)});
  // Requests pass through the port, L2 and DRAM as through one pipe.
  const double l2_ns = busy(Part::l2_reads) + busy(Part::l2_writes);
  const double memory_ns = std::max({busy(Part::dram), l2_ns, sm_share * demand.port_ns});

  // A block's warps start and stall together, so they act as one customer until they drift apart over their
  // rounds. Barriers prevent that.
  double rounds = 0;
  for (const Demand::Stall& stall : demand.stalls) rounds += stall.times;
  const double apart = demand.has_barriers ? 1 : std::clamp<double>(rounds, 1, demand.block_warps);
  const auto customers = static_cast<uint32_t>(resident * apart);
  // Part of a warp's own path overlaps the time in which the SM's units serve the same customer.
  const double chain_ns = std::max(0.0, waves * demand.chain_ns - (sm_ns + product_ns) / customers);
  const double stretch = std::max(1.0, sm_ns / blocks_in_sm / std::max(demand.chain_ns, 1.0));
  const auto waiting_ns = [&](double growth) {
    return waves * (speeds.block_turnaround_ns + stalled_ns(demand, growth, stretch));
  };
  busy(Part::latency) = waiting_ns(0) + waves * demand.chain_ns;

  // Near saturation, memory acts as a queue. As far as loads are prefetched, it works beside the SM instead.
  const double idle_ns = waiting_ns(0) + chain_ns;
  const double prefetched = 1 - stalled_ns(demand, 0, stretch) / std::max(stalled_ns(demand, 0, 0), 1.0);
  const double queued_ns =
      std::lerp(solve_queues(customers, idle_ns, {sm_ns, product_ns, memory_ns}),
                overlapped({solve_queues(customers, idle_ns, {sm_ns, product_ns}), memory_ns}),
                demand.stalls.empty() ? 0 : prefetched);
  // Well before saturation, its latency already grows with its load, which falls as the latency grows.
  const double growth = latency_growth(demand, speeds);
  double loaded_ns = idle_ns;
  for (int step = 0; step < 8; ++step) {
    loaded_ns = (loaded_ns + chain_ns + waiting_ns(growth * std::min(1.0, memory_ns / loaded_ns))) / 2;
  }
  const double longest_block_ns =
      demand.longest_block * std::max(busy(Part::latency) / waves, sm_ns / blocks_in_sm);
  // Atomics that queue hold up the other requests to their slices of L2.
  time.ns =
      speeds.launch_ns + std::max({queued_ns, solve_queues(customers, loaded_ns, {sm_ns, product_ns}),
                                   longest_block_ns, busy(Part::block_starts), busy(Part::atomics) + l2_ns});
  return time;
}

}  // namespace coalcheck::timing
