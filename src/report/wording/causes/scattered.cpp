#include "report/wording/words.h"

namespace coalcheck::report {

template <>
Words words_for(const checks::Scattered&, const Context& c) {
  return {c.with_index(c.worst->evidence),
          [&](const Remedy& remedy) -> Advice {
            if (remedy.kind != RemedyKind::sort) return common_advice(remedy, c);
            return {
                format("If the order of the work is free, sort or bucket it by its index into {}, so that a "
                       "warp's lanes share 32 B sectors. Otherwise the waste is inherent.",
                       c.buffers)};
          },
          "The lanes are in the order of their addresses, so sorting gains nothing."};
}

template <>
Words words_for(const checks::Table&, const Context& c) {
  return {.evidence = c.with_index(c.worst->evidence),
          .no_remedy = "The table fits in shared memory, so each block can work on a copy there."};
}

}  // namespace coalcheck::report
