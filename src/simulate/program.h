// A kernel and the functions it calls, lowered to a flat list of ops. Each op is a handler function and the
// register slots it works on. Lowering resolves all types and modifiers, so execution decodes nothing.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ptx/module.h"
#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck::simulate {

class Warp;
struct MicroOp;

// A virtual register's number. A 64-bit register takes two numbers. Constants have slots too.
using Slot = uint32_t;
inline constexpr Slot kAlways = 0;  // A predicate that is true in every lane.

// Where a register's 32 lanes are stored, as a byte offset in the warp's register file. See lower/homes.h.
enum class Home : uint32_t {};

struct Homes {
  std::vector<Home> of_slot;
  uint32_t first_zeroed_bytes = 0;  // The bytes from here to `end_zeroed_bytes` are zeroed for each block.
  uint32_t end_zeroed_bytes = 0;
  uint32_t size_bytes = 0;
};

// What a register holds for each lane: 1, 32 or 64 bits. Values under 32 bits leave the rest undefined.
enum class Width : uint8_t { predicate, word, wide };

constexpr uint32_t slots_in(Width width) { return width == Width::wide ? 2 : 1; }

struct Value {
  Slot slot = kAlways;
  Width width = Width::predicate;
};

// How data flows through an op.
enum class Role : uint8_t {
  compute,   // A lane's outputs come from its own inputs.
  exchange,  // A lane's outputs may come from any lane's inputs, as in a shuffle.
  memory,    // The first `MicroOp::addresses` inputs are addresses. Others are stored; outputs are loaded.
  control,   // Its inputs decide control flow.
  taint,     // Only propagates taint. It belongs to no PTX instruction, and observers don't see it.
};

// What an op computes, for the analyses that reason about integers without running it. All of these wrap
// around at the output's width.
enum class Arithmetic : uint8_t {
  other,       // Some function of the inputs, if the op's role is to compute.
  unknowable,  // Not a function of the inputs, such as the clock.
  parameter,   // Reads the kernel's parameters, at the offset that is the op's detail.
  copy,        // Cuts or extends the input to the output's width.
  add,
  subtract,
  multiply,
  multiply_add,
  multiply_high,
  divide,
  remainder,
  minimum,
  maximum,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  compare,    // The third input has the Outcomes for which the result is true.
  select,     // The first input where the third is true, and else the second.
  broadcast,  // A shuffle by index. Input 2 is the source lane, and input 3 has the segment mask.
};

// How a comparison can come out, as bits.
enum Outcomes : uint32_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// When an op must propagate taint (see machine/taint.h). A whole program propagates none.
enum class Tracking : uint8_t {
  steering,    // Its value can reach an address or a branch without passing through global memory.
  everything,  // Its value may come from memory. Tracked only while blocks run one at a time.
  never,
};

// Kinds of memory that a kernel can write, as bits.
enum Cells : uint8_t { kSharedCells = 1, kLocalCells = 2, kGlobalCells = 4 };

// Why straight runs leave an op out. See lower/elision.h.
enum class Elision : uint8_t {
  none,
  hoisted,  // Its result is the same in every block, so each warp computes it once in a launch.
  aliased,  // It copies a register that doesn't change within a block, so the two have one home.
  folded,   // Its result only goes into addresses, which the fast path gets from their AddressKey.
};

using Handler = void (*)(Warp& warp, const MicroOp& op, LaneMask active);

inline constexpr uint32_t kNoRoute = ~0U;

