#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "gpu/lines/machine_code.h"
#include "gpu/sanitizer/sanitizer.h"
#include "inject/common/cubins.h"
#include "inject/common/stack.h"
#include "inject/journal/records.h"

namespace coalcheck::inject {

// A module that the program has loaded. The Sanitizer API patches and restores only whole modules.
struct Module {
  enum class State { plain, patched, off_limits };  // Off limits: unloaded, or patching failed.

  CUcontext context = nullptr;
  CUmodule handle = nullptr;
  Maker maker = Maker::library;
  SavedCubin cubin;
  std::string binary;  // The executable or library that loaded it.
  // These three are read only from the user's code.
  std::set<gpu::InstructionAt> bypassing_copies;
  std::map<std::string, gpu::MachineCode::Untraced, std::less<>> untraced;
  std::vector<std::string> variables;
  std::atomic<State> state = State::plain;
  std::atomic<uint64_t> idle_requests = 0;  // Uncounted requests slowed by the patch since the last count.
  std::atomic<int> pins = 0;                // The executable graphs that forbid patching it. See graphs.h.

  bool can_be_patched() const { return state == State::plain && pins == 0; }

  // Call as the module loads. The cubin is saved in `folder` if it has line information.
  void read(std::string_view image, Maker its_maker, const std::filesystem::path& folder);

  void patch(gpu::Sanitizer& sanitizer);
  void unpatch(gpu::Sanitizer& sanitizer);

  // Takes the patch out of a kernel while it runs, through a stream that doesn't wait for it. The
  // multiprocessors see that only once their instruction caches are flushed. The module counts as patched
  // until it is unpatched, which must not happen during this call.
  void restore(const gpu::Sanitizer& sanitizer, const std::string& kernel, CUstream stream);
  bool was_restored(const std::string& kernel) const;  // Also true if any callee in the module was restored.
  bool has_restored() const;

  // For an instruction outside its kernel's code, in a function that was compiled separately.
  Place locate_callee(const gpu::Sanitizer& sanitizer, uint64_t pc);

 private:
  std::string_view image_;  // The driver's copy of the cubin, which it may free.
  mutable std::mutex mutex_;
  std::set<std::string> restored_;
  bool restored_callees_ = false;
  std::once_flag located_;
  std::vector<std::pair<gpu::AddressRange, std::string>> code_;
};

// Any thread may call.
class Modules {
 public:
  std::shared_ptr<Module> add(CUcontext context, CUmodule handle);
  std::shared_ptr<Module> find(const void* handle) const;  // Null for the driver's own modules.
  std::vector<std::shared_ptr<Module>> all_in(CUcontext context) const;
  void remove(CUmodule handle);

  template <class Items, class HandleOf>
  bool any_is_patched(const Items& items, HandleOf handle_of) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(items, [&](const auto& item) {
      const auto found = modules_.find(handle_of(item));
      return found != modules_.end() && found->second->state == Module::State::patched;
    });
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<Module>> modules_;
};

}  // namespace coalcheck::inject
