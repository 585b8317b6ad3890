#include "inject/pytorch/python.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "support/hash.h"

namespace coalcheck::pytorch {
namespace {

constexpr size_t kMaxFrames = 24;
constexpr int kMaxContainerDepth = 3;  // A module often calls one that lies in a list of lists.

// What runs within these modules is no part of the program.
constexpr std::array kCompilers = {"jax._src.compiler", "torch._dynamo.convert_frame",
                                   "torch._inductor.runtime.benchmarking"};

struct Object;

template <class Function>
Function* from_python(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// Python has had all of these since 3.9, and `code_of` is the latest.
struct Api {
  int (*is_running)() = from_python<int()>("Py_IsInitialized");
  void* (*this_thread)() = from_python<void*()>("PyGILState_GetThisThreadState");
  int (*lock)() = from_python<int()>("PyGILState_Ensure");
  void (*unlock)(int) = from_python<void(int)>("PyGILState_Release");
  void (*hold)(Object*) = from_python<void(Object*)>("Py_IncRef");
  void (*drop)(Object*) = from_python<void(Object*)>("Py_DecRef");
  Object* (*error)() = from_python<Object*()>("PyErr_Occurred");
  void (*clear_error)() = from_python<void()>("PyErr_Clear");
  Object* (*of_sys)(const char*) = from_python<Object*(const char*)>("PySys_GetObject");
  Object* (*frame)() = from_python<Object*()>("PyEval_GetFrame");
  Object* (*caller_of)(Object*) = from_python<Object*(Object*)>("PyFrame_GetBack");
  Object* (*code_of)(Object*) = from_python<Object*(Object*)>("PyFrame_GetCode");
  int (*line_of)(Object*) = from_python<int(Object*)>("PyFrame_GetLineNumber");
  Object* (*type_of)(Object*) = from_python<Object*(Object*)>("PyObject_Type");
  Object* (*attribute)(Object*,
                       const char*) = from_python<Object*(Object*, const char*)>("PyObject_GetAttrString");
  Object* (*item)(Object*,
                  const char*) = from_python<Object*(Object*, const char*)>("PyMapping_GetItemString");
  int (*next_item)(Object*, ptrdiff_t*, Object**,
                   Object**) = from_python<int(Object*, ptrdiff_t*, Object**, Object**)>("PyDict_Next");
  Object* (*encode)(Object*) = from_python<Object*(Object*)>("PyUnicode_EncodeFSDefault");
  char* (*bytes_of)(Object*) = from_python<char*(Object*)>("PyBytes_AsString");
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

struct Drop {
  void operator()(Object* object) const { api().drop(object); }
};
using Owned = std::unique_ptr<Object, Drop>;

// What is missing is null, and so is whatever is asked of it.
Owned checked(Object* object) {
  if (object == nullptr) api().clear_error();
  return Owned(object);
}

Owned attribute(Object* object, const char* name) {
  return object != nullptr ? checked(api().attribute(object, name)) : nullptr;
}

Owned item(const Owned& mapping, const char* key) {
  return mapping ? checked(api().item(mapping.get(), key)) : nullptr;
}

std::string text(Object* object) {
  const Owned bytes = object != nullptr ? checked(api().encode(object)) : nullptr;
  return bytes ? api().bytes_of(bytes.get()) : "";
}

std::string text(const Owned& object) { return text(object.get()); }

template <class Visit>
void for_each_frame(Visit visit) {
  Owned frame(api().frame());
  api().hold(frame.get());
  for (; frame; frame.reset(api().caller_of(frame.get()))) {
    visit(frame.get(), Owned(api().code_of(frame.get())).get());
  }
}

// The code that torch.compile generates is in modules of PyTorch too, or has neither a module nor a file.
// A file that is named after its module's whole dotted name was generated as well, as PyTorch Geometric's
// are.
bool is_frameworks(std::string_view module, std::string_view file) {
  const std::string_view package = module.substr(0, module.find('.'));
  const bool generated = package != module && file.substr(file.rfind('/') + 1).starts_with(module);
  constexpr std::array kPackages = {"torch", "triton", "cupy", "cupyx", "jax", "jaxlib"};
  return std::ranges::count(kPackages, package) != 0 || generated || file.starts_with("<frozen") ||
         (module.empty() && file.starts_with('<'));
}

std::optional<std::string> path_between(Object* outer, Object* inner, int depth) {
  const Owned children = attribute(outer, "_modules");
  Object* name = nullptr;
  Object* child = nullptr;
  for (ptrdiff_t at = 0; children && api().next_item(children.get(), &at, &name, &child) != 0;) {
    if (child == inner) return text(name);
    if (depth == 0) continue;
    if (const auto rest = path_between(child, inner, depth - 1)) return text(name) + '.' + *rest;
  }
  return std::nullopt;
}

std::string class_of(const Owned& module) {
  return text(attribute(Owned(api().type_of(module.get())).get(), "__name__"));
}

// `modules` are innermost first. The path starts at the outermost of those that hold the innermost.
std::string path_of(const std::vector<Owned>& modules) {
  std::string path;
  for (size_t index = 0; index + 1 < modules.size(); ++index) {
    const auto step = path_between(modules[index + 1].get(), modules[index].get(), kMaxContainerDepth);
    if (!step) break;
    path.insert(0, path.empty() ? *step : *step + '.');
  }
  return path;
}

}  // namespace

PythonFrames::PythonFrames()
    : locked_(has_python() && api().this_thread() != nullptr), before_(locked_ ? api().lock() : 0) {}

PythonFrames::~PythonFrames() {
  if (locked_) api().unlock(before_);
}

bool has_python() { return api().code_of != nullptr && api().is_running() != 0; }

Interpreter PythonFrames::interpreter() const {
  if (!locked_ || api().error() != nullptr) return {};
  const Owned torch = checked(api().item(api().of_sys("modules"), "torch"));
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return {text(api().of_sys("executable")), text(attribute(torch.get(), "__file__")),
          visible != nullptr ? std::optional<std::string>(visible) : std::nullopt};
}

uint64_t PythonFrames::hash() const {
  Hash hash;
  if (locked_) for_each_frame([&](Object* frame, Object* code) { hash.add(code).add(api().line_of(frame)); });
  return hash.value;
}

Call PythonFrames::describe() const {
  Call call;
  if (!locked_ || api().error() != nullptr) return call;  // The program's own exception must stay as it is.
  std::vector<Owned> modules;
  for_each_frame([&](Object* frame, Object* code) {
    const std::string module = text(item(attribute(frame, "f_globals"), "__name__"));
    if (module == "torch.nn.modules.module" && text(attribute(code, "co_name")) == "_call_impl") {
      if (Owned self = item(attribute(frame, "f_locals"), "self")) modules.push_back(std::move(self));
    }
    call.is_tuning |= std::ranges::count(kCompilers, module) != 0;
    std::string file = text(attribute(code, "co_filename"));
    if (is_frameworks(module, file) || api().line_of(frame) <= 0 || call.frames.size() == kMaxFrames) return;
    call.frames.push_back({std::move(file), static_cast<uint32_t>(api().line_of(frame))});
  });
  if (!modules.empty()) call.module_class = class_of(modules.front());
  call.module_path = path_of(modules);
  return call;
}

}  // namespace coalcheck::pytorch
