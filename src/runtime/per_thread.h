// Under --default-stream per-thread, a program calls functions whose names end in _ptsz or _ptds. Each is the
// plain one, but for what a null stream means.
#pragma once

#include <cstdint>

#include "runtime/context.h"

namespace coalcheck::runtime {

// Every argument of these functions is passed in general registers or on the stack. So this, which passes on
// more words than any of them takes, serves for all.
#define COALCHECK_WORDS(each)                                                                        \
  each(a), each(b), each(c), each(d), each(e), each(f), each(g), each(h), each(i), each(j), each(k), \
      each(l), each(m), each(n)
#define COALCHECK_DECLARED(word) uint64_t word
#define COALCHECK_PASSED(word) word
#define COALCHECK_PER_THREAD(name, plain)                                           \
  extern "C" int plain##_as_words(COALCHECK_WORDS(COALCHECK_DECLARED)) asm(#plain); \
  extern "C" int name(COALCHECK_WORDS(COALCHECK_DECLARED)) {                        \
    const coalcheck::runtime::PerThreadDefault scope;                               \
    return plain##_as_words(COALCHECK_WORDS(COALCHECK_PASSED));                     \
  }

}  // namespace coalcheck::runtime
