#include "inject/trace/modules.h"

#include "gpu/lines/cubin.h"

namespace coalcheck::inject {

void Module::read(std::string_view image, Maker its_maker, const std::filesystem::path& folder) {
  maker = its_maker;
  cubin = save_cubin(image, folder);
  if (maker == Maker::user && !image.empty()) bypassing_copies = gpu::find_bypassing_copies(image);
}

void Module::patch(gpu::Sanitizer& sanitizer) {
  if (!can_be_patched()) return;
  state = State::off_limits;  // If it fails, once is enough.
  // Following shared memory makes a library's matrix product far slower still, and nobody could mend it.
  sanitizer.patch(context, handle, maker == Maker::user);
  idle_requests = 0;
  state = State::patched;
}

void Module::unpatch(gpu::Sanitizer& sanitizer) {
  if (state != State::patched) return;
  idle_requests = 0;
  sanitizer.unpatch(handle);
  state = State::plain;
}

Place Module::locate_callee(const gpu::Sanitizer& sanitizer, uint64_t pc) {
  std::call_once(located_, [&] {
    if (state == State::off_limits) return;
    for (const std::string& function : cubin.functions) {
      if (const auto code = sanitizer.code_of(handle, function.c_str())) code_.emplace_back(*code, function);
    }
  });
  for (const auto& [code, function] : code_) {
    if (code.holds(pc)) return {cubin.file, function, pc - code.start};
  }
  return {.offset = pc};
}

std::shared_ptr<Module> Modules::add(CUcontext context, CUmodule handle) {
  auto module = std::make_shared<Module>();
  module->context = context;
  module->handle = handle;
  const std::lock_guard lock(mutex_);
  return modules_[handle] = module;
}

std::shared_ptr<Module> Modules::find(const void* handle) const {
  const std::lock_guard lock(mutex_);
  const auto found = modules_.find(handle);
  return found != modules_.end() ? found->second : nullptr;
}

std::vector<std::shared_ptr<Module>> Modules::all_in(CUcontext context) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Module>> found;
  for (const auto& [handle, module] : modules_) {
    if (module->context == context) found.push_back(module);
  }
  return found;
}

void Modules::remove(CUmodule handle) {
  const std::lock_guard lock(mutex_);
  if (const auto node = modules_.extract(handle)) node.mapped()->state = Module::State::off_limits;
}

}  // namespace coalcheck::inject
