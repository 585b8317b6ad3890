// The results of each video instruction are compared with a GPU's in instructions_test.cpp.
#include "harness/harness.h"

namespace coalcheck::test {
namespace {

TEST(Video, DifferencesOfBytes) {
  Kernels kernels(R"(
    __global__ void k(unsigned a, unsigned b) {
      if (__vabsdiffu4(a, b) != 0xfe0200ff || __vsadu4(a, b) != 511) __trap();
    })");
  EXPECT_EQ(failure_of([&] { kernels.run("k<<<1, 1>>>(0xff037000, 0x010570ff)"); }), "no error");
  EXPECT_FAILURE(2, "traps", kernels.run("k<<<1, 1>>>(0, 0)"));
}

TEST(Video, SelectorsAreRefused) {
  Kernels kernels(R"(
    __global__ void k(unsigned* out) {
      asm("vadd4.u32.u32.u32 %0, %1.b0123, %1, %1;" : "=r"(*out) : "r"(threadIdx.x));
    })");
  EXPECT_FAILURE(3, "vadd4.* unsupported", kernels.run("k<<<1, 1>>>(out)"));
}

}  // namespace
}  // namespace coalcheck::test
