#include "gpu/sanitizer/sanitizer.h"

#include "support/embedded.h"
#include "support/error.h"

namespace coalcheck {
std::span<const EmbeddedFile> embedded_patch();
}

namespace coalcheck::gpu {

constexpr std::string_view kEnabling = "enable its callbacks";

Sanitizer::Sanitizer(const std::string& library_path)
    : library_(library_path), patch_(embedded_patch().front().content) {}

void Sanitizer::check(SanitizerResult result, std::string_view doing) const {
  if (result == SANITIZER_SUCCESS) return;
  const char* name = nullptr;
  sanitizerGetResultString(result, &name);
  throw CannotMeasure("the Compute Sanitizer API failed to {}: {} (error {}). Try --via counters", doing,
                      name != nullptr ? name : "no reason given", static_cast<int>(result));
}

void Sanitizer::subscribe(Sanitizer_CallbackFunc callback, void* argument,
                          std::span<const uint32_t> ignored_calls) {
  const SanitizerResult result = sanitizerSubscribe(&subscriber_, callback, argument);
  if (result == SANITIZER_ERROR_MAX_LIMIT_REACHED) {
    throw CannotMeasure(
        "the program holds CUPTI itself, as PyTorch's profiler does, and CUDA allows one such tool in a "
        "process. Turn that profiler off");
  }
  check(result, "start");
  for (const auto domain : {SANITIZER_CB_DOMAIN_DRIVER_API, SANITIZER_CB_DOMAIN_RESOURCE}) {
    check(sanitizerEnableDomain(1, subscriber_, domain), kEnabling);
  }
  check(sanitizerEnableCallback(1, subscriber_, SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN),
        kEnabling);
  announce_nodes(true);
  // An older library refuses a number that it doesn't know, and then never calls back with it either.
  for (const uint32_t call : ignored_calls) {
    sanitizerEnableCallback(0, subscriber_, SANITIZER_CB_DOMAIN_DRIVER_API, call);
  }
}

// sanitizerUnsubscribe would keep the place. The library exports this for compute-sanitizer, without a
// header.
void Sanitizer::detach() const { check(library_.get<SanitizerResult()>("SanitizerDetach")(), "detach"); }

void Sanitizer::announce_nodes(bool on) const {
  check(sanitizerEnableCallback(on ? 1 : 0, subscriber_, SANITIZER_CB_DOMAIN_GRAPHS,
                                SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN),
        kEnabling);
}

void Sanitizer::patch(CUcontext context, CUmodule module, bool with_shared_memory) {
  const std::lock_guard lock(patching_);
  if (!have_patch_.contains(context)) {
    check(sanitizerAddPatches(patch_.data(), context), "load the patch for this GPU");
    have_patch_.insert(context);
  }
  const auto patch_each = [&](Sanitizer_InstructionId kind, const char* function) {
    check(sanitizerPatchInstructions(kind, module, function), "patch memory instructions");
  };
  patch_each(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "coalcheck_access");
  patch_each(SANITIZER_INSTRUCTION_MEMCPY_ASYNC,
             with_shared_memory ? "coalcheck_landing_copy" : "coalcheck_async_copy");
  if (with_shared_memory) {
    patch_each(SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "coalcheck_shared_access");
    patch_each(SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "coalcheck_matrix_access");
  }
  check(sanitizerPatchModule(module), "patch a module");
}

void Sanitizer::unpatch(CUmodule module) {
  const std::lock_guard lock(patching_);
  check(sanitizerUnpatchModule(module), "restore a module");
}

void Sanitizer::forget(CUcontext context) {
  const std::lock_guard lock(patching_);
  have_patch_.erase(context);
}

std::optional<AddressRange> Sanitizer::code_of(CUmodule module, const char* function) const {
  AddressRange code;
  const SanitizerResult result =
      sanitizerGetFunctionPcAndSize(module, function, &code.start, &code.size_bytes);
  return result == SANITIZER_SUCCESS ? std::optional(code) : std::nullopt;
}

Sanitizer_StreamHandle Sanitizer::handle_of(CUcontext context, CUstream stream) const {
  Sanitizer_StreamHandle handle = nullptr;
  check(sanitizerGetStreamHandle(context, stream, &handle), "find a stream");
  return handle;
}

std::string Sanitizer::read(CUcontext context, CUstream stream, AddressRange range) const {
  std::string bytes(range.size_bytes, '\0');
  check(sanitizerMemcpyDeviceToHost(bytes.data(), reinterpret_cast<void*>(range.start), bytes.size(),
                                    handle_of(context, stream)),
        "read the GPU's memory");
  return bytes;
}

void Sanitizer::write(CUcontext context, CUstream stream, uint64_t start, std::string_view bytes) const {
  constexpr std::string_view kDoing = "write the GPU's memory";
  Sanitizer_StreamHandle handle = handle_of(context, stream);
  check(sanitizerMemcpyHostToDeviceAsync(reinterpret_cast<void*>(start), const_cast<char*>(bytes.data()),
                                         bytes.size(), handle),
        kDoing);
  check(sanitizerStreamSynchronize(handle), kDoing);
}

void Sanitizer::set_data(const Sanitizer_LaunchData& launch, CUdeviceptr data) const {
  check(sanitizerSetLaunchCallbackData(launch.hLaunch, launch.function, launch.hStream,
                                       reinterpret_cast<void*>(data)),
        "give a launch its table");
}

void Sanitizer::start_table(const Sanitizer_LaunchData& launch, CUdeviceptr table, size_t size_bytes,
                            trace::Table header) const {
  void* const start = reinterpret_cast<void*>(table);
  check(sanitizerMemset(start, 0, size_bytes, launch.hStream), "empty a table");
  check(sanitizerMemcpyHostToDeviceAsync(start, &header, sizeof header, launch.hStream), "start a table");
}

}  // namespace coalcheck::gpu
