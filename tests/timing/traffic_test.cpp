// Each stage of the cache model, on kernels whose traffic can be worked out by hand.
#include "harness/harness.h"
#include "timing/demand.h"
#include "timing/dram.h"
#include "timing/recorder.h"

namespace coalcheck::timing {
namespace {

constexpr double kMi = 1 << 20;

test::Kernels kernels(R"(
#define I (blockIdx.x * (size_t)blockDim.x + threadIdx.x)
__global__ void spaced(float* out, const float* in, int from, int to) { out[I * to] = in[I * from]; }
__global__ void records(float* out, const float* in) {
  float sum = 0;
  for (int j = 0; j < 8; ++j) sum += in[8 * I + j];
  out[I] = sum;
}
__global__ void planes(float* out, const float* in, size_t apart) { out[I] = in[I] + in[I + apart]; }
__global__ void transpose(float* out, const float* in, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}
__global__ void tiles(float* out, int n) {
  out[(blockIdx.x / (n / 32) * 8 + threadIdx.x / 32) * n + blockIdx.x % (n / 32) * 32 + threadIdx.x % 32] = 1;
}
__global__ void masked(float* out, int n) {
  if (I < n) out[blockIdx.y * (size_t)n + I] = 1;
}
__global__ void gather(float* out, const float* table, const int* index) { out[I] = table[index[I]]; }
__global__ void reversed(float* out, const float* in) { out[I] = in[__brev(I) >> 6]; }
__global__ void bands(float* out, const float* table, const int* index) {
  if (table[index[I / 32] * 128 + blockIdx.y * 32 + I % 32] != 0) *out = 1;
}
__global__ void passes(float* out, const float* in, int width) {
  float sum = 0;
  for (int j = threadIdx.x; j < width; j += blockDim.x) sum += in[blockIdx.x * (size_t)width + j];
  for (int j = threadIdx.x; j < width; j += blockDim.x) out[blockIdx.x * (size_t)width + j] = in[blockIdx.x * (size_t)width + j] * sum;
}
)");

struct Seen {
  Demand demand;
  DramTraffic dram;
  double used_bytes;
};

Seen see(const std::string& line, const std::vector<std::string>& data = {}) {
  const GpuModel gpu = load_gpu("h100");
  const launch::Launch launch = kernels.launch(line, data);
  Recording recording = record({*simulate::lower(*launch.code, launch.symbol), launch}, gpu);
  apply_counts(recording, test::execute(launch, {}).result);
  work_out_dram(recording, gpu);
  Seen seen{demand_of(recording, gpu), {}, recording.used_bytes()};
  for (const DramTraffic& traffic : seen.demand.dram) seen.dram.add(traffic);
  return seen;
}

testing::Matcher<double> about(double value) { return testing::DoubleNear(value, value * 0.05); }

TEST(Traffic, L1ServesTheSpareBytesOfALoad) {
  const Seen seen = see("records<<<16384, 256>>>(out, in)");
  EXPECT_THAT(seen.demand.l2_read_sectors, about(4 * kMi));
  EXPECT_THAT(seen.dram.read_bytes, about(128 * kMi));
}

TEST(Traffic, DramReadsSectorsInPairs) {
  const Seen seen = see("spaced<<<16384, 256>>>(out, in, 32, 1)");
  EXPECT_THAT(seen.demand.l2_read_sectors, about(4 * kMi));
  EXPECT_THAT(seen.dram.read_bytes, about(256 * kMi));
  EXPECT_THAT(seen.used_bytes, about(32 * kMi));
}

TEST(Traffic, AMaskedBlockAtTheEndOfEachRowIsAllowedForOnce) {
  EXPECT_THAT(see("masked<<<dim3(3, 16384), 1024>>>(out, 2304)").used_bytes, about(144 * kMi));
}

TEST(Traffic, ASectorWrittenInPartIsReadToo) {
  const Seen seen = see("spaced<<<65536, 256>>>(out, in, 0, 2)");
  EXPECT_THAT(seen.dram.written_bytes, about(128 * kMi));
  EXPECT_THAT(seen.dram.read_bytes, about(128 * kMi));
}

TEST(Traffic, StoresGoThroughL1AndMeetInL2) {
  const Seen seen = see("transpose<<<dim3(128, 1024), dim3(32, 4)>>>(out, in, 4096)");
  const Speeds speeds = load_gpu("h100").speeds;
  EXPECT_THAT(seen.demand.l2_writing_ns,
              about(16 * kMi * (speeds.l2_write_request_ns + speeds.l2_write_partial_sector_ns)));
  EXPECT_THAT(seen.dram.written_bytes, about(64 * kMi));
  EXPECT_THAT(seen.dram.read_bytes, about(64 * kMi));
}

TEST(Traffic, BlocksFarApartShareLinesWhileL2KeepsThem) {
  EXPECT_THAT(see("planes<<<65536, 256>>>(out, in, 262144)").dram.read_bytes, about(65 * kMi));
  EXPECT_THAT(see("planes<<<65536, 256>>>(out, in, 8388608)").dram.read_bytes, about(128 * kMi));
}

TEST(Traffic, AGridThatAnIndexFoldsCoversItsSpanOnce) {
  EXPECT_THAT(see("tiles<<<65536, 256>>>(out, 4096)").dram.written_bytes, about(64 * kMi));
}

TEST(Traffic, ATableCostsWhatItsCacheCannotKeep) {
  const auto gather = [](const char* most) {
    return see("gather<<<65536, 256>>>(out, table, index)", {std::string("index=random:max=") + most});
  };
  EXPECT_THAT(gather("4096").demand.l2_read_sectors, about(2 * kMi));
  EXPECT_THAT(gather("1048576").dram.read_bytes, about(68 * kMi));
  EXPECT_THAT(gather("268435456").dram.read_bytes, about(1064 * kMi));
}

TEST(Traffic, ABandOfATablesColumnsStaysInL2) {
  const Seen seen = see("bands<<<dim3(262144, 4), 256>>>(out, table, index)", {"index=random:max=131072"});
  EXPECT_THAT(seen.dram.read_bytes, testing::Lt(2 * (64 + 8) * kMi));
}

TEST(Traffic, BitReversalFetchesEachSectorAgain) {
  EXPECT_GT(see("reversed<<<262144, 256>>>(out, in)").dram.read_bytes, 8 * 256 * kMi);
}

TEST(Traffic, ASecondPassIsFreeOnlyOverAShortRow) {
  EXPECT_THAT(see("passes<<<65536, 256>>>(out, in, 1024)").dram.read_bytes, about(256 * kMi));
  EXPECT_THAT(see("passes<<<2048, 256>>>(out, in, 131072)").dram.read_bytes, about(2048 * kMi));
}

}  // namespace
}  // namespace coalcheck::timing
