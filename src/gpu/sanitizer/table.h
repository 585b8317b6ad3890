// The table in which the patch (the instrumentation in patch.cu) counts one launch. Shared with the host.
//
// A table in device memory is a header, `capacity` entries, and as many tallies. An instruction finds its
// entry by hashing its address. Samples are appended to an array in pinned host memory, so that none is ever
// half overwritten and only the table has to be copied back.
#pragma once

#include <cstdint>

namespace coalcheck::gpu::trace {

// Atomics on the GPU take this type, and not uint64_t.
using Word = unsigned long long;

// Why a request was sampled. Diagnosis compares neighbouring requests, so samples come in families: a lead
// warp's first request, and those of its neighbours. One family is led by warp 0 of block 0, which makes
// reports repeatable. The other is led by whichever warp came first, for instructions that warp 0 skips.
enum Role : uint32_t {
  kWarpGroup = 0,  // And the next three: the aligned group of four warps that holds the lead.
  kNextRow = 4,    // A warp with another threadIdx.y than the lead's.
  kSecondVisit = 5,
  kNextBlock = 6,  // And the next two: the lead warp in the neighbouring block in x, y and z.
  kFamilySize = 9,
  kOutlier = 2 * kFamilySize,  // In no family: the worst so far, or at a new offset within a sector.
};

struct Sample {
  Word addresses[32];  // Valid for active lanes.
  uint32_t entry;
  uint32_t role;  // A Role, plus kFamilySize in the second family.
  uint32_t active;
  uint32_t excess_sectors;
  uint32_t block[3];
  uint32_t warp;
};

// The part of an instruction's record that seldom changes, and so stays in every SM's cache.
struct alignas(32) Entry {
  Word pc;                 // Plus kInShared or kIfBypassing. Zero while the entry is free.
  Word first_warp;         // One more than the index in the grid of the warp that came first.
  uint32_t worst;          // One more than the most excess sectors of any request.
  uint32_t roles_taken;    // A bit for each role.
  uint32_t start_offsets;  // A bit for each offset in a sector at which a request started.
  uint16_t width_bytes;
  uint16_t flags;  // kReads, kWrites, or both for an atomic; plus kMatrix or kCopies.
};

// An instruction's totals. A full warp's ideal sectors equal the access width in bytes, so a full, coalesced
// request updates only `requests`. For shared memory, read wavefronts for sectors throughout.
struct alignas(32) Tally {
  Word requests;
  Word spared_sectors;  // By how much the ideal sectors fell short of a full warp's.
  Word excess_sectors;
  Word first_address;  // Of the first request, which may be the only clue to the buffer.
};

inline constexpr uint32_t kReads = 1;
inline constexpr uint32_t kWrites = 2;
inline constexpr uint32_t kMatrix = 4;  // ldmatrix or stmatrix.
inline constexpr uint32_t kCopies = 8;  // Either side of a cp.async.

// Instructions are 16 B long, so the low bits of Entry::pc can distinguish one instruction's entries.
inline constexpr Word kInShared = 1;
inline constexpr Word kIfBypassing = 2;  // What a copy's load costs if it doesn't go through L1.
inline constexpr Word kPcBits = ~Word{15};

// Scratch words just below a table, which absorb the dummy atomics of Warp::once.
inline constexpr uint32_t kScratchWords = 2048;

struct alignas(128) Table {
  Sample* samples;
  uint32_t*
      started;  // In pinned host memory. Set by the first request, to tell the host that the kernel runs.
  uint32_t capacity;  // Of entries: a power of two.
  uint32_t sample_capacity;
  uint32_t samples_all;  // If zero, instructions are sampled only once they have had excess, which is faster.
  // May exceed `sample_capacity`. It starts a new cache line, apart from the read-only fields.
  alignas(128) uint32_t samples_taken;
  uint32_t samples_dropped;  // Set if a request with excess found no room.
  uint32_t overflowed;       // Set if an instruction found no free entry.
  Word last_block;           // The highest index of a block that made a request: the launch's progress.
};

// All nodes in a branch of a graph get the callback data that was set last, so they can't each be given a
// table. They get a directory instead: a hash table of kDirectorySize Listings, keyed by %gridid and probed
// linearly from home_of(). It is in pinned memory, as no stream's copy would be in time for all branches.
struct alignas(16) Listing {
  Word grid_id;
  Word table;  // The table's address. Zero in an empty Listing.
};

inline constexpr uint32_t kDirectorySize = 4096;

constexpr uint32_t home_of(Word grid_id) { return (grid_id * 0x9e3779b97f4a7c15 >> 40) % kDirectorySize; }

// Flags in the low bits of the address that a launch's patch gets, so that testing them needs no load.
//
// kCountingBit must mean "count" when set, and not when clear. For a generic pointer, the Sanitizer API calls
// the global-memory patch and then the shared-memory patch, each under a predicate register that it sets only
// once. The first patch may clobber the second's predicate, and the second is then called with garbage. The
// low half of its data pointer is then the first one's return value, zero, so it counts nothing.
inline constexpr uintptr_t kCountingBit = 1;
inline constexpr uintptr_t kDirectoryBit = 2;
// The next five bits hold N, where one block in 2^N is counted.
inline constexpr uint32_t kSamplingShift = 2;
inline constexpr uintptr_t kSamplingBits = 31 << kSamplingShift;

}  // namespace coalcheck::gpu::trace