// One step of a warp. A PTX instruction becomes one or a few of them, or none if it is only a hint.
struct alignas(64) MicroOp {
  // Most ops execute without reading past the first cache line, which ends with `guard_flip`.
  Handler run = nullptr;
  std::shared_ptr<const void> erased_detail;
  Home first_out{};  // The Homes of `outs[0]` and of the first four `ins`, cached for speed.
  std::array<Home, 4> first_ins{};
  uint32_t route = kNoRoute;  // Index in Program::routes, if this load or store has the fast path.
  // How many consecutive ops, from this one, the interpreter can run without checks: they have no guard,
  // propagate no taint and can't diverge or wait. Indexed by the lowest Tracking level that is turned off.
  std::array<uint16_t, 3> straight_ops{};
  Role role = Role::compute;
  Tracking tracking = Tracking::never;
  Slot guard = kAlways;
  LaneMask guard_flip = 0;
  // How many ops, from this one, are sure to execute before any that may store to shared memory.
  uint16_t ops_before_shared_store = 0;
  uint8_t addresses = 0;
  uint8_t reads_cells = 0;
  uint8_t writes_cells = 0;
  bool loads_pointer = false;       // It loads the pointer that some access's address derives from.
  bool starts_instruction = false;  // Count only these to count PTX instructions.
  Elision elision = Elision::none;
  Arithmetic arithmetic = Arithmetic::other;
  bool is_signed = false;               // Whether `arithmetic` takes its inputs as signed.
  Width out_width = Width::word;        // Of the first output,
  Width later_out_width = Width::word;  // and of any others.
  std::array<Width, 4> in_widths{};     // Of the first four inputs.
  uint32_t place = 0;                   // In Program::places.
  std::vector<Slot> outs;
  std::vector<Slot> ins;
  std::vector<uint32_t> targets;  // Of a branch.
  std::vector<uint32_t> rejoins;  // Where lanes that diverge here reconverge, outermost first.

  // Extra operands that lowering stored for this op's handler.
  template <class Detail>
  const Detail& detail() const {
    return *static_cast<const Detail*>(erased_detail.get());
  }
};

// A register that decides an address. The address is `scale` times it, plus something that is the same in all
// threads of the launch. It is often an array's index, and at worst the address itself.
struct AddressKey {
  Slot slot = 0;
  Width width = Width::wide;
  bool is_signed = true;  // How a word is extended.
  uint64_t scale = 1;

  auto operator<=>(const AddressKey&) const = default;
};

// The constant part of a memory op's Route. See machine/route.h and machine/plain_request.h.
struct RoutePlan {
  Handler detour = nullptr;   // For requests that miss the fast path.
  Handler general = nullptr;  // For any request. It needs the address register to be up to date.
  // The fast path for lanes that move one by one. It is apart, so that the other needs no stack frame.
  Handler scattered = nullptr;
  uint32_t size_bytes = 0;
  Value address;
  AddressKey key;
  std::vector<uint32_t> feeders;  // The folded ops that compute the address, in order.
  uint32_t layout = 0;            // Index in Block::layouts. Ops with the same lanes and key share one.
};

// What one warp asks of the tensor cores.
struct MatrixWork {
  uint32_t multiply_adds = 0;
  uint32_t element_bits = 0;
  uint32_t shared_bytes = 0;  // For wgmma: its share of the operands that are read from shared memory.
};

// One PTX instruction.
struct Place {
  SourceLine source;                              // The innermost line that is the user's own.
  const ptx::Instruction* instruction = nullptr;  // In Program::functions.
  uint32_t function = 0;                          // Its function's key in Program::routines.
  MatrixWork matrix_work;
};

inline constexpr uint32_t kUnclaimed = ~0U;  // Only while an instruction is being lowered.

// A memory instruction of the machine code that ptxas would make, for which requests are counted.
struct MemorySite {
  uint32_t place = 0;
  std::vector<SourceLine> callers;  // The user's lines at which the place was inlined, innermost first.
  Op op = Op::load;
  uint32_t width_bytes = 0;
  int32_t shift_bytes = 0;           // From the address that the PTX instruction names.
  uint32_t op_index = kUnclaimed;    // In Program::ops, the one that makes its requests.
  bool asynchronous = false;         // Either side of a cp.async.
  bool listed_if_unreached = false;  // It may be to global memory, and the user wrote it.
  // These two are for shared memory.
  Op banked_as = op;            // Whose bank-conflict rule applies: ldmatrix follows that of stores.
  bool combines_lanes = false;  // An atomic whose lanes at one address make a single update.
};

inline constexpr uint64_t kMaxLocalBytes = 512 << 10;

