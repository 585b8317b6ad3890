// What the code that nvcc generates calls as a program starts. crt/host_runtime.h declares these functions.
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

// As fatbinary_section.h has it.
struct Wrapper {
  static constexpr int kLinkedVersion = 2;
  int magic;
  int version;
  const void* fatbin;
  const void* const* linked_fatbins;  // Until a null one.
};

void add(std::map<const void*, Symbol> Registry::*symbols, void** handle, const void* on_host,
         const char* name) {
  const std::lock_guard lock(registry().mutex);
  (registry().*symbols)[on_host] = {reinterpret_cast<Module*>(handle), name};
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(const Wrapper* wrapper) {
  // Linking leaves only machine code. The PTX is in the fatbins that went into it.
  std::vector<const void*> fatbins = {wrapper->fatbin};
  if (wrapper->version == Wrapper::kLinkedVersion && wrapper->linked_fatbins != nullptr) {
    fatbins.clear();
    for (const void* const* each = wrapper->linked_fatbins; *each != nullptr; ++each) {
      fatbins.push_back(*each);
    }
  }
  const std::lock_guard lock(registry().mutex);
  announce_process();
  return reinterpret_cast<void**>(&registry().modules.emplace_back(std::move(fatbins)));
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// A program that exits may still be in a launch on another thread, which this must not wait for.
void __cudaUnregisterFatBinary(void** handle) { reinterpret_cast<Module*>(handle)->unloaded = true; }

void __cudaRegisterFunction(void** handle, const void* on_host, char* /*unused*/, const char* name) {
  add(&Registry::kernels, handle, on_host, name);
}

void __cudaRegisterVar(void** handle, const void* on_host, char* /*unused*/, const char* name) {
  add(&Registry::variables, handle, on_host, name);
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*unused*/, const char* name) {
  reinterpret_cast<Module*>(handle)->managed.emplace_back(pointer, name);
}

// Comes before host code first uses a __managed__ variable.
bool __cudaInitModule(void** handle) {
  return call([&](Runtime& runtime) {
           auto* module = reinterpret_cast<Module*>(handle);
           coalcheck::simulate::Device& device = runtime.session.device;
           for (const auto& [pointer, name] : module->managed) {
             const Symbol symbol{module, name};
             *pointer = device.share(device.variable_address(*runtime.unit_of(symbol).code, name));
             registry().variables[*pointer] = symbol;
           }
         }) == cudaSuccess;
}

}  // extern "C"
