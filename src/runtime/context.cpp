#include "runtime/context.h"

#include "runtime/arrays.h"
#include "runtime/capture.h"
#include "runtime/kernels.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

thread_local unsigned per_thread_defaults = 0;

template <class T>
std::vector<T*> all_of(const Context* context) {
  std::vector<T*> objects = T::all();
  std::erase_if(objects,
                [&](const T* each) { return each->context != context || !each->belongs_to_program(); });
  return objects;
}

}  // namespace

bool CUstream_st::is_legacy() const { return this == &context->legacy_stream; }

Marks CUctx_st::pending(bool only_blocking) {
  std::erase_if(busy, [](const auto& stream) { return has_passed(stream.second.last); });
  Marks marks;
  for (const auto& [stream, state] : busy) {
    if (state.blocks || !only_blocking) marks.push_back(state.last);
  }
  return marks;
}

void CUctx_st::clear() {
  the_runtime().queue.wait(pending());
  the_runtime().console.flush();
  abandon_captures(*this);
  for (Stream* stream : all_of<Stream>(this)) stream->destroy();
  for (Event* event : all_of<Event>(this)) event->destroy();
  for (Array* array : all_of<Array>(this)) array->destroy();
  for (Module* module : all_of<Module>(this)) module->unload();
  free_all_of(*this);
  is_active = false;
  fault = CUDA_SUCCESS;
  settings = {};
  if (std::ranges::any_of(all(), &Context::is_active)) return;

  the_device().reset();
  the_device().heap_limit_bytes() = settings.limits[CU_LIMIT_MALLOC_HEAP_SIZE];
}

namespace coalcheck::runtime {

Context& primary_context() {
  static Context* const primary = Context::create();
  return *primary;
}

std::vector<Context*>& context_stack() {
  // Without a destructor, as programs call CUDA from their own.
  thread_local auto* const stack = new std::vector<Context*>;
  return *stack;
}

Context& current_context() {
  require(!context_stack().empty(), CUDA_ERROR_INVALID_CONTEXT);
  require(context_stack().back()->is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context_stack().back();
}

Context& context_of(CUcontext handle) {
  if (handle == nullptr) return current_context();
  require(checked(handle, CUDA_ERROR_INVALID_CONTEXT).is_active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *handle;
}

Stream& stream_of(CUstream handle) {
  if (handle == nullptr) handle = per_thread_defaults != 0 ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return current_context().legacy_stream;
  if (handle != CU_STREAM_PER_THREAD) return checked(handle);
  Context& context = current_context();
  return context.thread_streams.try_emplace(std::this_thread::get_id(), &context).first->second;
}

void synchronize(const Context& context, const Marks& marks) {
  the_runtime().queue.wait(marks);
  the_runtime().console.flush();
  check(context.fault);
}

PerThreadDefault::PerThreadDefault() { ++per_thread_defaults; }
PerThreadDefault::~PerThreadDefault() { --per_thread_defaults; }

}  // namespace coalcheck::runtime
