// What a recording takes from the machine code, on kernels where that can be worked out by hand.
#include "harness/harness.h"
#include "timing/demand.h"
#include "timing/dram.h"
#include "timing/recorder.h"

namespace coalcheck::timing {
namespace {

test::Kernels kernels(R"(
#define I (blockIdx.x * blockDim.x + threadIdx.x)
__device__ float root(float value) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
}
__global__ void roots(float* data, int trips) {
  float value = data[I];
  for (int trip = 0; trip < trips; ++trip) value = root(value) + 1;
  data[I] = value;
}
__global__ void divide(float* data, float by) { data[I] /= by; }
__global__ void independent(int* out, const int* in, int apart) {
  out[I] = in[I] + in[I + apart] + in[I + 2 * apart] + in[I + 3 * apart];
}
__global__ void dependent(int* out, const int* in, int apart) {
  int at = 0;
#pragma unroll 1
  for (int step = 0; step < 4; ++step) at = in[at + I + step * apart];
  out[I] = at;
}
__global__ void sweep(int* out, const int* in, int trips) {
  int sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) sum += in[32 * trip];
  out[I] = sum;
}
__global__ void __launch_bounds__(1024, 2) crowded(volatile float* data) {
  float own[64];
  for (int i = 0; i < 64; ++i) own[i] = data[i];
  for (int i = 0; i < 64; ++i) data[i] = own[63 - i];
}
__global__ void endless_sum(float* data, int trips) {
  float value = 1;
  for (int trip = 0; trip < trips; ++trip) value = root(value) + 1;
  data[I] = value;
}
)");

const GpuModel& gpu() {
  static const GpuModel kGpu = load_gpu("h100");
  return kGpu;
}

Recording recorded(const std::string& line) {
  const launch::Launch launch = kernels.launch(line);
  const auto program = simulate::lower(*launch.code, launch.symbol);
  Recording recording = record({*program, launch, launch::kernel_resources(launch, {90}).value()}, gpu());
  apply_counts(recording, test::execute(launch, {}).result);
  work_out_dram(recording, gpu());
  return recording;
}

double stalls_of(const std::string& line) {
  double times = 0;
  for (const Demand::Stall& stall : demand_of(recorded(line), gpu()).stalls) times += stall.times;
  return times;
}

TEST(MachineWork, SharesALoopAmongItsUnrolledCopies) {
  for (const int trips : {1, 3, 8, 64, 1000}) {
    EXPECT_NEAR(recorded(fmt::format("roots<<<1, 32>>>(data, {})", trips)).arithmetic.special, trips,
                trips * 0.02)
        << trips;
  }
}

TEST(MachineWork, LeavesOutTheSlowPathOfADivision) {
  const Arithmetic arithmetic = recorded("divide<<<1, 32>>>(data, 3.0f)").arithmetic;
  EXPECT_EQ(arithmetic.special, 2) << "A reciprocal, and the test for the slow path";
  EXPECT_LT(arithmetic.instructions, 30);
}

TEST(MachineWork, WaitsOnceForLoadsThatAreInFlightTogether) {
  EXPECT_NEAR(stalls_of("independent<<<64, 256>>>(out, in, 16384)"), 1, 0.01);
  EXPECT_NEAR(stalls_of("dependent<<<64, 256>>>(out, in, 16384)"), 4, 0.01);
}

TEST(MachineWork, AllWarpsWaitForWhatOneOfThemMissed) {
  const Demand demand = demand_of(recorded("sweep<<<64, 256>>>(out, in, 4096)"), gpu());
  const Demand::Stall& loop = *std::ranges::max_element(demand.stalls, {}, &Demand::Stall::times);
  EXPECT_GE(loop.latency_ns, 0.95 * gpu().speeds.l2_latency_ns);
}

TEST(MachineWork, CountsSpills) {
  const Spills spills = recorded("crowded<<<1, 32>>>(data)").spills;
  EXPECT_GE(spills.stores, 64 - 32);
  EXPECT_EQ(spills.loads, spills.stores);
}

TEST(MachineWork, ScalesABlockThatIsTooLongToRecordByItsOps) {
  const Recording recording = recorded("endless_sum<<<1, 32>>>(data, 2000000)");
  EXPECT_TRUE(recording.was_cut_short);
  EXPECT_NEAR(recording.arithmetic.special, 2e6, 4e4);
}

}  // namespace
}  // namespace coalcheck::timing
