// The state of the stand-in CUDA runtime, and how its functions use it.
//
// There is one GPU, on which all work happens at once, in the order in which the program issues it. So
// nothing is ever pending, and streams differ only in whether they are being captured.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>

#include "launch/compile/ptxas.h"
#include "pipeline/session/session.h"
#include "runtime/console.h"
#include "runtime/modules.h"
#include "runtime/read_backs.h"

namespace coalcheck::runtime {

class Runtime {
 public:
  // Of this process. The registry's mutex must be held.
  static Runtime& get();

  const Module::Unit& unit_of(const Symbol& symbol);
  // The kernel's resource usage, from ptxas. If ptxas rejects the kernel, the program goes on with a guess,
  // and coalcheck reports that error after the program ends.
  launch::KernelResources resources_of(const Symbol& kernel);
  // Executes a launch of a kernel of `module`, and those that it makes.
  void execute(Module& module, const launch::Launch& launch);
  // Leaves the report on all launches so far where coalcheck collects it.
  void save();
  // Ends the process with exit code 3. `reason` becomes coalcheck's error message.
  [[noreturn]] void refuse(const std::string& reason);

  struct Allocation {
    enum class Kind { device, managed, pinned, registered, of_graph };
    Kind kind = Kind::device;
    uint64_t address = 0;  // On the session's device.
    uint32_t flags = 0;
  };

  const inject::Options options;
  Console console;
  pipeline::Session session;
  std::optional<ReadBacks> read_backs;            // Only for `compare`.
  std::map<const void*, Allocation> allocations;  // By the pointer that the program has.
  uint64_t allocated_bytes = 0;                   // Of device memory.
  double now_ns = 0;                              // The estimated time of all work so far.
  cudaError_t fault = cudaSuccess;                // Once a kernel has faulted, every call returns this.
  bool events_were_timed = false;
  const int process;

 private:
  Runtime();
  [[noreturn]] void end(int status);

  // Distinguishes this process from an earlier one with the same pid, as before an exec.
  const int64_t started_ = std::chrono::steady_clock::now().time_since_epoch().count();
  std::optional<std::string> refusal_;
  std::chrono::steady_clock::time_point next_save_;
};

// Thrown to make the function that is being called return this error.
struct Failure {
  cudaError_t code;
};

inline void require(bool holds, cudaError_t code = cudaErrorInvalidValue) {
  if (!holds) throw Failure{code};
}

// Wraps the body of every API function. It turns a Failure into the return code and the thread's last error,
// and passes any other exception to Runtime::refuse.
cudaError_t call(const std::function<void(Runtime&)>& work);
// For a function that has nothing to do here, such as one that waits.
cudaError_t succeed();
// For a function that only stores one value through a pointer.
template <class T, class Value>
cudaError_t give(T* result, const Value& value) {
  return call([&](Runtime&) {
    require(result != nullptr);
    *result = static_cast<T>(value);
  });
}

// Call once the process has kernels or calls CUDA. A CI gate then fails unless the process ends normally.
void announce_process();

cudaError_t& last_error();

// For a CUDA function that the stand-in doesn't implement.
[[noreturn]] void refuse_call(const char* function);

}  // namespace coalcheck::runtime
