#include "harness/harness.h"
#include "types/names.h"

namespace coalcheck::test {
namespace {

using testing::HasSubstr;

// Judges a kernel that adds up `in[INDEX]` within `around`, where i counts threads and x and y are their
// axes.
Access load_of(const std::string& index, const std::string& shape = "8, 128", const std::string& around = "",
               Arch arch = {}) {
  Kernels kernels(fmt::format(R"(
    __global__ void k(float* out, const float* in, int n) {{
      const int i = thread_index(), x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
      float sum = 0;
      {} sum += in[{}];
      out[i] = sum;
    }})",
                              around, index));
  return row(kernels.judge(fmt::format("k<<<{}>>>(out, in, 10)", shape), {}, arch), "in");
}

std::string cause_of(const Access& access) {
  return access.cause ? std::string(name_of(*access.cause)) : "none";
}

const std::string kLoop = "for (int k = 0; k < n; ++k)";
const std::string kTiles = "dim3(4, 4), dim3(32, 8)";

TEST(Causes, FineAccessesRaiseNoAlarm) {
  for (const char* index :
       {"i", "i + 8", "i ^ 31", "i / 2", "blockIdx.x", "4095 - i", "i / 8 * 64 + i % 8"}) {
    EXPECT_EQ(load_of(index).verdict, Verdict::coalesced) << index;
  }
  EXPECT_EQ(load_of("i", "8, 128", "if (i < 1001)").verdict, Verdict::coalesced);
}

TEST(Causes, UnrolledCopiesShareOne) {
  Kernels kernels(R"(
    __global__ void k(int* out, const int* lengths) {
      const int i = thread_index(), length = lengths[i];
      for (int k = 0; k < length; ++k) out[i * 70 + k] = i;
    })");
  const Result result = kernels.judge("k<<<2, 128>>>(out, lengths)", {"lengths=random:max=70"});
  EXPECT_EQ(std::ranges::count(result.accesses, "out", &Access::buffer), 1);
  EXPECT_EQ(cause_of(row(result, "out", Op::store)), "chunk_per_thread");
}

TEST(Causes, OverlappingTilesAreNotRows) {
  const Access access = load_of("y * 512 + blockIdx.x * 12 + threadIdx.x", "dim3(4, 4), dim3(16, 16)");
  EXPECT_EQ(cause_of(access), "misaligned");
  EXPECT_THAT(access.advice, HasSubstr("a multiple of 8 elements wide"));
}

TEST(Causes, ACopyPastTheCacheIsJudgedByWhereItLands) {
  Kernels kernels(R"(
    __global__ void k(const float4* in, int pitch) {
      __shared__ __align__(32) float4 tile[256];
      const unsigned to = __cvta_generic_to_shared(&tile[threadIdx.y * pitch + threadIdx.x]);
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(to), "l"(in + threadIdx.y * 64 + threadIdx.x));
    })");
  const Access padded = row(kernels.judge("k<<<1, dim3(4, 32)>>>(in, 5)"), "in");
  EXPECT_EQ(cause_of(padded), "misaligned");
  EXPECT_THAT(padded.advice, HasSubstr("pad them by a multiple of 32 B"));
  EXPECT_EQ(row(kernels.judge("k<<<1, dim3(4, 32)>>>(in, 6)"), "in").verdict, Verdict::coalesced);
  EXPECT_EQ(row(kernels.judge("k<<<1, dim3(4, 32)>>>(in + 1, 4)"), "in").fix.shift_bytes, 16U);
}

TEST(Causes, WavefrontsThatNoBankIsToBlameFor) {
  Kernels kernels(R"(
    __global__ void k(float4* out, int n) {
      __shared__ int bins[8];
      __shared__ float4 sums[4];
      atomicAdd(&bins[threadIdx.x % 4], n);
      if (threadIdx.x % 8 == 0) sums[threadIdx.x / 8] = out[0];
      __syncthreads();
      out[bins[n]] = sums[n];
    })");
  const Result result = kernels.judge("k<<<1, 32>>>(out, 1)");
  EXPECT_THAT(row(result, "bins", Op::atomic).evidence, HasSubstr("update the same word"));
  EXPECT_THAT(row(result, "sums", Op::store).evidence, HasSubstr("served 8 lanes at a time"));
}

