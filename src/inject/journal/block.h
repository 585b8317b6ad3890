// How `coalcheck.profile()` controls the tracing library in its own process. A "block" here is Python's
// `with` block. `import coalcheck` has the driver load the library, which stays idle outside blocks.
#pragma once

#include "inject/journal/options.h"

namespace coalcheck::inject {

struct BlockOrder {
  enum class Kind {
    begin,     // Forget all so far, and count by `selection`.
    catch_up,  // Wait until the journal has all that was launched.
    end,
  };
  Kind kind = Kind::begin;
  const Selection* selection = nullptr;
};

// Its texts belong to the tracing library, and last until the thread's next order.
struct BlockReply {
  const char* failure = nullptr;
  const char* folder = nullptr;  // Of the journal.
  bool attached = false;         // The driver has started, with the library in it.
};

}  // namespace coalcheck::inject

extern "C" void coalcheck_block(const coalcheck::inject::BlockOrder* order,
                                coalcheck::inject::BlockReply* reply);
