// Where a fix names an offset, a pitch, a block width or a padding, applying it cures the access.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "harness/harness.h"

namespace coalcheck::test {
namespace {

Kernels kernels(R"(
template <class T> __global__ void image(T* out, const T* in, int pitch, int offset) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[thread_index()] = in[y * pitch + x + offset];
}
template <class T> __global__ void column(T* out, int pitch) {
  extern __shared__ char tile[];
  out[thread_index()] = reinterpret_cast<T*>(tile)[threadIdx.x * pitch + threadIdx.y];
}
)");

struct Element {
  const char* type;
  uint32_t size_bytes;
};

Element any_element() {
  constexpr std::array<Element, 5> kElements = {
      {{"char", 1}, {"short", 2}, {"float", 4}, {"double", 8}, {"float4", 16}}};
  return kElements.at(*rc::gen::resize(100, rc::gen::inRange<size_t>(0, kElements.size())));
}

uint32_t any(uint32_t least, uint32_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

struct Image {
  Element element = any_element();
  uint32_t block_x = 64, block_y = 4, rows_of_blocks = 3, pitch = 1024, offset = 0;
  Arch arch{};

  Access load() const {
    const std::string line = fmt::format("image<{}><<<dim3(3, {}), dim3({}, {})>>>(out, in, {}, {})",
                                         element.type, rows_of_blocks, block_x, block_y, pitch, offset);
    RC_LOG() << line << " on sm_" << arch.sm << '\n';
    return row(kernels.judge(line, {}, arch), "in");
  }

  void expect_cured(Cause cause) {
    const Access before = load();
    RC_PRE(before.verdict == Verdict::uncoalesced);
    RC_ASSERT(before.cause == cause);
    block_x = before.fix.block_x.value_or(block_x);
    pitch = before.fix.pitch_bytes.value_or(pitch * element.size_bytes) / element.size_bytes;
    offset += before.fix.shift_bytes.value_or(0) / element.size_bytes;
    RC_ASSERT(load().verdict == Verdict::coalesced);
  }
};

RC_GTEST_PROP(Fixes, AShift, ()) {
  Image{.offset = any(1, 200), .arch = {*rc::gen::element(13U, 20U, 35U, 90U)}}.expect_cured(
      Cause::misaligned);
}

RC_GTEST_PROP(Fixes, APitchAndAnyShiftWithIt, ()) {
  Image image{.block_x = 32 * any(1, 4), .block_y = any(1, 8), .pitch = any(400, 2000), .offset = any(0, 9)};
  RC_PRE(image.pitch * image.element.size_bytes % kSectorBytes != 0);
  image.expect_cured(Cause::row_pitch);
}

RC_GTEST_PROP(Fixes, ABlockWidthAndAnyPitchAndShiftWithIt, ()) {
  Image image{.block_x = any(2, 100), .block_y = any(2, 8), .pitch = any(400, 2000), .offset = any(0, 9)};
  RC_PRE(image.block_x * image.element.size_bytes % kSectorBytes != 0);
  image.expect_cured(Cause::narrow_block);
}

RC_GTEST_PROP(Fixes, TheWidthOfAFlatBlock, ()) {
  Image image{.block_x = any(33, 1023), .block_y = 1, .rows_of_blocks = 1};
  image.expect_cured(Cause::narrow_block);
}

RC_GTEST_PROP(Fixes, APaddingForBanks, ()) {
  const Element element = any_element();
  const auto load = [&](uint32_t pitch) {
    return row(
        kernels.judge(fmt::format("column<{}><<<1, dim3(32, 4), 65536>>>(out, {})", element.type, pitch)),
        "tile");
  };
  const uint32_t pitch = 32 * any(1, 3);
  const Access before = load(pitch);
  RC_PRE(before.verdict == Verdict::bank_conflict);
  RC_ASSERT(load(pitch + before.fix.padding_bytes.value_or(0) / element.size_bytes).verdict ==
            Verdict::conflict_free);
}

}  // namespace
}  // namespace coalcheck::test
