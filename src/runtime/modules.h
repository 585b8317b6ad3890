// Device code: what a program registers as it starts, and what it loads. The lock must be held.
//
// A module and a library are the same here, and so are a function and a kernel. Contexts share the variables
// of registered code.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/launch.h"
#include "runtime/handle.h"
#include "types/traffic.h"

// The code of one source file, or of all that were linked.
struct CUmod_st : coalcheck::runtime::Handle<CUmod_st> {
  // Registered code isn't read until a kernel or a variable is used.
  explicit CUmod_st(std::vector<const void*> fatbins) : fatbins_(std::move(fatbins)) {}
  // Throws BadInput if a text can't be parsed. `owner` is null for a library.
  CUmod_st(std::vector<std::string> ptx, CUcontext owner);

  struct Unit {
    std::shared_ptr<const coalcheck::launch::Code> code;
    std::shared_ptr<coalcheck::launch::PtxText> text;  // The same as the code's.
    coalcheck::Arch arch;                              // That its PTX was compiled for.
  };
  // The part that defines a kernel, or any part for another symbol. Throws CannotMeasure if there is no PTX,
  // and BadInput if it is damaged.
  const Unit& unit_for(const std::string& symbol);
  // Their symbols, each with the number of its part. Throws as `unit_for` does.
  const std::map<std::string, size_t>& kernel_symbols();
  // The same handle each time. It doesn't read the code to see that the kernel exists.
  CUfunction kernel(const std::string& symbol);
  // Zero if there is no such variable. Throws as `unit_for` does.
  CUdeviceptr variable(const std::string& symbol);

  // The oldest architecture that can run its registered PTX, if it has any.
  std::optional<coalcheck::Arch> oldest_arch() const;
  // A file in which coalcheck can find the code after the program has ended.
  std::string file();
  void unload();

  CUcontext const context = nullptr;
  std::vector<std::pair<void**, std::string>> managed;  // The host's pointer to each __managed__ variable.
  std::atomic<bool> unregistered = false;               // Its library may be gone, and its fatbins with it.

 private:
  void read(std::vector<std::string> texts);
  void read_fatbins();

  std::vector<const void*> fatbins_;
  std::string binary_;      // As the dynamic linker names the file that holds the fatbins.
  std::string loaded_ptx_;  // Only while launches are being recorded.
  std::vector<Unit> units_;
  std::map<std::string, size_t> kernel_symbols_;
  std::map<std::string, CUfunction> kernels_;
};

namespace coalcheck::runtime {

using Module = CUmod_st;

}  // namespace coalcheck::runtime
