// Reports to render, built from addresses by the real rules.
#pragma once

#include <string>

#include "types/result.h"

namespace coalcheck::samples {

struct Shape {
  uint32_t width_bytes = 4;
  uint64_t step_bytes = 4;  // From lane to lane.
  uint64_t offset_bytes = 0;
  uint64_t requests = 512;
  Space space = Space::global;
  Arch arch;
};

// A judged access in k.cu.
Access access(Op op, const std::string& buffer, uint32_t line, const Shape& shape);
inline Access load(uint32_t line, uint64_t step_bytes) {
  return access(Op::load, "in", line, {.step_bytes = step_bytes});
}
Access gather(uint32_t line);  // Depends on the data of `index`.

Result result(const std::string& name, std::vector<Access> accesses);
Report report(Report::Kind kind, std::vector<Result> results);
inline Report kernel(std::vector<Access> accesses) {
  return report(Report::Kind::kernel, {result("k", std::move(accesses))});
}

Result copy(int64_t stride, Arch arch = {});  // Of chars.
Report program();                             // Three kernels, of which two have findings.
Report everything();                          // Every field has another value than its default.

}  // namespace coalcheck::samples
