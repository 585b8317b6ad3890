// How a function of the stand-in gets at its state, and how it fails.
//
// One lock guards all state. A function may call another, and a thread gives the lock up only while it waits.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <mutex>

namespace coalcheck::runtime {

// Thrown to make the function that is being called return this code. The runtime's codes have the numbers of
// the driver's, and some more.
struct Failure {
  int code;
};

inline void require(bool holds, int code = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Failure{code};
}

// What a pointer among the program's arguments points to.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// For a result that the program needn't ask for.
template <class T, class Value>
void set_if_wanted(T* result, const Value& value) {
  if (result != nullptr) *result = static_cast<T>(value);
}

// CUDA's structs come in versions, and in the runtime's and the driver's names, that start with the same
// fields.
template <class To, class From>
To leading(const From& from) {
  To to{};
  std::memcpy(static_cast<void*>(&to), &from, std::min(sizeof(To), sizeof(From)));
  return to;
}

// Passes on the failure of another function.
inline void check(CUresult result) { require(result == CUDA_SUCCESS, result); }

std::timed_mutex& state_mutex();

// Takes the lock, unless this thread has it.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();
};

// Gives it up for as long as it lives.
class Unlock {
 public:
  Unlock();
  Unlock(const Unlock&) = delete;
  Unlock& operator=(const Unlock&) = delete;
  ~Unlock();

 private:
  unsigned depth_;
};

// These three wrap the body of a function. They turn a Failure into the result, and end the program at any
// other exception. The second needs cuInit to have been called. The third also fails once a kernel of the
// thread's context has faulted, and within a host function.
CUresult call_at_any_time(const std::function<void()>& body);
CUresult query(const std::function<void()>& body);
CUresult call(const std::function<void()>& body);

// As `query`, for a function that names a GPU.
CUresult on_device(CUdevice device, const std::function<void()>& body);
// For a function that has nothing to do here, such as a hint about caches.
CUresult succeed();

void initialize();

// Runs `work` on a thread of its own while this one keeps the lock, as the program's may have a small stack.
void aside(const std::function<void()>& work);

// Ends the program, which uses something that the stand-in lacks.
[[noreturn]] void refuse_call(const char* function);

}  // namespace coalcheck::runtime
