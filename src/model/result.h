// The one result type. Every source of counts fills it, src/diagnose judges it, and every report format is a
// function of it. Counts are what was counted, never scaled up: `Coverage` holds the scale.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/request.h"

namespace coalcheck {

enum class Via { cpu, counters, trace };
enum class Op { load, store, atomic };
enum class Space { global, shared };
enum class Verdict { not_judged, coalesced, depends_on_data, uncoalesced, conflict_free, bank_conflict };
enum class Cause {
  word_size,
  broadcast,
  lane_order,
  narrow_block,
  row_pitch,
  misaligned,
  inactive_lanes,
  swapped_axes,
  chunk_per_thread,
  struct_field,
  strided,
  scattered,
};

// A compute capability, as the NN of sm_NN.
struct Arch {
  uint32_t sm = 90;
  auto operator<=>(const Arch&) const = default;
};

struct SourceLine {
  std::string file;     // Relative to the working directory where it lies below it. Empty if unknown.
  uint32_t line = 0;    // From 1. Zero without line information.
  uint32_t column = 0;  // From 1. Zero if unknown.

  auto operator<=>(const SourceLine&) const = default;
};

struct Traffic {
  uint64_t requests = 0;
  // Global memory.
  uint64_t sectors = 0;
  uint64_t ideal_sectors = 0;
  // Global memory under the rules of the result's `arch`. From sm_60 on these restate the sectors.
  std::array<uint64_t, 3> transactions_by_size{};  // Of 32, 64 and 128 B.
  uint64_t ideal_bytes = 0;
  // Shared memory.
  uint64_t wavefronts = 0;
  uint64_t ideal_wavefronts = 0;

  // Global traffic on sm_60 and later.
  static Traffic of_sectors(uint64_t requests, uint64_t sectors, uint64_t ideal_sectors) {
    return {requests, sectors, ideal_sectors, {sectors, 0, 0}, ideal_sectors * kSectorBytes};
  }

  uint64_t transactions() const {
    return transactions_by_size[0] + transactions_by_size[1] + transactions_by_size[2];
  }
  uint64_t moved_bytes() const {
    return 32 * transactions_by_size[0] + 64 * transactions_by_size[1] + 128 * transactions_by_size[2];
  }
  uint64_t excess_bytes() const { return moved_bytes() - ideal_bytes; }
  uint64_t excess_wavefronts() const { return wavefronts - ideal_wavefronts; }
  Traffic& operator+=(const Traffic& other) {
    requests += other.requests;
    sectors += other.sectors;
    ideal_sectors += other.ideal_sectors;
    for (size_t size = 0; size < transactions_by_size.size(); ++size) {
      transactions_by_size[size] += other.transactions_by_size[size];
    }
    ideal_bytes += other.ideal_bytes;
    wavefronts += other.wavefronts;
    ideal_wavefronts += other.ideal_wavefronts;
    return *this;
  }
  bool operator==(const Traffic&) const = default;
};

// The numbers in an access's advice, for scripts. Applied together, they make it coalesced.
struct Fix {
  std::optional<uint32_t> shift_bytes;    // Move the start this far up.
  std::optional<uint64_t> pitch_bytes;    // The distance to put between rows.
  std::optional<uint32_t> block_x;        // The blockDim.x to use.
  std::optional<uint32_t> padding_bytes;  // Shared memory: what to add to each row.

  bool operator==(const Fix&) const = default;
};

// A source gives one Access per memory instruction and buffer. diagnose::judge merges like ones into rows.
struct Access {
  SourceLine source;
  std::optional<uint64_t> instruction_offset;  // In the kernel's machine code, where a GPU counted.
  std::string buffer;                          // Empty if unknown.
  Op op = Op::load;
  Space space = Space::global;
  uint32_t width_bytes = 0;
  Traffic traffic;
  std::vector<std::string> missing_data;  // Buffers that the address derives from, which weren't given.
  bool pinned_host = false;               // The buffer is in host memory.

  // Representative requests, where addresses are known. The first has the most excess. The others let causes
  // be told apart: neighbouring warps, blocks next to each other in x, y and z, successive visits of one
  // warp, and requests that start at different offsets in a sector. Judging keeps only the first.
  std::vector<Request> samples;
  // Most of the excess is from where an asynchronous copy lands, which no sample shows. Judging clears it.
  bool splits_sectors = false;

