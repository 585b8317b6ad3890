// What PyTorch was doing when it launched a kernel. It lets advice use the terms of the script's author, and
// never changes a count.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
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
  uint64_t elements() const;

  auto operator<=>(const Operand&) const = default;
};

struct Operator {
  std::string name;               // "aten::linear". Empty if there is none.
  std::vector<Operand> operands;  // Its first few tensors. Those in lists are left out.
  int64_t dim = kNoDim;           // Its second argument, if that may be a dimension.

  auto operator<=>(const Operator&) const = default;
};

// One line's call of one operator, on operands of one layout.
struct Call {
  std::vector<SourceLine> frames;  // Innermost first, without PyTorch's own.
  std::string module_path;         // "model.layers.0.mlp". Empty outside a module, and in the outermost.
  std::string module_class;        // "Linear". Empty outside a module.
  Operator written;                // The one that the line itself calls.

  auto operator<=>(const Call&) const = default;
};

// Where a launch comes from.
struct Caller {
  Call call;             // In the backward pass, the forward call that it derives from, if that is known.
  std::string backward;  // "MmBackward0". Empty in the forward pass.
  Operator launching;    // The innermost operator, such as aten::mm within aten::linear.

  auto operator<=>(const Caller&) const = default;
};

}  // namespace coalcheck::pytorch
