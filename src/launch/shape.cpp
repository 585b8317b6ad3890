#include "launch/shape.h"

#include "support/error.h"
#include "types/names.h"

namespace coalcheck::launch {

void check_shape(Dim3 grid, Dim3 block) {
  const auto check = [](const char* what, Dim3 size, Dim3 limit) {
    if (size.x == 0 || size.y == 0 || size.z == 0) {
      throw BadInput("the {} {} is empty", what, to_string(size));
    }
    if (size.x > limit.x || size.y > limit.y || size.z > limit.z) {
      throw BadInput("the {} {} is larger than CUDA's limit of {}", what, to_string(size), to_string(limit));
    }
  };
  check("block", block, {1024, 1024, 64});
  check("grid", grid, {INT32_MAX, 65535, 65535});
  if (block.volume() > 1024) {
    throw BadInput("the block {} has {} threads, more than CUDA's limit of 1024", to_string(block),
                   block.volume());
  }
}

}  // namespace coalcheck::launch
