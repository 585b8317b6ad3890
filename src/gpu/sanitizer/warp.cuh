// Warp-level helpers for the lanes that enter the patch together.
//
// While the patch runs, the Sanitizer API hides the warp's other lanes. A divergent branch in that state
// keeps the hardware from ever switching to them, and a kernel whose lanes wait for each other then hangs. So
// unless the whole warp is here, every branch in the patch tests a value that all lanes share.
#pragma once

#include "gpu/sanitizer/table.h"

namespace coalcheck::gpu::trace {

constexpr uint32_t kAllLanes = ~0U;

__device__ __forceinline__ uint32_t lane_id() {
  uint32_t lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// Whether this lane is the lowest in the mask.
__device__ __forceinline__ bool is_first_of(uint32_t same) { return __ffs(same) - 1 == lane_id(); }

// A cached load. An entry's fields only ever grow, so a stale value costs just one needless atomic.
template <class T>
__device__ __forceinline__ T peek(const T& value) {
  return __ldca(&value);
}

struct Warp {
  Table* table;
  uint32_t lanes;   // All that entered the patch.
  uint32_t active;  // Those of them that make the access. The first one leads.

  __device__ __forceinline__ uint32_t where(bool test) const { return __ballot_sync(lanes, test) & active; }

  template <class T>
  __device__ __forceinline__ uint32_t with_same(T value) const {
    return __match_any_sync(lanes, value) & active;
  }

  template <class T>
  __device__ __forceinline__ T of_leader(T value) const {
    return __shfl_sync(lanes, value, __ffs(active) - 1);
  }

  // Applies an atomic `update` to `word`, once for the whole warp. ptxas would branch around an atomic that
  // only the leader makes. So in a partial warp the other lanes make it too, each on a scratch word.
  template <class T, class Update>
  __device__ __forceinline__ void once(T& word, Update update) const {
    const bool leads = is_first_of(active);
    if (lanes == kAllLanes) {
      if (leads) update(&word);
      __syncwarp();
    } else {
      uint32_t multiprocessor = 0;
      asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
      Word* scratch = reinterpret_cast<Word*>(table) - 1 - (multiprocessor * 32 + lane_id()) % kScratchWords;
      update(leads ? &word : reinterpret_cast<T*>(scratch));
    }
  }

  // The same, giving every lane the old value.
  template <class T, class Update>
  __device__ __forceinline__ T fetch(T& word, Update update) const {
    T old = 0;
    once(word, [&](T* target) {
      __builtin_assume(__isGlobal(target));
      old = update(target);
    });
    return of_leader(old);
  }

  // Unlike an atomicAdd, this doesn't wait for an answer.
  __device__ __forceinline__ void add(Word& total, Word amount) const {
    if (amount == 0) return;
    once(total,
         [=](Word* target) { asm volatile("red.global.add.u64 [%0], %1;" ::"l"(target), "l"(amount)); });
  }

  __device__ __forceinline__ Word set_if_zero(Word& word, Word value) const {
    return fetch(word, [=](Word* target) { return atomicCAS(target, 0, value); });
  }

  __device__ __forceinline__ uint32_t set_bits(uint32_t& word, uint32_t bits) const {
    return fetch(word, [=](uint32_t* target) { return atomicOr(target, bits); });
  }
};

}  // namespace coalcheck::gpu::trace