// A variable in a call's stack frame, which is in the thread's local memory.
struct FrameField {
  uint32_t offset = 0;
  uint32_t size_bytes = 0;
};

struct Routine {
  uint32_t entry = 0;
  Slot frame = 0;      // A wide register with the frame's address.
  Slot allocated = 0;  // A word with the bytes that `alloca` has added after the frame.
  uint32_t frame_bytes = 0;
  std::vector<FrameField> parameters;
  std::vector<FrameField> results;
  std::vector<Value> registers;  // Saved by a recursive call.
  std::vector<uint32_t> calls;   // The places of the instructions that call it by name.
  bool address_taken = false;    // If so, any call through a pointer may reach it too.
};

// Where a thread is, for the special registers.
struct ThreadPosition {
  Dim3 thread, block, block_size, grid_size;
  uint32_t lane = 0;
  uint32_t warp = 0;
  uint32_t dynamic_shared_bytes = 0;
  Dim3 cluster_size;
  bool has_explicit_cluster = false;
};

// Where an address may come from.
struct PointerOrigin {
  enum class Kind : uint8_t {
    parameter,  // `index` is its offset among the kernel's parameters. It may turn out to be a number.
    variable,   // `index` is in the module's variables.
    loaded,     // `index` is the op that loads it from memory that other blocks can see.
    scratch,    // It points into shared or local memory.
    unknown,
  };
  Kind kind = Kind::unknown;
  uint32_t index = 0;
  bool moved = false;  // Whether an offset or other arithmetic has been applied to the pointer.

  bool may_point_anywhere() const { return kind == Kind::loaded || kind == Kind::unknown; }
  auto operator<=>(const PointerOrigin&) const = default;
};

// An op that may read or write global or constant memory.
struct GlobalUse {
  std::vector<PointerOrigin> origins;  // Sorted.
  bool reads_to_steer = false;         // What it reads can reach an address or a branch.
  bool writes = false;
  bool may_wait = false;  // May be a spin-wait: `reads_to_steer`, in a loop, and volatile or atomic.
};

struct Program {
  struct Constant {
    Value value;
    uint64_t bits = 0;
  };
  struct Special {
    Slot slot = 0;
    uint32_t (*read)(const ThreadPosition&) = nullptr;
    bool varies_by_lane = false;
    bool may_fall = false;  // Whether it can decrease as the lane, the warp or a coordinate increases.
    bool varies_by_block = false;
  };

  std::shared_ptr<const ptx::Module> module;
  uint32_t kernel = 0;                  // In the module's functions.
  std::deque<ptx::Function> functions;  // Those that were lowered, rearranged as ptxas would.
  std::vector<MicroOp> ops;
  std::vector<Place> places;
  std::vector<MemorySite> sites;
  std::map<uint32_t, Routine> routines;  // By index in the module's functions.

  std::vector<Constant> constants;
  std::vector<Special> specials;
  std::map<uint32_t, Slot>
      variable_addresses;   // Constants that the device fills in, by the module's variable.
  Slot first_register = 0;  // Slots before this are constants.
  Slot first_lasting = 0;   // Registers before this are temporaries, which last for one instruction.
  Slot slot_count = 0;
  Homes homes;
  std::vector<RoutePlan> routes;
  uint32_t layout_count = 0;
  std::vector<const MicroOp*> kept_ops;  // Those that aren't elided.
  std::vector<uint32_t> kept_before;     // By op, how many of those come before it.

  std::vector<uint32_t> global_variables;     // In the module's variables: those that the kernel can reach.
  std::map<uint32_t, GlobalUse> global_uses;  // By op.
  std::map<uint32_t, std::string> shared_variables;  // Names by offset.
  std::map<uint32_t, uint32_t> shared_sizes_bytes;   // By offset. The dynamic array has no entry.
  uint32_t static_shared_bytes = 0;
  bool has_dynamic_shared = false;
  bool allocates = false;
  bool prints = false;

  const ptx::Function& kernel_function() const { return module->functions[kernel]; }
  const ptx::Instruction& instruction_of(const MicroOp& op) const { return *places[op.place].instruction; }
};

}  // namespace coalcheck::simulate
