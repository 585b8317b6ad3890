// The body of InitializeInjection, which the driver calls as it starts.
#pragma once

#include <cstdlib>

#include "inject/common/watcher.h"

namespace coalcheck::inject {

// The watcher must never be destroyed, as callbacks come until the very end. Returns false in a process that
// inherited the library without coalcheck's options.
template <Watcher& (*watcher)()>
bool start_watching() noexcept {
  try {
    watcher().begin();
    std::atexit([] { watcher().finish(); });
  } catch (const std::exception&) {  // Without a journal there is nobody to tell.
    return false;
  }
  return true;
}

}  // namespace coalcheck::inject
