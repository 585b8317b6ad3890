// The requests of a few blocks of a launch, kept so that they can be replayed through the cache models many
// times: once unchanged, and once with each remedy's edits.
//
// The blocks are those that would be resident on one SM, and the grid neighbours of the first of them. They
// give the pattern of the requests. The number of requests in the whole launch comes from its counts, which
// rest on a much larger sample. So each recorded request stands for `Stream::weight()` real ones.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "simulate/observer.h"
#include "timing/atomic_use.h"
#include "types/estimate.h"
#include "types/measured.h"

namespace coalcheck::timing {

using simulate::MemorySpace;

inline constexpr uint32_t kLineBytes = 128;
inline constexpr uint32_t kSectorsPerLine = kLineBytes / kSectorBytes;
inline constexpr uint32_t kDramReadBytes = 64;  // DRAM delivers sectors in pairs.

// Numbers of warp-level machine instructions.
struct Arithmetic {
  double instructions = 0;
  double on_data =
      0;  // Those that work on loaded values or results, as opposed to indexing and control flow.
  // The subsets of `instructions` that also occupy a slower unit.
  double integer = 0;
  double multiplies = 0;
  double special = 0;
  double doubles = 0;
  double shuffles = 0;
  double matrix_ns = 0;  // The time of tensor cores, summed over all SMs.

  void add(const Arithmetic& other, double times = 1) {
    instructions += other.instructions * times;
    on_data += other.on_data * times;
    integer += other.integer * times;
    multiplies += other.multiplies * times;
    matrix_ns += other.matrix_ns * times;
    special += other.special * times;
    doubles += other.doubles * times;
    shuffles += other.shuffles * times;
  }
  // Leaves out at most so many of the instructions that don't work on data.
  void drop_indexing(double most) {
    const double dropped = std::clamp(instructions - on_data, 0.0, most);
    for (double* unit : {&integer, &multiplies}) *unit *= 1 - dropped / std::max(instructions, 1.0);
    instructions -= dropped;
  }
  void scale(double times) { add(Arithmetic(*this), times - 1); }
};

struct DramTraffic {
  double read_bytes = 0;
  double written_bytes = 0;
  // The number of scattered accesses, each of which opens a DRAM row. Two adjacent lines count as one.
  double read_places = 0;
  double written_places = 0;

  void add(const DramTraffic& other, double times = 1) {
    read_bytes += other.read_bytes * times;
    written_bytes += other.written_bytes * times;
    read_places += other.read_places * times;
    written_places += other.written_places * times;
  }
};

// A buffer, a variable, an array in shared memory, or all of local memory.
struct Array {
  std::string name;
  MemorySpace space = MemorySpace::global;
  uint64_t start = 0;  // The address of its first byte, on the scale of RecordedRequest::addresses.
  // The launch was seen to touch it from `lowest` up to `end`.
  uint64_t lowest = ~uint64_t{0};
  uint64_t end = 0;
  bool follows_block = false;  // Some address in it may differ from block to block.
  bool is_table = false;       // A lookup table, which doesn't grow with the grid. Set by filling.h.

  // For global memory, and the whole launch. timing/dram.h works these out.
  DramTraffic dram;
  double used_bytes = 0;     // The distinct bytes that lanes read or write.
  double changed_bytes = 0;  // Those of them that are written.
  double fetched_bytes = 0;  // Those that are read, and weren't written before.
  double sector_bytes = 0;   // The size of the distinct sectors that hold the used bytes.

  double span_bytes() const { return end > lowest ? static_cast<double>(end - lowest) : 0; }
};

// The requests of one instruction to one array.
struct Stream {
  std::optional<uint32_t> site;  // The simulator's number for the instruction.
  // Indices in MeasuredLaunch::accesses. There are several where ptxas duplicated the instruction.
  std::vector<uint32_t> measured;
  std::vector<SourceLine> stack;  // Innermost first.
  uint32_t array = 0;
  MemorySpace space = MemorySpace::global;
  Op op = Op::load;
  Op banked_as = Op::load;  // As MemorySite::banked_as.
  uint32_t width_bytes = 0;
  bool bypasses_l1 = false;
  bool asynchronous = false;
  bool on_floats = false;    // An atomic that adds floating-point numbers.
  bool returns_old = false;  // An atomic whose old value is waited for.
  bool bulk = false;         // The copy engine moves its bytes, here cut into requests of 16 B a lane.
  bool is_common = false;    // The next block has the same addresses. Set by timing/dram.h.
  AtomicUse atomic_use = AtomicUse::sum;
  Retries retries = Retries::none;

  double requests = 0;    // In the whole launch.
  uint32_t recorded = 0;  // In the recording.

