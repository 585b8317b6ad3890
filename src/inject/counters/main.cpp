#include "inject/common/start.h"
#include "inject/counters/counter.h"

namespace coalcheck::inject {
namespace {

Watcher& counter() {
  static Watcher& only = *new Counter(options_from_environment());
  return only;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  start_watching<counter>();
  return 1;
}

}  // namespace coalcheck::inject
