// What coalcheck reads from a cubin's instructions, which it knows from sm_70 to sm_120. All of these throw
// CannotMeasure for a damaged cubin.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "types/omission_kind.h"

namespace coalcheck::gpu {

struct InstructionAt {
  std::string function;  // Mangled.
  uint64_t offset = 0;

  auto operator<=>(const InstructionAt&) const = default;
};

// Points into the image that it is made from.
class MachineCode {
 public:
  explicit MachineCode(std::string_view image);

  // Each cp.async.cg, which the Sanitizer API can't tell from a cp.async.ca.
  std::set<InstructionAt> bypassing_copies() const;

  // For each function that has any: the instructions in it and in its callees that launch a kernel, or that
  // move data unseen by the Sanitizer API's patches.
  using Untraced = std::map<InstructionAt, OmissionKind>;
  std::map<std::string, Untraced, std::less<>> untraced() const;

  std::string_view code_of(std::string_view function) const { return functions_.at(function).code; }

  // The function, and then the separately compiled ones that it calls by name, directly or not.
  std::vector<std::string_view> with_callees(std::string_view function) const;

  // `loaded` is a function's code as it lies on the GPU, where the Sanitizer API has replaced each access to
  // memory with a jump. Puts those accesses back. False, and no change, if it isn't that function's code.
  bool restore_accesses(std::string_view function, std::string& loaded) const;

 private:
  struct Function {
    std::string_view code;
    std::map<uint64_t, std::string_view> relocations;  // By offset: the symbol that the loader fills in.
  };

  std::map<std::string_view, Function> functions_;
};

}  // namespace coalcheck::gpu
