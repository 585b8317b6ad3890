#include "inject/trace/modules.h"

#include <sys/uio.h>
#include <unistd.h>

#include "gpu/lines/cubin.h"
#include "snapshot/taker.h"
#include "support/error.h"

namespace coalcheck::inject {
namespace {

// Memory that has been unmapped gives zeros, not a crash.
std::string copy_carefully(std::string_view bytes) {
  std::string copy(bytes.size(), '\0');
  const iovec target{copy.data(), copy.size()};
  const iovec source{const_cast<char*>(bytes.data()), bytes.size()};
  process_vm_readv(getpid(), &target, 1, &source, 1, 0);
  return copy;
}

}  // namespace

void Module::read(std::string_view image, Maker its_maker, const std::filesystem::path& folder) {
  maker = its_maker;
  cubin = save_cubin(image, folder);
  image_ = image;
  if (maker > Maker::triton || image.empty()) return;
  const gpu::MachineCode code(image);
  bypassing_copies = code.bypassing_copies();
  untraced = code.untraced();
  variables = gpu::read_cubin(image).variables;
  binary = snapshot::path_of_binary(loader_of_module());
}

void Module::patch(gpu::Sanitizer& sanitizer) {
  if (!can_be_patched()) return;
  state = State::off_limits;  // So that a failed attempt isn't repeated.
  // Instrumenting shared memory slows a library's matrix product far more, and the user can't fix that code.
  sanitizer.patch(context, handle, maker == Maker::user);
  idle_requests = 0;
  state = State::patched;
}

void Module::unpatch(gpu::Sanitizer& sanitizer) {
  if (state != State::patched) return;
  idle_requests = 0;
  sanitizer.unpatch(handle);
  state = State::plain;
  const std::lock_guard lock(mutex_);
  restored_.clear();
  restored_callees_ = false;
}

// A warp may run either the jump to the patch or the original access, with the same effect on the program.
void Module::restore(const gpu::Sanitizer& sanitizer, const std::string& kernel, CUstream stream) {
  const std::string image = copy_carefully(image_);
  const gpu::MachineCode compiled(image);
  for (const std::string_view function : compiled.with_callees(kernel)) {
    const auto code = sanitizer.code_of(handle, std::string(function).c_str());
    if (!code) continue;
    std::string loaded = sanitizer.read(context, stream, *code);
    if (!compiled.restore_accesses(function, loaded)) continue;
    std::unique_lock lock(mutex_);
    restored_.insert(kernel);
    restored_callees_ |= function != kernel;
    lock.unlock();
    sanitizer.write(context, stream, code->start, loaded);
  }
  if (!was_restored(kernel)) throw CannotMeasure("its machine code is not as it was compiled");
}

bool Module::was_restored(const std::string& kernel) const {
  const std::lock_guard lock(mutex_);
  return restored_callees_ || restored_.contains(kernel);
}

bool Module::has_restored() const {
  const std::lock_guard lock(mutex_);
  return !restored_.empty();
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
