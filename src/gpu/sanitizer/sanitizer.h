// The Compute Sanitizer API, which calls back on a program's use of CUDA and patches its machine code.
// Failures are CannotMeasure.
#pragma once

#include <sanitizer.h>

#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "gpu/sanitizer/table.h"
#include "support/shared_library.h"

namespace coalcheck::gpu {

struct AddressRange {
  uint64_t start = 0;
  uint64_t size_bytes = 0;

  bool holds(uint64_t pc) const { return pc - start < size_bytes; }
};

class Sanitizer {
 public:
  explicit Sanitizer(const std::string& library_path);

  // Subscribes to resources, launches, graphs, and all driver calls but the ignored ones.
  void subscribe(Sanitizer_CallbackFunc callback, void* argument, std::span<const uint32_t> ignored_calls);
  // Unsubscribes, so that another tool can attach. No call may follow.
  void detach() const;
  // Turns the callback for each node of a graph's launch off, or on again.
  void announce_nodes(bool on) const;

  // Both wait for the context's running kernels, except while the module is being loaded. From a launch
  // callback they deadlock.
  void patch(CUcontext context, CUmodule module, bool with_shared_memory);
  void unpatch(CUmodule module);

  // Call when a context is destroyed, as a new one may get the same handle.
  void forget(CUcontext context);

  std::optional<AddressRange> code_of(CUmodule module, const char* function) const;

  // These reach any of a context's memory, including its code. Both wait for the stream.
  std::string read(CUcontext context, CUstream stream, AddressRange range) const;
  void write(CUcontext context, CUstream stream, uint64_t start, std::string_view bytes) const;

  // For launch callbacks. `start_table` clears a table in the launch's stream, which for a graph node is its
  // branch's stream. `set_data` passes the table's address to the patch: see table.h.
  void start_table(const Sanitizer_LaunchData& launch, CUdeviceptr table, size_t size_bytes,
                   trace::Table header) const;
  void set_data(const Sanitizer_LaunchData& launch, CUdeviceptr data) const;

 private:
  void check(SanitizerResult result, std::string_view doing) const;
  Sanitizer_StreamHandle handle_of(CUcontext context, CUstream stream) const;

  SharedLibrary library_;
  COALCHECK_IMPORT(library_, sanitizerGetResultString);
  COALCHECK_IMPORT(library_, sanitizerSubscribe);
  COALCHECK_IMPORT(library_, sanitizerEnableDomain);
  COALCHECK_IMPORT(library_, sanitizerEnableCallback);
  COALCHECK_IMPORT(library_, sanitizerAddPatches);
  COALCHECK_IMPORT(library_, sanitizerPatchInstructions);
  COALCHECK_IMPORT(library_, sanitizerPatchModule);
  COALCHECK_IMPORT(library_, sanitizerUnpatchModule);
  COALCHECK_IMPORT(library_, sanitizerGetFunctionPcAndSize);
  COALCHECK_IMPORT(library_, sanitizerGetStreamHandle);
  COALCHECK_IMPORT(library_, sanitizerStreamSynchronize);
  COALCHECK_IMPORT(library_, sanitizerMemset);
  COALCHECK_IMPORT(library_, sanitizerMemcpyDeviceToHost);
  COALCHECK_IMPORT(library_, sanitizerMemcpyHostToDeviceAsync);
  COALCHECK_IMPORT(library_, sanitizerSetLaunchCallbackData);

  Sanitizer_SubscriberHandle subscriber_ = nullptr;
  std::string patch_;    // A copy, for its alignment.
  std::mutex patching_;  // The API leaves it to its user to patch one module at a time.
  std::set<CUcontext> have_patch_;
};

}  // namespace coalcheck::gpu
