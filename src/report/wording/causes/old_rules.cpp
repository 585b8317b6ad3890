#include "report/wording/words.h"

namespace coalcheck::report {

template <>
Words words_for(const checks::OldRules&, const Context& c) {
  return words_with(c.with_index(c.worst->evidence),
                    {format("Let lane k move word k of an aligned segment of {}, in words of at least 4 B, "
                            "and share the data out through shared memory.",
                            c.buffers)});
}

}  // namespace coalcheck::report
