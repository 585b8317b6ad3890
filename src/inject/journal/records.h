// A journal is the file in which one profiled process keeps its counts and times for coalcheck.
//
// The process maps the file into its memory and adds to the counts in place. So the file is up to date
// however the process ends, and it grows with the number of kinds of launch, and only with the logarithm of
// their number.
//
// The file is a Header followed by records. A record is a Frame, one of the structs below, and the texts that
// the struct's comment lists, each after a 32-bit length. Writer and reader come from one build, so the
// layout is free to change.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "types/gpu_identity.h"
#include "types/measured.h"
#include "types/pytorch_call.h"

namespace coalcheck::inject {

inline constexpr std::string_view kJournalPrefix = "journal-";
// Without a GPU, each process leaves a JSON report instead.
inline constexpr std::string_view kReportPrefix = "report-";
// In Options::outputs_file, each row that a GPU copied to the host follows its size as a uint64_t. This
// value takes the place of a size once the program has results that no copy shows.
inline constexpr uint64_t kUnseenOutputs = ~uint64_t{0};
// An empty file of this name beside the journals says that CUPTI is holding a process back, perhaps for ever.
inline constexpr std::string_view kHeldBackFile = "held-back";
inline constexpr uint64_t kJournalMagic = 0x33'6c'6e'6a'6c'61'6f'63;  // "coaljnl3"
inline constexpr uint64_t kMaxJournalBytes = uint64_t{1} << 30;

// A record's offset in the file.
using RecordId = uint64_t;

struct Header {
  uint64_t magic = kJournalMagic;
  uint64_t used_bytes = sizeof(Header);  // Grows only once a record is whole.
  uint64_t launches_seen = 0;            // Also those of kernels that weren't selected.
  uint64_t launches_spared = 0;    // Those left uncounted because counting would have endangered a graph.
  uint64_t launches_budgeted = 0;  // Those counted at the expense of the budget.
  uint64_t full = 0;               // Set if a record found no room.
};

enum class RecordKind : uint32_t {
  device,
  problem,
  group,
  variant,
  access,
  omission,
  time,
  caller,
  restart,
  sizes,
  moment,
  invocation,
  interpreter
};

struct Frame {
  RecordKind kind;
  uint32_t size_bytes;  // Of all that follows, up to the next multiple of 8.
};

struct Shape {
  Dim3 grid;
  Dim3 block;

  auto operator<=>(const Shape&) const = default;
};

// Beyond this many shapes of one kernel, launches are grouped by the order of magnitude of their grids.
inline constexpr size_t kMaxShapes = 64;

// What a kernel occupies in a multiprocessor, as it was compiled and launched. All zero if unknown.
struct Resources {
  uint32_t registers = 0;     // Of a thread.
  uint32_t local_bytes = 0;   // Of a thread: its private arrays and spilled registers.
  uint64_t shared_bytes = 0;  // Of a block, static and dynamic.

  bool operator==(const Resources&) const = default;
};

// Where an instruction is.
struct Place {
  std::string cubin;     // A file beside the journal. Empty for a module without line information.
  std::string function;  // Mangled. Empty if unknown, and then the offset only tells instructions apart.
  uint64_t offset = 0;