  double weight() const { return recorded == 0 ? 0 : requests / recorded; }
  bool is_among(const std::vector<uint32_t>& sorted_accesses) const {
    return std::ranges::any_of(
        measured, [&](uint32_t access) { return std::ranges::binary_search(sorted_accesses, access); });
  }
  bool uses_caches() const { return space == MemorySpace::global || space == MemorySpace::local; }
  // Whether a warp may have to wait for its requests.
  bool is_awaited() const { return uses_caches() && op != Op::store; }
};

struct RecordedRequest {
  uint32_t stream = 0;
  uint32_t warp = 0;
  uint32_t visit = 0;  // How often the warp had executed the instruction before.
  // The length of the chain of dependent loads up to and including this request. A warp's loads with the same
  // number form a round, and are in flight together.
  uint32_t round = 0;
  uint32_t skipped = 0;  // How many of the warp's requests just before this one weren't recorded.
  LaneMask active = 0;
  uint32_t wavefronts = 0;  // The passes that it takes through the banks of L1 or shared memory.
  Lanes<uint64_t> addresses{};
  LaneMask changed = kAllLanes;  // For an atomic: the lanes that changed their word.
};

// A place in the code where a warp waits for loads that were in flight together.
struct Wait {
  struct Load {
    uint32_t stream = 0;
    double requests = 0;  // In one wait.
    // The launch's waits for each request of the stream, if every warp waited as often as its block's
    // slowest.
    double waits_per_request = 0;
  };
  std::vector<Load> loads;
  double covered_ns = 0;  // These two are as in WarpPath::Round.
  double depth = 1;
};

// Requests that move one word of each lane.
struct Spills {
  double loads = 0;
  double stores = 0;
};

struct RecordedBlock {
  Dim3 position;
  bool resident = false;  // One of the blocks that would be resident on an SM together.
  bool whole = false;     // Every warp was recorded from its start. If not, it holds only sample requests.
  std::vector<RecordedRequest> requests;  // Each warp's are in its own order.
};

// The SM resources that one block needs, which decide occupancy.
struct BlockNeeds {
  uint32_t threads = 0;
  uint32_t registers = 0;  // Of a thread. Zero if unknown.
  uint32_t shared_bytes = 0;
  uint32_t stack_bytes = 0;  // Of a thread, in local memory.

  uint32_t warps() const { return (threads + kWarpSize - 1) / kWarpSize; }
};

// How a small launch is scaled up to fill the GPU (see filling.h). The recording's totals stay unscaled.
struct Filling {
  double times = 1;  // The grid is taken to be this many times as large.
  // Whether to take small blocks to have the launch rate and occupancy of blocks of kUsualThreads.
  bool ignores_block_size = false;

  double growth_of(const Array& array) const { return array.is_table ? 1 : times; }
};

// How a kernel uses tensor cores.
enum class Products : uint8_t {
  by_warps,    // With mma, or not at all.
  awaited,     // Warps wait for each wgmma to end.
  overlapped,  // They go on while one runs.
};

struct Recording {
  Arch arch;
  Dim3 grid;
  Dim3 block;
  BlockNeeds needs;
  double block_count = 0;  // The volume of `grid`, until an edit merges or splits blocks.
  Filling filling;
  uint32_t grouped_rows = 1;  // As in edit::GroupBlocks.

  std::vector<Array> arrays;
  std::vector<Stream> streams;
  std::vector<RecordedBlock> blocks;

  // For the whole launch.
  Arithmetic arithmetic;
  double added_wavefronts = 0;  // In shared memory, by wgmma and by edits that stage data there.
  Spills spills;
  std::vector<Wait> waits;
  double chain_ns = 0;        // What a recorded block's slowest warp would take alone, apart from its waits.
  double recorded_steps = 0;  // The ops of a recorded block, as in MeasuredLaunch::steps_per_block.
  // The launch's work per block, divided by that of the recorded blocks.
  double block_length = 1;
  double longest_block = 1;    // Its work, divided by the average.
  bool was_cut_short = false;  // A recorded block ran out of its budget.
  bool has_barriers = false;
  Products products = Products::by_warps;
  std::optional<Doubt> doubt;

  // Multiplies the work that no stream holds.
  void scale_work(double times);
  // The index of the stream of `like`'s instruction on the named array. Either is added if it is new.
  uint32_t stream_for(const Stream& like, const std::string& array_name);
  // To be called after a request's lanes were set or changed.
  void update_wavefronts(RecordedRequest& request) const;
  // Sets each stream's `recorded`.
  void count_recorded();
  // The distinct bytes of global memory that the launch uses.
  double used_bytes() const;
  // Of all streams, in the whole launch.
  double requests() const;
  // Whether the stream's first request has a regular pattern, with at most four distinct strides between
  // neighbouring lanes, as opposed to data-dependent addresses.
  bool follows_a_rule(size_t stream) const;
  // Whether blocks leave half of a warp's lanes or more idle, although the grid has the threads to fill them.
  bool has_idle_blocks() const { return needs.threads <= kWarpSize / 2 && grid.volume() >= kWarpSize; }
};

// A 128 B line that a request touches, with a bit for each byte touched.
struct LineTouch {
  __extension__ using Bytes = unsigned __int128;
  uint64_t line = 0;
  Bytes bytes = 0;
};

class LineTouches {
 public:
  LineTouches(const RecordedRequest& request, uint32_t width_bytes, LaneMask lanes = kAllLanes);

  const LineTouch* begin() const { return touches_.data(); }
  const LineTouch* end() const { return touches_.data() + size_; }
  uint32_t size() const { return size_; }

 private:
  Lanes<LineTouch> touches_;
  uint32_t size_ = 0;
};

// Masks of a line's four sectors: those with any byte set, and those with every byte set.
uint32_t touched_sectors(LineTouch::Bytes bytes);
uint32_t full_sectors(LineTouch::Bytes bytes);
// Widens a mask of sectors to the aligned pairs in which DRAM delivers them.
inline uint32_t with_partners(uint32_t sectors) { return sectors | (sectors & 5) << 1 | (sectors & 10) >> 1; }

}  // namespace coalcheck::timing