TEST(Causes, ConsecutiveLanes) {
  EXPECT_EQ(cause_of(load_of("i", "8, 100")), "narrow_block");
  EXPECT_EQ(cause_of(load_of("y * 256 + x", "dim3(8, 2), dim3(1, 64)")), "narrow_block");
  EXPECT_EQ(cause_of(load_of("blockIdx.x * 128 + threadIdx.x + 1", "8, 100")), "misaligned");
  EXPECT_EQ(cause_of(load_of("4096 - i")), "misaligned");
  EXPECT_EQ(cause_of(load_of("(i + 1) % 1024")), "misaligned");
  EXPECT_EQ(cause_of(load_of("max(i - 1, 0)")), "misaligned");
  EXPECT_EQ(cause_of(load_of("i + k", "8, 128", kLoop)), "misaligned");
  EXPECT_EQ(cause_of(load_of("k", "8, 32", "for (int k = threadIdx.x; k < 100 * n + 1; k += 32)")),
            "lane_order");
  EXPECT_EQ(cause_of(load_of("i / 50 * 61 + i % 50")), "row_pitch");
  EXPECT_EQ(cause_of(load_of("i", "8, 128", "if (i % 2)")), "inactive_lanes");
  EXPECT_EQ(cause_of(load_of("y * 64 + x", "dim3(2, 2), dim3(16, 16)", "if (x < 26)")), "inactive_lanes");
}

TEST(Causes, ThePitchIsFoundWhateverWalksTheRows) {
  EXPECT_EQ(load_of("y * 250 + x", kTiles).fix.pitch_bytes, 1024U);
  EXPECT_EQ(load_of("blockIdx.x * 250 + threadIdx.x").fix.pitch_bytes, 1024U);
  EXPECT_EQ(load_of("i / 32 * 250 + i % 32").fix.pitch_bytes, 1024U);
  EXPECT_EQ(load_of("k * 250 + threadIdx.x", "8, 128", kLoop).fix.pitch_bytes, 1024U);
}

TEST(Causes, LanesWithGaps) {
  EXPECT_EQ(cause_of(load_of("x * 256 + y", kTiles)), "swapped_axes");
  EXPECT_EQ(cause_of(load_of("i * n + k", "8, 128", kLoop)), "chunk_per_thread");
  EXPECT_EQ(cause_of(load_of("3 * i] + in[3 * i + 2")), "chunk_per_thread") << "It is a plain array";
  EXPECT_EQ(cause_of(load_of("3 * i")), "strided");
  EXPECT_EQ(cause_of(load_of("i / 2 * 16 + i % 2")), "strided");
  EXPECT_EQ(cause_of(load_of("i * i * 31 % 4096")), "scattered");
}

TEST(Causes, TheStricterRulesOfTheFirstGeneration) {
  EXPECT_EQ(cause_of(load_of("blockIdx.x", "8, 128", "", {11})), "broadcast");
  EXPECT_EQ(cause_of(load_of("i ^ 1", "8, 128", "", {11})), "lane_order");
  EXPECT_EQ(load_of("i + 8", "8, 128", "", {11}).fix.shift_bytes, 32U);
  EXPECT_EQ(cause_of(load_of("2 * i", "8, 128", "", {11})), "strided");
}

TEST(Reuse, NamesWhoTakesTheSpareBytes) {
  EXPECT_THAT(load_of("2 * i] + in[2 * i + 1").reuse,
              HasSubstr("The same warp's other instructions use the spare"));
  EXPECT_THAT(load_of("i + 1").reuse, HasSubstr("Neighbouring warps"));
  EXPECT_EQ(load_of("2 * i").reuse, "");
}

}  // namespace
}  // namespace coalcheck::test