  auto operator<=>(const Place&) const = default;
};

// Flags for limitations of a result, which the report mentions.
enum Caveat : uint32_t {
  kTableFull = 1,
  kSamplesDropped = 2,
  kGridsVary = 4,
  kUnlikeLaunches = 8,
  kSummedLaunches = 16,
  kLibraryKernel = 32,    // It came with cuBLAS, PyTorch or the like.
  kSharedUnseen = 64,     // A trace left out its accesses to shared memory.
  kOperatorMissed = 128,  // PyTorch's operators weren't being followed when it was launched.
  kTritonKernel = 256,
  kCutShort = 512,    // Counting was stopped while the kernel ran, and the counts were scaled up.
  kMissed = 1024,     // A launch that was to be counted wasn't.
  kAutotuned = 2048,  // Its first launches were left alone, as an autotuner may have been timing them.
};

// Text: the name.
struct DeviceRecord {
  static constexpr RecordKind kKind = RecordKind::device;
  Arch arch;
};

// The sizes of the device in the preceding DeviceRecord.
struct SizesRecord {
  static constexpr RecordKind kKind = RecordKind::sizes;
  GpuSizes sizes;
};

// Text: what failed, as an Error says it.
struct ProblemRecord {
  static constexpr RecordKind kKind = RecordKind::problem;
};

// A pytorch::Caller. Texts: the module's path and its class, the backward node, the name and the bytes of the
// operands of both operators, and the frames, each as its line in decimal, a space, its file and a zero byte.
struct CallerRecord {
  static constexpr RecordKind kKind = RecordKind::caller;
  int64_t written_dim = 0;
  int64_t launching_dim = 0;
  uint64_t is_tuning = 0;
};

// A pytorch::Invocation. Texts: the name, the overload, and the bytes of the words.
struct InvocationRecord {
  static constexpr RecordKind kKind = RecordKind::invocation;
  RecordId caller = 0;  // One that has only the call.
  int32_t autocast_type = -1;
  uint32_t records_gradients = 0;
  uint32_t is_differentiated = 0;
};

// A pytorch::Interpreter. Texts: the executable, PyTorch's file, the visible devices.
struct InterpreterRecord {
  static constexpr RecordKind kKind = RecordKind::interpreter;
  int32_t device = 0;
  uint32_t has_visible_devices = 0;
};

// A launch, or a call in which the host may wait for the GPU. These come in order, for some stretches of a
// run.
struct MomentRecord {
  static constexpr RecordKind kKind = RecordKind::moment;
  enum Disturbance : uint32_t { none, watched, counted };

  RecordId group = 0;    // Zero for a wait.
  float program_ns = 0;  // Since the one before, without the next two.
  float our_ns = 0;
  float call_ns = 0;  // In the driver.
  Disturbance disturbance = none;
};

// The groups so far belong to an earlier `coalcheck.profile()` block, and are no part of the report.
struct RestartRecord {
  static constexpr RecordKind kKind = RecordKind::restart;
};

// A group is all launches of one kernel, at one shape, in one NVTX range, from one caller. Texts: the symbol,
// the range.
struct GroupRecord {
  static constexpr RecordKind kKind = RecordKind::group;
  Shape shape;
  Resources resources;  // Of the first launch.
  uint64_t launches = 0;
  uint64_t started = 0;  // Launches whose counting began.
  uint64_t caveats = 0;
  uint64_t one_block_in = 1;  // Sampling: one block in this many is counted.
  RecordId caller = 0;        // Zero in a process without PyTorch.
};

// The duration of one uninstrumented launch of a group.
struct TimeRecord {
  static constexpr RecordKind kKind = RecordKind::time;
  RecordId group = 0;
  double ns = 0;
};

// A variant is those counted launches of a group that are alike, as common/signature.h defines it.
struct VariantRecord {
  static constexpr RecordKind kKind = RecordKind::variant;
  RecordId group = 0;
  uint64_t signature = 0;
  uint64_t launches = 0;
  uint64_t caveats = 0;
};

// Texts: the cubin, the function, the buffer, and the bytes of an array of Request.
struct AccessRecord {
  static constexpr RecordKind kKind = RecordKind::access;
  RecordId variant = 0;
  uint64_t offset = 0;
  Op op = Op::load;
  Space space = Space::global;
  uint32_t width_bytes = 0;
  Form form = Form::plain;
  uint8_t pinned_host = 0;
  uint16_t splits_sectors = 0;
  uint64_t buffer_start = 0;
  uint64_t buffer_bytes = 0;
  Traffic traffic;
};

// Texts: the cubin, the function.
struct OmissionRecord {
  static constexpr RecordKind kKind = RecordKind::omission;
  RecordId variant = 0;
  uint64_t offset = 0;
  uint64_t kind = 0;  // An OmissionKind.
};

}  // namespace coalcheck::inject
