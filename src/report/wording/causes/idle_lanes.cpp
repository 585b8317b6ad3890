#include "report/wording/words.h"

namespace coalcheck::report {

template <>
Words words_for(const checks::IdleLanes& seen, const Context& c) {
  if (c.is(Language::triton)) {
    return words_with("The block has too few elements for its warps, so most of their lanes move nothing.",
                      {"Give each program a larger block, such as several rows, and launch fewer. Lower "
                       "num_warps until each thread has an element."});
  }
  return words_with(
      format("Only {:.2g} of a warp's 32 lanes take part in a request, but it takes a whole warp's turn.",
             seen.lanes),
      {seen.by_branch
           ? "Few items take this branch. Let one pass append those that do to a list, and a second give "
             "each thread one item from the list. The gain leaves out what the list costs."
           : format("Give each warp about {:.0f} times the work. If it has one short row or item, give that "
                    "to one thread or to a few lanes instead, and launch fewer warps.",
                    kWarpSize / seen.lanes)});
}

}  // namespace coalcheck::report
