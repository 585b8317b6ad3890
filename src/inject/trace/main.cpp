#include <atomic>

#include "inject/common/start.h"
#include "inject/journal/block.h"
#include "inject/trace/tracer.h"
#include "support/error.h"
#include "support/files.h"

namespace coalcheck::inject {
namespace {

std::atomic<bool> attached = false;

// For a process that profiles its own blocks. A forked child leaves it to its parent to remove it.
const std::filesystem::path& own_folder() {
  static const pid_t kOwner = getpid();
  static const TemporaryFolder* const kFolder = new TemporaryFolder;
  [[maybe_unused]] static const int kRegistered = std::atexit([] {
    std::error_code ignored;
    if (getpid() == kOwner) std::filesystem::remove_all(kFolder->path(), ignored);
  });
  return kFolder->path();
}

Tracer& tracer() {
  static Tracer& only = *[] {
    const Options given = options_from_environment();
    if (!given.folder.empty()) return new Tracer(given);
    auto* const idle = new Tracer({own_folder(), find_sanitizer_library()});
    idle->restart(std::nullopt);
    return idle;
  }();
  return only;
}

Watcher& watcher() { return tracer(); }

void obey(const BlockOrder& order) {
  if (tracer().has_made_way()) {
    throw CannotMeasure(
        "a profiler that uses CUPTI, as PyTorch's does, has run in this process, and CUDA allows one such "
        "tool. Open the block before that profiler starts");
  }
  switch (order.kind) {
    case BlockOrder::Kind::begin: return tracer().restart(*order.selection);
    case BlockOrder::Kind::catch_up: return tracer().catch_up();
    case BlockOrder::Kind::end: return tracer().restart(std::nullopt);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  attached = start_watching<watcher>();
  return 1;
}

}  // namespace coalcheck::inject

extern "C" [[gnu::visibility("default")]] void coalcheck_block(const coalcheck::inject::BlockOrder* order,
                                                               coalcheck::inject::BlockReply* reply) {
  using namespace coalcheck::inject;
  thread_local std::string failure;
  try {
    obey(*order);
    *reply = {.folder = own_folder().c_str(), .attached = attached};
  } catch (const std::exception& error) {
    *reply = {.failure = (failure = error.what()).c_str()};
  }
}
