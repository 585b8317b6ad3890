// crt/host_runtime.h declares the functions that nvcc's code calls as a program starts.
#include "runtime/api/registry.h"

#include <unordered_map>

#include "runtime/api/forward.h"
#include "runtime/fatbin/fatbin.h"
#include "runtime/kernels.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

struct Variable {
  Module* module;
  std::string name;
  CUdeviceptr address = 0;  // Once it was used.
};

// Another library's constructor may register before this one's has run.
auto& kernels() {
  static std::unordered_map<const void*, CUfunction> by_stub;
  return by_stub;
}

auto& variables() {
  static std::unordered_map<const void*, Variable> by_host_address;
  return by_host_address;
}

Module& module_of(void** handle) { return *reinterpret_cast<Module*>(handle); }

}  // namespace

namespace coalcheck::runtime {

bool is_registered(const void* function) { return kernels().contains(function); }

CUfunction function_of(const void* function) {
  if (const auto registered = kernels().find(function); registered != kernels().end()) {
    return registered->second;
  }
  auto* const handle = static_cast<CUfunction>(const_cast<void*>(function));
  require(handle != nullptr, cudaErrorInvalidDeviceFunction);
  return &checked(handle);
}

CUdeviceptr symbol_address(const void* symbol) {
  const auto found = variables().find(symbol);
  require(found != variables().end(), cudaErrorInvalidSymbol);
  Variable& variable = found->second;
  if (variable.address == 0) variable.address = variable.module->variable(variable.name);
  if (variable.address == 0) throw CannotMeasure("its PTX lacks the variable '{}'", variable.name);
  return variable.address;
}

}  // namespace coalcheck::runtime

extern "C" {

void** __cudaRegisterFatBinary(const FatbinWrapper* wrapper) {
  // Linking leaves only machine code. The PTX is in the fatbins that went into it.
  std::vector<const void*> fatbins = {wrapper->fatbin};
  if (wrapper->version == FatbinWrapper::kLinkedVersion && wrapper->linked_fatbins != nullptr) {
    fatbins.clear();
    for (const void* const* each = wrapper->linked_fatbins; *each != nullptr; ++each) {
      fatbins.push_back(*each);
    }
  }
  const Lock lock;
  announce_process();
  return reinterpret_cast<void**>(Module::create(std::move(fatbins)));
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// A program that exits may still be in a launch on another thread, which this must not wait for.
void __cudaUnregisterFatBinary(void** handle) { module_of(handle).unregistered = true; }

void __cudaRegisterFunction(void** handle, const void* stub, char* /*unused*/, const char* name) {
  const Lock lock;
  (kernels()[stub] = module_of(handle).kernel(name))->host_stub = stub;
}

void __cudaRegisterVar(void** handle, const void* on_host, char* /*unused*/, const char* name) {
  const Lock lock;
  variables()[on_host] = {&module_of(handle), name};
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* name) {
  module_of(handle).managed.emplace_back(pointer, name);
}

// Comes before host code first uses a __managed__ variable.
bool __cudaInitModule(void** handle) {
  const auto share = [&] {
    for (const auto& [pointer, name] : module_of(handle).managed) {
      *pointer = reinterpret_cast<void*>(module_of(handle).variable(name));
      variables()[*pointer] = {&module_of(handle), name};
    }
  };
  return with_context(share) == cudaSuccess;
}

}  // extern "C"
