// Executes a launch on the CPU, warp by warp, and counts its addresses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "launch/launch.h"
#include "types/measured.h"

namespace coalcheck::simulate {

class Device;
class Host;
class Observer;
struct Program;

// A kernel lowered for execution. Lower it once, and run it with any launch, on any thread.
std::shared_ptr<const Program> lower(const launch::Code& code, const std::string& symbol);

inline constexpr uint64_t kDefaultMaxSteps = 100'000'000;

struct Options {
  Arch arch;           // Whose rules count the traffic.
  bool exact = false;  // Execute every block, however long that takes.
  unsigned workers = 1;
  uint64_t max_steps = kDefaultMaxSteps;  // Warp instructions in one block, beyond which a loop is endless.
  bool keep_memory = false;               // Fill Outcome::buffers.
  uint64_t steps_per_turn = 1 << 16;  // How long a warp runs before the next one does, unless it must wait.
  bool only_for_timing = false;       // Results that steer nothing may be wrong.
  bool counts = true;                 // If not, the result has no accesses, and lists none as unreached.
  // If set, `run` calls this once for each worker, on that worker's thread, for an observer of its own.
  // Blocks that wait for each other or share a cluster count as a worker each, so there may be more.
  std::function<Observer&(unsigned worker)> observer_for;
  // Set if the launch is part of a whole program. No data is missing then, so no taint is tracked.
  Host* host = nullptr;
  // For `run_blocks`: start from a copy of this device's memory as it was at Device::keep_originals.
  Device* rewound = nullptr;
  // Sampling stops after about this much Outcome::work. The default is a few tenths of a second on one core.
  uint64_t work_budget = 60'000'000;
};

// The RequestEvent::site_index and RequestEvent::region that an access was counted for.
struct AccessOrigin {
  uint32_t site = 0;
  uint32_t region = 0;
  uint64_t allocation =
      0;  // Unique on its device, whereas region numbers are reused. Zero for shared memory.
};

struct Outcome {
  // Not yet judged: the launch shape, coverage, one access per instruction and buffer, and the lists and
  // notes.
  MeasuredLaunch result;
  std::vector<AccessOrigin> origins;       // For each of the result's accesses.
  std::vector<uint64_t> buffer_addresses;  // For each buffer of the launch, where it is on the device.
  // For each buffer of the launch, the end of the highest access. Blocks left out of a sample may go further.
  std::vector<uint64_t> extents_bytes;
  // For each buffer, whether it was written.
  std::vector<bool> written;
  // Whether an address from missing data, or through a null pointer that was loaded, lay outside the launch's
  // buffers. A GPU would fault there.
  bool strayed = false;
  uint64_t work = 0;  // The cost of simulating the blocks, in units of one simple op. Deterministic.
  // Summed over requests to constant and local memory: the number of distinct addresses, less one.
  uint64_t divergent_addresses = 0;
  // Each buffer's final contents up to its extent, with Options::keep_memory.
  std::vector<std::vector<std::byte>> buffers;
  // The device-side launches that the kernel made. They aren't executed, and have no `code` or `buffers`.
  // Each may start once those before it have ended, with all that those launch in turn.
  std::vector<launch::Launch> children;
};

// Allocates the launch's buffers on the device, where they stay, and executes it. Its parameters may also
// hold addresses that the device gave out. For later launches to see all of its results, it needs
// Options::exact.
//
// The same launch gives the same outcome, whatever the number of workers. Throws BadInput if the launch is
// invalid or the kernel faults or never ends, CannotMeasure if it needs what a CPU can't do, and Interrupted.
Outcome run(Device& device, const Program& program, const launch::Launch& launch, const Options& options);
// The same on a fresh device.
Outcome run(const Program& program, const launch::Launch& launch, const Options& options);

// Executes only these blocks, in this order, on the calling thread and on memory of their own. Nothing is
// counted, and only `observer` hears of them. Throws as `run` does, and CannotMeasure if one waits for a
// block that comes later or never, or if they run in clusters. Returns how many ops they executed.
uint64_t run_blocks(const Program& program, const launch::Launch& launch, std::span<const Dim3> blocks,
                    Observer& observer, const Options& options = {});

}  // namespace coalcheck::simulate
