// The device code that a program registers as it starts. None is read until a kernel or a variable is used.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "inject/journal/options.h"
#include "launch/launch.h"
#include "types/traffic.h"

namespace coalcheck::runtime {

// The code of one source file, or with -rdc of all that were linked.
class Module {
 public:
  explicit Module(std::vector<const void*> fatbins) : fatbins_(std::move(fatbins)) {}

  struct Unit {
    std::shared_ptr<const launch::Code> code;
    std::shared_ptr<launch::PtxText> text;  // The same as the code's.
    Arch arch;                              // That its PTX was compiled for.
  };
  // The part that defines a kernel, or any part for another symbol. Throws CannotMeasure if there is no PTX,
  // and BadInput if it is damaged.
  const Unit& unit_for(const std::string& symbol, Arch gpu, const inject::Options& options);

  // The oldest architecture that can run its PTX. Unset if it has no PTX.
  std::optional<Arch> oldest_arch() const;

  std::string binary;  // As the dynamic linker names the file that holds it. Set once it is loaded.
  std::vector<std::pair<void**, std::string>> managed;  // The host's pointer to each __managed__ variable.
  std::atomic<bool> unloaded = false;                   // Its library may be gone, and its fatbins with it.

 private:
  void load(Arch gpu, const inject::Options& options);

  std::vector<const void*> fatbins_;
  std::vector<Unit> units_;
  std::map<std::string, size_t> kernels_;  // Their units.
};

// A kernel or a variable.
struct Symbol {
  Module* module = nullptr;
  std::string name;
};

struct Registry {
  std::recursive_mutex mutex;  // Guards all of the stand-in's state.
  std::deque<Module> modules;
  std::map<const void*, Symbol> kernels;  // Both by the host address that the program registered.
  std::map<const void*, Symbol> variables;
};

Registry& registry();

}  // namespace coalcheck::runtime
