// What is known of a kernel that was written in Python, and of the arguments of one launch. It lets advice
// use the author's own terms, and never changes a count.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/language.h"
#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck::python {

// An array or tensor. Several may be views of one buffer.
struct Array {
  std::string name;  // The kernel's parameter.
  std::string buffer;
  std::string type;  // Of an element: "float32", "vec3f".
  int64_t element_bytes = 1;
  bool has_fields = false;   // An element is a record or a vector.
  int64_t offset_bytes = 0;  // Of its first element, in the buffer.
  std::vector<int64_t> shape;
  std::vector<int64_t> strides_bytes;

  bool operator==(const Array&) const = default;
};

struct Integer {
  std::string name;
  int64_t value = 0;

  bool operator==(const Integer&) const = default;
};

// A tl.load, tl.store or atomic, as Triton's compiler laid it out.
struct BlockAccess {
  SourceLine source;
  Op op = Op::load;
  std::vector<int64_t> shape;  // Of the block. Empty for a scalar.
  size_t axis = 0;             // The one that a thread's elements, and then the lanes, run along.
  int64_t per_thread = 1;      // Neighbouring elements along that axis.
  int64_t lanes_along = 1;
  bool masked_along = false;  // It has a mask that may change along that axis.
  // The parameters, by position, that Triton doesn't know to be multiples of 16 and that reach the mask along
  // the axis, or the pointers.
  std::vector<size_t> odd_in_mask;
  std::vector<size_t> odd_in_pointers;

  int64_t extent() const { return shape.empty() ? 1 : shape[axis]; }
  int64_t elements() const {
    int64_t product = 1;
    for (const int64_t extent : shape) product *= extent;
    return product;
  }
};

struct Kernel {
  Language language = Language::triton;
  std::vector<Array> arrays;
  std::vector<std::optional<Integer>> integers;  // By position among the PTX's parameters.
  std::vector<BlockAccess> blocks;               // Only for Triton.

  // The first that is a view of the buffer. Null if there is none.
  const Array* array_in(const std::string& buffer) const {
    for (const Array& array : arrays) {
      if (array.buffer == buffer) return &array;
    }
    return nullptr;
  }
};

}  // namespace coalcheck::python
