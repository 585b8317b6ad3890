// Runs on the GPU before each access to memory, in the lanes that make it. It must not hang a kernel, so it
// never waits for another warp, and it branches only as warp.cuh allows.
#include <sanitizer_patching.h>

// Toolkits before 13 also compile for GPUs that lack __match_any_sync. Those get no patch.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700

#include "gpu/sanitizer/costs.cuh"

namespace coalcheck::gpu::trace {
namespace {

constexpr uint32_t kInstructionBytes = 16;
constexpr uint32_t kNoRole = ~0U;
constexpr uint32_t kNoEntry = ~0U;
constexpr uint32_t kWorstSoFar = 1U << 31;  // Beside the bits of the roles.
constexpr uint32_t kStartOffsetsSampled = 3;
constexpr uint32_t kMaxProbes = 256;

// Sets a bit, and tells whether this warp was the one that did.
__device__ bool claim(Warp warp, uint32_t& bits, uint32_t bit) {
  return (peek(bits) >> bit & 1) == 0 && (warp.set_bits(bits, 1U << bit) >> bit & 1) == 0;
}

// Sets `word` to `offer` if it is still zero, and returns whichever value won.
__device__ Word settle(Warp warp, Word& word, Word offer) {
  Word value = peek(word);
  if (value == 0) value = warp.set_if_zero(word, offer);
  return value == 0 ? offer : value;
}

__device__ Entry* entries_of(Table* table) { return reinterpret_cast<Entry*>(table + 1); }

__device__ Tally* tallies_of(Table* table) {
  return reinterpret_cast<Tally*>(entries_of(table) + peek(table->capacity));
}

// The index of an instruction's entry, which its first request fills in.
__device__ uint32_t find_entry(Warp warp, Word pc, Word address, uint32_t width_bytes, uint32_t flags) {
  Table* const table = warp.table;
  auto index = static_cast<uint32_t>(pc / kInstructionBytes);
#pragma unroll 1
  for (uint32_t probe = 1; probe <= kMaxProbes; index += probe++) {
    index &= peek(table->capacity) - 1;
    Entry& entry = entries_of(table)[index];
    Word owner = peek(entry.pc);
    if (owner == 0) owner = warp.set_if_zero(entry.pc, pc);
    if (owner == 0) {
      entry.width_bytes = width_bytes;
      entry.flags = flags;
      tallies_of(table)[index].first_address = address;
      *table->started = 1;
    }
    if (owner == 0 || owner == pc) return index;
  }
  table->overflowed = 1;
  return kNoEntry;
}

__device__ uint32_t thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ Word block_in_grid() {
  return (Word{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

// This warp's place in the family of a lead warp, if it has one.
__device__ uint32_t role_beside(Word lead_block, uint32_t lead_warp) {
  const uint32_t warp = thread_in_block() / 32;
  const Word block = block_in_grid();
  if (block == lead_block) {
    if ((warp ^ lead_warp) < kNextRow) return kWarpGroup + (warp ^ lead_warp);
    const uint32_t row_warps = (blockDim.x + 31) / 32;
    return warp == lead_warp + row_warps || warp + row_warps == lead_warp ? kNextRow : kNoRole;
  }
  if (warp != lead_warp) return kNoRole;
  const auto beside = [&](uint32_t index, uint32_t extent, Word step) {
    return (index > 0 && block - step == lead_block) || (index + 1 < extent && block + step == lead_block);
  };
  if (beside(blockIdx.x, gridDim.x, 1)) return kNextBlock;
  if (beside(blockIdx.y, gridDim.y, gridDim.x)) return kNextBlock + 1;
  return beside(blockIdx.z, gridDim.z, Word{gridDim.x} * gridDim.y) ? kNextBlock + 2 : kNoRole;
}

// A bit for the role that this request takes in a family, or zero.
__device__ uint32_t take_role(Warp warp, Entry* entry, uint32_t family, Word lead) {
  uint32_t role = role_beside(lead / 32, lead % 32);
  if (role == kNoRole) return 0;
  if (claim(warp, entry->roles_taken, family + role)) return 1U << (family + role);
  const bool again = role == kWarpGroup && claim(warp, entry->roles_taken, family + kSecondVisit);
  return again ? 1U << (family + kSecondVisit) : 0;
}

// A bit for each reason to sample this request. `address` is the leader's.
__device__ uint32_t reasons_to_sample(Warp warp, Entry* entry, Word address, uint32_t excess_sectors) {
  const Word first = settle(warp, entry->first_warp, block_in_grid() * 32 + thread_in_block() / 32 + 1) - 1;
  uint32_t roles = take_role(warp, entry, 0, 0);
  if (first != 0 && (peek(entry->roles_taken) >> kWarpGroup & 1) == 0) {
    roles |= take_role(warp, entry, kFamilySize, first);
  }

  const auto raise = [=](uint32_t* most) { return atomicMax(most, excess_sectors + 1); };
  const bool worst =
      peek(entry->worst) <= excess_sectors && warp.fetch(entry->worst, raise) <= excess_sectors;
  const uint32_t start = 1U << address % kSectorBytes;
  uint32_t starts = peek(entry->start_offsets);
  if ((starts & start) == 0) starts = warp.set_bits(entry->start_offsets, start);
  const bool new_start = (starts & start) == 0 && __popc(starts) < kStartOffsetsSampled;
  if (roles == 0 && (worst || new_start)) roles = 1U << kOutlier;
  return worst ? roles | kWorstSoFar : roles;
}

// As room runs out, it is kept for requests with excess, and then for each instruction's worst.
__device__ uint32_t reserve_sample(Warp warp, uint32_t excess_sectors, bool worst) {
  Table* const table = warp.table;
  const uint32_t eighths = worst ? 8 : excess_sectors != 0 ? 7 : 4;
  if (__ldcg(&table->samples_taken) < table->sample_capacity / 8 * eighths) {
    const uint32_t index =
        warp.fetch(table->samples_taken, [](uint32_t* taken) { return atomicAdd(taken, 1); });
    if (index < table->sample_capacity) return index;
  }
  if (excess_sectors != 0) table->samples_dropped = 1;
  return table->sample_capacity;
}

__device__ void write_sample(Warp warp, uint32_t entry, uint32_t role, Word address, uint32_t excess_sectors,
                             bool worst) {
  const uint32_t index = reserve_sample(warp, excess_sectors, worst);
  if (index == warp.table->sample_capacity) return;
  Sample& sample = warp.table->samples[index];
  sample.addresses[lane_id()] = address;
  sample.entry = entry;
  sample.role = role;
  sample.active = warp.active;
  sample.excess_sectors = excess_sectors;
  sample.block[0] = blockIdx.x;
  sample.block[1] = blockIdx.y;
  sample.block[2] = blockIdx.z;
  sample.warp = thread_in_block() / 32;
}

__device__ bool is_sampled(const Table* table, const Entry* entry) {
  return (peek(table->samples_all) != 0) | (peek(entry->worst) > 1);
}

// Counts the usual request in few enough steps and registers to matter: a full warp, with rising addresses
// and no excess, at an instruction that has its entry and isn't sampled. False for any other.
__device__ __forceinline__ bool count_usual(Table* table, Word pc, Word address, uint32_t width_bytes) {
  const uint32_t index = (pc / kInstructionBytes) & (peek(table->capacity) - 1);
  const Entry* entry = entries_of(table) + index;
  const bool ready = (peek(entry->pc) == pc) & !is_sampled(table, entry);
  const Word sector = address / kSectorBytes;
  const Word previous = __shfl_up_sync(kAllLanes, sector, 1);
  const uint32_t sectors = __popc(__ballot_sync(kAllLanes, sector != previous)) + 1;
  if (!__all_sync(kAllLanes, ready & (sector >= previous) & (sectors <= width_bytes))) return false;
  const Warp warp{table, kAllLanes, kAllLanes};
  warp.add(tallies_of(table)[index].requests, 1);
  warp.add(tallies_of(table)[index].spared_sectors, width_bytes - sectors);
  return true;
}

__device__ __forceinline__ void count(Warp warp, Word pc, Word address, uint32_t width_bytes, uint32_t flags,
                                      Cost cost) {
  Table* const table = warp.table;
  if (warp.active == 0) return;
  const auto [sectors, ideal] = cost;
  const Word first_address = warp.of_leader(address);
  const uint32_t index = find_entry(warp, pc, first_address, width_bytes, flags);
  if (index == kNoEntry) return;
  Tally& tally = tallies_of(table)[index];
  warp.add(tally.requests, 1);
  warp.add(tally.spared_sectors, width_bytes - ideal);
  warp.add(tally.excess_sectors, sectors - ideal);
  Entry* entry = entries_of(table) + index;
  if (sectors == ideal && !is_sampled(table, entry)) return;
  const uint32_t roles = reasons_to_sample(warp, entry, first_address, sectors - ideal);
  for (uint32_t left = roles & ~kWorstSoFar; left != 0; left &= left - 1) {
    write_sample(warp, index, __ffs(left) - 1, address, sectors - ideal, (roles & kWorstSoFar) != 0);
  }
}

// Zero if this launch isn't counted.
__device__ __forceinline__ uintptr_t data_of_launch(uintptr_t data) {
  if ((data & kCountingBit) == 0) return 0;
  if ((data & kDirectoryBit) == 0) return data;
  const auto* directory = reinterpret_cast<const Listing*>(data - kDirectoryBit - kCountingBit);
  Word grid_id = 0;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid_id));
  for (uint32_t index = home_of(grid_id);; index = (index + 1) % kDirectorySize) {
    const Word table = peek(directory[index].table);
    if (table == 0 || peek(directory[index].grid_id) == grid_id) return table;
  }
}

// Null if this block isn't counted. Multiples of the golden ratio spread a sample evenly, and in step with no
// row's length. Block 0 and its neighbours are always in it, as they are needed to tell causes apart.
__device__ __forceinline__ Table* table_from(void* given) {
  const uintptr_t data = data_of_launch(reinterpret_cast<uintptr_t>(given));
  const auto halvings = static_cast<uint32_t>(data & kSamplingBits) >> kSamplingShift;
  if (halvings != 0) {
    const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (block * 0x9e3779b9U >> (32 - halvings) != 0 && blockIdx.x + blockIdx.y + blockIdx.z > 1)
      return nullptr;
  }
  return reinterpret_cast<Table*>(data & ~(kSamplingBits | kCountingBit));
}

// Of the lanes that are running, those for which `accesses` holds.
__device__ __forceinline__ Warp warp_where(Table* table, bool accesses) {
  const uint32_t lanes = __activemask();
  return {table, lanes, __ballot_sync(lanes, accesses)};
}

// Only the warp with thread 0 reports its block's progress.
__device__ __forceinline__ void note_progress(Warp warp) {
  if (warp.where((threadIdx.x | threadIdx.y | threadIdx.z) == 0) == 0) return;
  warp.once(warp.table->last_block, [](Word* last) {
    asm volatile("red.global.max.u64 [%0], %1;" ::"l"(last), "l"(block_in_grid()));
  });
}

__device__ __forceinline__ void on_global(Table* table, Word pc, const void* pointer, uint32_t width_bytes,
                                          uint32_t flags, bool accesses) {
  const auto address = reinterpret_cast<Word>(pointer);
  const Warp warp = warp_where(table, accesses);
  note_progress(warp);
  if (warp.active == kAllLanes && count_usual(table, pc, address, width_bytes)) return;
  count(warp, pc, address, width_bytes, flags, sectors_of(warp, address, width_bytes));
}

__device__ __forceinline__ void on_shared(Table* table, Word pc, uint32_t address, uint32_t width_bytes,
                                          uint32_t flags, bool accesses) {
  const Warp warp = warp_where(table, accesses);
  const Cost cost = wavefronts_of(warp, address, width_bytes, flags == kReads && width_bytes > 4,
                                  flags == (kReads | kWrites));
  count(warp, pc + kInShared, address, width_bytes, flags, cost);
}

static_assert((SANITIZER_PATCH_SUCCESS & kCountingBit) == 0);
static_assert(kReads == SANITIZER_MEMORY_DEVICE_FLAG_READ && kWrites == SANITIZER_MEMORY_DEVICE_FLAG_WRITE);

}  // namespace

#define COALCHECK_PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

COALCHECK_PATCH coalcheck_access(void* data, uint64_t pc, void* address, uint32_t width_bytes, uint32_t flags,
                                 const void* /*value*/) {
  if (Table* const table = table_from(data)) {
    on_global(table, pc, address, width_bytes, flags & (kReads | kWrites),
              (address != nullptr) & ((flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) == 0));
  }
  return SANITIZER_PATCH_SUCCESS;
}

// A copy that only fills with zeros has no source.
COALCHECK_PATCH coalcheck_async_copy(void* data, uint64_t pc, void* source, uint32_t /*target*/,
                                     uint32_t width_bytes) {
  if (Table* const table = table_from(data)) {
    on_global(table, pc, source, width_bytes, kReads | kCopies, source != nullptr);
  }
  return SANITIZER_PATCH_SUCCESS;
}

COALCHECK_PATCH coalcheck_landing_copy(void* data, uint64_t pc, void* source, uint32_t target,
                                       uint32_t width_bytes) {
  Table* const table = table_from(data);
  if (table == nullptr) return SANITIZER_PATCH_SUCCESS;
  on_global(table, pc, source, width_bytes, kReads | kCopies, source != nullptr);
  on_shared(table, pc, target, width_bytes, kWrites | kCopies, true);
  if (width_bytes == kSectorBytes / 2) {
    const Warp warp = warp_where(table, source != nullptr);
    const auto address = reinterpret_cast<Word>(source);
    count(warp, pc + kIfBypassing, address, width_bytes, kReads | kCopies,
          bypassing_sectors_of(warp, address, target));
  }
  return SANITIZER_PATCH_SUCCESS;
}

COALCHECK_PATCH coalcheck_shared_access(void* data, uint64_t pc, void* offset, uint32_t width_bytes,
                                        uint32_t flags, const void* /*value*/) {
  if (Table* const table = table_from(data)) {
    on_shared(table, pc, static_cast<uint32_t>(reinterpret_cast<uintptr_t>(offset)), width_bytes,
              flags & (kReads | kWrites), true);
  }
  return SANITIZER_PATCH_SUCCESS;
}

// Eight lanes name the rows of each matrix.
COALCHECK_PATCH coalcheck_matrix_access(void* data, uint64_t pc, uint32_t offset, uint32_t width_bytes,
                                        uint32_t flags, uint32_t matrices, const void* /*value*/) {
  if (Table* const table = table_from(data)) {
    on_shared(table, pc, offset, width_bytes, (flags & (kReads | kWrites)) | kMatrix,
              lane_id() < 8 * matrices);
  }
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace coalcheck::gpu::trace

#endif
