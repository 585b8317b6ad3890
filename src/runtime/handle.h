// The objects that a program's handles point to. The lock must be held.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "runtime/call.h"

namespace coalcheck::runtime {

// Numbers streams, captures, allocations and the like, from 1.
inline uint64_t next_id() {
  static uint64_t last = 0;
  return ++last;
}

// The base of such an object. Its handle is valid until `destroy`, though pending work may keep it longer.
template <class T>
struct Handle : std::enable_shared_from_this<T> {
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): aggregates derive from it.
  Handle() { handles().insert(this); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { handles().erase(this); }

  // An object that lives until the program destroys it.
  template <class... Arguments>
  static T* create(Arguments&&... arguments) {
    const auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    made->programs_own_ = made;
    return made.get();
  }

  void destroy() {
    handles().erase(this);
    programs_own_.reset();
  }
  bool belongs_to_program() const { return programs_own_ != nullptr; }

  static bool is_valid(const T* handle) { return handles().contains(handle); }
  static std::vector<T*> all() {
    std::vector<T*> objects;
    objects.reserve(handles().size());
    for (const Handle* each : handles()) objects.push_back(static_cast<T*>(const_cast<Handle*>(each)));
    return objects;
  }

  const uint64_t id = next_id();

 private:
  static std::unordered_set<const Handle*>& handles() {
    static std::unordered_set<const Handle*> known;
    return known;
  }

  std::shared_ptr<T> programs_own_;
};

template <class T>
T& checked(T* handle, CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  require(T::is_valid(handle), otherwise);
  return *handle;
}

// For the functions that take a bad handle for a bad value, as those of graphs and pools do.
template <class T>
T& valid(T* handle) {
  return checked(handle, CUDA_ERROR_INVALID_VALUE);
}

}  // namespace coalcheck::runtime
