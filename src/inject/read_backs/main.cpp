#include <cstdio>
#include <exception>

#include "inject/read_backs/copier.h"

// The driver calls this when it starts. If it fails, nothing is read back, and coalcheck says that it can't
// tell.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  try {
    coalcheck::inject::keep_read_backs();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "coalcheck: %s\n", error.what());
  }
  return 1;
}
