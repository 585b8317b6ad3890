#include "capture/kernel_workload.h"
#include "harness/harness.h"
#include "pipeline/analyse.h"
#include "support/files.h"

namespace coalcheck::test {
namespace {

TEST(LaunchLine, SeesMacrosWhoseNamesTheLauncherUsesToo) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "kernel.cu";
  write_file(path, R"(
    #define T 64
    #define bits 2
    #define start 1
    __global__ void k(float* out, int stride) { out[threadIdx.x * stride] = 1; })");
  const launch::KernelPlan plan({path, {}}, {{{"k<<<start, T>>>(out, bits)"}}}, {});
  const Report report = pipeline::analyse(capture::kernel_workload({&plan, 1}), {.via = Via::cpu});
  EXPECT_EQ(row(report.results.at(0), "out", Op::store).traffic, Traffic::of_sectors(2, 16, 8));
}

}  // namespace
}  // namespace coalcheck::test
