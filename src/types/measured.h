// What a launch was seen to do, before anything is concluded from it. The simulator, CUPTI and the tracer all
// fill these types, and know nothing of verdicts: src/checks turns a MeasuredLaunch into a Result.
//
// Counts are for the blocks or the whole launches that `Coverage` says were counted, and it holds their
// scale.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck {

// Where counts come from.
enum class Via { cpu, counters, trace };
template <>
inline constexpr std::array kNames<Via> = {"cpu", "counters", "trace"};

// The family of a memory instruction. It limits what a programmer can change about the access.
enum class Form : uint8_t {
  plain,           // A load, store or atomic; or unknown.
  matrix,          // ldmatrix or stmatrix, where each lane names a row of 16 B.
  fragment,        // Part of a wmma load or store, whose lanes the hardware assigns.
  async_copy,      // Either side of a cp.async that goes through L1.
  bypassing_copy,  // Either side of a cp.async.cg, which doesn't.
};

// All requests of one memory instruction to one buffer.
struct MeasuredAccess {
  // The innermost line outside the toolkit's headers, and the lines of the calls that were inlined around it,
  // from the nearest to the one in the kernel itself.
  SourceLine source;
  std::vector<SourceLine> callers;
  std::optional<uint64_t> instruction_offset;  // In the kernel's machine code, where a GPU counted.
  std::optional<uint32_t> site;  // The simulator's number for the instruction, as its observers see it.
  std::string buffer;            // Empty if unknown.
  Op op = Op::load;
  Space space = Space::global;
  uint32_t width_bytes = 0;
  Form form = Form::plain;
  Traffic traffic;
  std::vector<std::string> missing_data;  // Buffers that the address derives from, which weren't given.
  bool pinned_host = false;               // The buffer is in host memory.

  // Representative requests, where addresses are known. The first has the most excess. The others let causes
  // be told apart: neighbouring warps, blocks next to each other in x, y and z, successive visits of one
  // warp, and requests that start at different offsets in a sector.
  std::vector<Request> samples;
  uint64_t buffer_start = 0;  // The address of the buffer's first byte, as the samples count addresses.
  uint64_t buffer_bytes = 0;  // Its declared size, or how far the launch reaches into it. Zero if unknown.
  // Most of the excess is from where an asynchronous copy lands, which no sample shows.
  bool splits_sectors = false;

  bool operator==(const MeasuredAccess&) const = default;
};

enum class OmissionKind : uint8_t;  // See types/omission_kind.h.

// Something that was executed, and that no rule covers.
struct Omitted {
  SourceLine source;
  OmissionKind kind{};

  bool operator==(const Omitted&) const = default;
};

// An access that no thread executed.
struct Unreached {
  SourceLine source;
  Op op = Op::load;
  std::string buffer;  // Empty if unknown.
  // A block that was left out of the sample may execute it. Otherwise data that wasn't given may lead to it.
  bool outside_sample = false;

  bool operator==(const Unreached&) const = default;
};

// How much was counted. It is a sample if that is less than the total.
struct Coverage {
  enum class Unit { blocks, launches };
  Unit unit = Unit::blocks;
  uint64_t counted = 0;
  uint64_t total = 0;
  // For launches: about one in so many blocks of each was counted. Counts have been multiplied by it.
  uint64_t one_block_in = 1;

  bool sampled() const { return counted < total || one_block_in > 1; }
  // What ranking multiplies counts by.
  double scale() const {
    return counted == 0 ? 1 : static_cast<double>(total) / static_cast<double>(counted);
  }
  // How many launches the counts amount to.
  double launches() const {
    return unit == Unit::blocks || counted == 0 ? 1 / scale() : static_cast<double>(counted);
  }
  bool operator==(const Coverage&) const = default;
};

template <>
inline constexpr std::array kNames<Coverage::Unit> = {"blocks", "launches"};

// One launch, or the like launches of one kernel in a program.
struct MeasuredLaunch {
  std::string symbol;  // The kernel's mangled name.
  Dim3 grid;
  Dim3 block;
  Arch arch;  // Whose rules counted the traffic.
  Via via = Via::cpu;
  Coverage coverage;
  double steps_per_block = 0;  // The mean number of ops that a block executed on the CPU. Zero if unknown.
  uint64_t most_steps = 0;     // The same for the longest block.
  bool by_triton = false;      // Where a GPU counted: Triton compiled the kernel.

  std::vector<MeasuredAccess> accesses;  // In the order of the instructions.
  // The shared sides of asynchronous copies, where a trace saw them. They make no rows, but they take time.
  std::vector<MeasuredAccess> landings;
  // By name, how far the CPU saw the launch reach into each buffer, bulk copies included.
  std::map<std::string, uint64_t> reached_bytes;
  std::vector<Omitted> not_judged;
  std::vector<Unreached> unreached;             // But for those that no block of the launch can reach.
  std::vector<std::string> branches_depend_on;  // Buffers that steer branches, which weren't given.
  std::vector<std::string> notes;               // Whole sentences, which are only ever printed.

  bool operator==(const MeasuredLaunch&) const = default;
};

// The sum over those of some measured or judged accesses that are to global memory.
template <class Accesses>
Traffic global_total(const Accesses& accesses) {
  Traffic total;
  for (const auto& access : accesses) {
    if (access.space == Space::global) total += access.traffic;
  }
  return total;
}

}  // namespace coalcheck
