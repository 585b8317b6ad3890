#include "types/pytorch_call.h"

#include <utility>

namespace coalcheck::pytorch {
namespace {

using Type = std::pair<std::string_view, uint64_t>;

// The numbers are part of the format of saved models, so they don't change between versions of PyTorch.
Type type_of(uint32_t number) {
  switch (number) {
    case 0: return {"uint8", 1};
    case 1: return {"int8", 1};
    case 2: return {"int16", 2};
    case 3: return {"int32", 4};
    case 4: return {"int64", 8};
    case 5: return {"float16", 2};
    case 6: return {"float32", 4};
    case 7: return {"float64", 8};
    case 8: return {"complex32", 4};
    case 9: return {"complex64", 8};
    case 10: return {"complex128", 16};
    case 11: return {"bool", 1};
    case 15: return {"bfloat16", 2};
    case 23: return {"float8_e5m2", 1};
    case 24: return {"float8_e4m3fn", 1};
    case 27: return {"uint16", 2};
    case 28: return {"uint32", 4};
    case 29: return {"uint64", 8};
    default: return {"unknown", 1};
  }
}

}  // namespace

std::string_view Operand::dtype() const { return type_of(type).first; }

uint64_t Operand::element_bytes() const { return type_of(type).second; }

}  // namespace coalcheck::pytorch
