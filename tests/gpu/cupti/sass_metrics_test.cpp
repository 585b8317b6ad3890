// Replays what an H100 reported for data/instructions.cu.
#include "gpu/cupti/sass_metrics.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "gpu/driver/device.h"
#include "gpu/driver/resources.h"
#include "support/toolkit.h"
#include "types/names.h"
#include "types/omission_kind.h"

namespace coalcheck::gpu {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RecordedSassMetrics : public testing::Test {
 protected:
  RecordedSassMetrics() {
    setenv("FAKE_GPU_RECORDING", "tests/gpu/data/h100.txt", 1);
    const SharedLibrary as_a_program_would(kFakeCupti);  // It brings the driver with it.
  }

  static MeasuredLaunch count(const std::string& kernel) {
    CUcontext context = use_context(open_gpu(0));
    const ResourceSubscriber subscriber;
    SassMetrics metrics(SassConfig(0), context);
    driver().cuLaunchKernel(find_kernel(load_module("\177ELF"), kernel), 1, 1, 1, 64, 1, 1, 0, nullptr,
                            nullptr, nullptr);
    MeasuredLaunch result;
    for (const InstructionCounts& counts : metrics.take()) add_instruction(counts, {}, result);
    EXPECT_THAT(metrics.take(), IsEmpty());
    return result;
  }

  // "global load 4 B: 2 requests, 8 for 8"
  static std::vector<std::string> accesses_of(const std::string& kernel) {
    std::vector<std::string> rows;
    for (const MeasuredAccess& access : count(kernel).accesses) {
      const Traffic& traffic = access.traffic;
      rows.push_back(fmt::format("{} {} {} B: {} requests, {} for {}", name_of(access.space),
                                 name_of(access.op), access.width_bytes, traffic.requests,
                                 traffic.sectors + traffic.wavefronts,
                                 traffic.ideal_sectors + traffic.ideal_wavefronts));
    }
    return rows;
  }

  static inline const std::string kFakeCupti = FAKE_TOOLKIT "/lib/" + versioned_library("libcupti");
};

TEST_F(RecordedSassMetrics, PrefersTheCopyOfCuptiThatIsLoaded) {
  EXPECT_EQ(cupti_library().path(), kFakeCupti);
}

TEST_F(RecordedSassMetrics, GivesAnAccessForEachInstructionInOrder) {
  EXPECT_THAT(accesses_of("calls"),
              ElementsAre("global load 4 B: 2 requests, 8 for 8", "global atomic 4 B: 2 requests, 2 for 2",
                          "global store 4 B: 2 requests, 8 for 8", "global load 4 B: 2 requests, 16 for 8"));
  EXPECT_EQ(count("calls").accesses.back().instruction_offset, 320);
}

TEST_F(RecordedSassMetrics, SplitsAGenericLoadBySpace) {
  EXPECT_THAT(accesses_of("generic"),
              ElementsAre("shared store 4 B: 2 requests, 2 for 2", "global load 4 B: 2 requests, 6 for 6",
                          "shared load 4 B: 1 requests, 1 for 1", "global store 4 B: 2 requests, 8 for 8"));
}

TEST_F(RecordedSassMetrics, CountsAtomicsWithAndWithoutAResult) {
  EXPECT_THAT(
      accesses_of("atomics"),
      ElementsAre("shared store 4 B: 2 requests, 4 for 2", "shared atomic 4 B: 2 requests, 4 for 2",
                  "global atomic 4 B: 2 requests, 8 for 8", "global atomic 8 B: 2 requests, 32 for 16"));
}

TEST_F(RecordedSassMetrics, CountsAnAsynchronousCopyAsAGlobalLoadAndLdmatrixAsASharedOne) {
  EXPECT_THAT(accesses_of("staged"),
              ElementsAre("global load 16 B: 2 requests, 64 for 32", "shared load 16 B: 2 requests, 16 for 8",
                          "global store 4 B: 2 requests, 8 for 8"));
}

TEST_F(RecordedSassMetrics, LeavesOutWarpsWithNoActiveLane) {
  EXPECT_THAT(accesses_of("predicated"),
              ElementsAre("global load 1 B: 1 requests, 1 for 1", "shared store 2 B: 1 requests, 1 for 1",
                          "shared load 2 B: 1 requests, 1 for 1", "global store 2 B: 1 requests, 1 for 1"));
}

TEST_F(RecordedSassMetrics, ListsATextureFetchAsNotJudged) {
  const MeasuredLaunch result = count("textured");
  EXPECT_EQ(result.accesses.size(), 1);
  EXPECT_THAT(result.not_judged, ElementsAre(testing::Field(&Omitted::kind, OmissionKind::texture_fetch)));
}

}  // namespace
}  // namespace coalcheck::gpu
