// What PyTorch was doing when it launched a kernel. It lets advice use the terms of the script's author, and
// never changes a count.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/source_line.h"

namespace coalcheck::pytorch {

inline constexpr size_t kMaxRank = 8;
inline constexpr int64_t kNoDim = std::numeric_limits<int64_t>::min();

// A tensor that an operator was given. Journals hold it as it is, so it has no pointers.
struct Operand {
  uint32_t type = 0;  // As c10::ScalarType numbers it.
  uint32_t rank = 0;
  // These three count elements.
  uint64_t offset = 0;  // Of the first, in its storage.
  std::array<uint64_t, kMaxRank> sizes{};
  std::array<uint64_t, kMaxRank> steps{};

  std::span<const uint64_t> shape() const { return std::span(sizes).first(rank); }
  std::span<const uint64_t> strides() const { return std::span(steps).first(rank); }
  std::string_view dtype() const;  // "bfloat16", or "unknown".
  uint64_t element_bytes() const;  // 1 for an unknown type.

  auto operator<=>(const Operand&) const = default;
};

struct Operator {
  std::string name;               // "aten::linear". Empty if there is none.
  std::vector<Operand> operands;  // Its first few tensors, without `out`. Those in lists are left out.
  int64_t dim = kNoDim;           // Its second argument, if that may be a dimension.

  auto operator<=>(const Operator&) const = default;
};

// One line's call of one operator, on operands of one layout.
struct Call {
  std::vector<SourceLine> frames;  // Innermost first, without PyTorch's own.
  std::string module_path;         // "model.layers.0.mlp". Empty outside a module, and in the outermost.
  std::string module_class;        // "Linear". Empty outside a module.
  Operator written;                // The one that the line itself calls.

  bool is_tuning = false;  // A compiler is trying kernels out.

  auto operator<=>(const Call&) const = default;
};

// Libraries move this much at a time, where addresses and rows are multiples of it.
inline constexpr uint64_t kVectorBytes = 16;
inline constexpr uint64_t kVectorElements = 8;  // Of 16 bits.

// One run of an operator that Python called, in enough detail to run it again on other data.
struct Invocation {
  // Each value in `words` starts with one of these. trials/pytorch/tape.py reads them.
  enum Kind : int64_t {
    none,    // Also anything that can't be described.
    tensor,  // Its identity, type, whether it is on the GPU and needs a gradient, offset, rank, sizes and
             // strides.
    integer,
    real,  // The bits of a double.
    boolean,
    text,    // The length, and a word for each byte.
    device,  // Whether it is the GPU.
    list,    // The length, and the values.
  };

  std::string name;
  std::string overload;
  std::vector<int64_t> words;  // The list of its arguments, and the list of its results.
  int32_t autocast_type = -1;  // Negative outside autocast.
  bool records_gradients = false;
};

// How to start another Python like a process's own.
struct Interpreter {
  std::string executable;
  std::string torch_file;                      // Its torch/__init__.py.
  std::optional<std::string> visible_devices;  // CUDA_VISIBLE_DEVICES.
  int32_t device = 0;
};

// Where a launch comes from.
struct Caller {
  Call call;             // In the backward pass, the forward call that it derives from, if that is known.
  std::string backward;  // "MmBackward0". Empty in the forward pass.
  Operator launching;    // The innermost operator, such as aten::mm within aten::linear.

  auto operator<=>(const Caller&) const = default;
};

}  // namespace coalcheck::pytorch