  // Set by diagnose::judge. The texts are whole sentences, and empty where there is nothing to say.
  Verdict verdict = Verdict::not_judged;
  std::optional<Cause> cause;
  std::string evidence;  // "Lanes are 4 B apart and take 1 B each."
  std::string advice;    // "Pack the data …"
  std::string reuse;     // Who else uses the spare bytes, so that caches may absorb the waste.
  Fix fix;

  // The reason in a `coalcheck: accept` comment on the line. Gates pass such an access; reports list it.
  std::optional<std::string> accepted;

  bool operator==(const Access&) const = default;
};

// Something that no rule covers, or that was never executed.
struct Omission {
  SourceLine source;
  std::string what;  // "texture fetch", "load"
  std::string reason;

  bool operator==(const Omission&) const = default;
};

// A result is sampled if it counted less than the total.
struct Coverage {
  enum class Unit { blocks, launches };
  Unit unit = Unit::blocks;
  uint64_t counted = 0;
  uint64_t total = 0;

  bool sampled() const { return counted < total; }
  // What ranking multiplies counts by.
  double scale() const {
    return counted == 0 ? 1 : static_cast<double>(total) / static_cast<double>(counted);
  }
  bool operator==(const Coverage&) const = default;
};

// The L1 cache's own totals for the launch. Always measured.
struct HardwareCounters {
  uint64_t gld_requests = 0;
  uint64_t gld_transactions = 0;
  uint64_t gst_requests = 0;
  uint64_t gst_transactions = 0;

  bool operator==(const HardwareCounters&) const = default;
};

// Always measured, also where the counts were computed. A pattern is timed on a larger launch than it is
// counted on.
struct Timing {
  Dim3 grid;  // Of the timed launch.
  uint32_t runs = 0;
  double median_ns = 0;
  double min_ns = 0;
  double max_ns = 0;
  double useful_bytes_per_second = 0;
  double peak_bytes_per_second = 0;  // The device's, from its memory clock and bus width.
  std::string baseline;              // "stride 1, offset 0", or a variant's name. Empty if there is none.
  std::optional<double> time_vs_baseline;  // On equal work.
  std::optional<uint64_t> dram_read_bytes;
  std::optional<uint64_t> dram_write_bytes;

  bool operator==(const Timing&) const = default;
};

using ParameterValue = std::variant<int64_t, bool, std::string>;

struct Parameter {
  std::string name;
  ParameterValue value;

  bool operator==(const Parameter&) const = default;
};

// One point of a sweep, one launch of `kernel`, or the like launches of one kernel in a program.
struct Result {
  std::string name;    // The pattern, or the kernel's short name.
  std::string symbol;  // The kernel's mangled name. Empty for a pattern.
  std::vector<Parameter> parameters;
  Dim3 grid;
  Dim3 block;
  Arch arch;
  Via via = Via::cpu;
  Coverage coverage;
  std::string nvtx_range;  // Empty outside any.

  Verdict verdict = Verdict::not_judged;
  std::vector<Access> accesses;  // After judging: global before shared, worst first.
  std::optional<HardwareCounters> hardware;
  std::optional<Timing> timing;

  std::vector<Omission> not_judged;
  std::vector<Omission> unreached;  // Accesses never executed, where `branches_depend_on` may be why.
  std::vector<std::string> branches_depend_on;  // Buffers that steer branches, which weren't given.
  std::vector<std::string> notes;               // Whole sentences.

  // The sum over the accesses to global memory.
  Traffic global_traffic() const;
  bool operator==(const Result&) const = default;
};

struct Device {
  std::string name;
  Arch arch;

  bool operator==(const Device&) const = default;
};

// What `coalcheck run` saw of a program.
struct ProgramRun {
  uint64_t processes = 0;
  uint64_t launches_seen = 0;
  uint64_t launches_counted = 0;
  std::optional<std::string> failure;  // "exited with status 3", "was killed by SIGSEGV"

  bool operator==(const ProgramRun&) const = default;
};

struct Report {
  enum class Kind { pattern, kernel, program };
  Kind kind = Kind::pattern;
  std::string tool_version;
  std::vector<std::string> command;
  std::optional<Device> device;    // Set if anything was measured.
  std::vector<std::string> swept;  // The parameters that vary between results, outermost first.
  std::vector<Result> results;
  std::optional<ProgramRun> program;
  // By file and line: the text of the accesses' lines and their surroundings, so that a saved report renders
  // without the files.
  std::map<std::string, std::map<uint32_t, std::string>> sources;
  std::vector<std::string> notes;  // Whole sentences, such as why `auto` fell back.
  bool interrupted = false;

  bool operator==(const Report&) const = default;
};

}  // namespace coalcheck
