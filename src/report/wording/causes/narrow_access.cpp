#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

const char* word_type(uint32_t bytes) { return bytes >= 16 ? "uint4" : bytes == 8 ? "uint2" : "unsigned"; }

}  // namespace

template <>
Words words_for(const checks::NarrowAccess& seen, const Context& c) {
  const std::string evidence = format(
      "Each lane moves {} B, so a request carries {} B at most. Too few bytes are in flight to keep memory "
      "busy.",
      seen.width_bytes, seen.width_bytes * kWarpSize);
  if (c.is_numba_or_warp()) {
    return words_with(evidence, {format("Give each thread {0} neighbouring elements, by passing '{1}' as a "
                                        "view with a wider type, and launch 1/{0} of the threads.",
                                        seen.factor, c.situation.buffer)});
  }
  const uint32_t bytes = seen.width_bytes * seen.factor;
  return words_with(
      evidence,
      {format(
           "Give each thread {0} neighbouring elements, move them as one {1} B word, and launch 1/{0} of the "
           "threads. The word must start at a multiple of {1} B, so {2}.",
           seen.factor, bytes,
           seen.shifted
               ? "where a run doesn't, load the words around it, and shift it into place with __funnelshift_r"
               : "handle any elements before the first and after the last apart"),
       format("reinterpret_cast<{0}{1}*>({2})[i]  // in place of {2}[{3} * i] to {2}[{3} * i + {4}]",
              seen.loads ? "const " : "", word_type(bytes), c.name, seen.factor, seen.factor - 1)});
}

}  // namespace coalcheck::report
