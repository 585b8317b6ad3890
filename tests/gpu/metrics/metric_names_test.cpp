// The real CUPTI knows every chip's metrics, also where there is no GPU.
#include <gtest/gtest.h>

#include "gpu/cupti/range_profiler.h"
#include "support/error.h"

namespace coalcheck::gpu {
namespace {

void plan(const std::string& chip, const std::array<const char*, 2>& metrics) {
  const RangeConfig config(chip, {metrics.begin(), metrics.end()});
}

TEST(MetricNames, CuptiKnowsThoseOfDramOnEachGeneration) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "CUPTI loads its metrics in a way that AddressSanitizer refuses";
#endif
  for (const char* chip : {"TU104", "GA100", "AD102", "GH100"}) {
    EXPECT_NO_THROW(plan(chip, dram_metrics(chip))) << chip;
  }
  if (CUDA_VERSION < 12080) return;
  for (const char* chip : {"GB100", "GB202", "GB205"}) {
    EXPECT_NO_THROW(plan(chip, dram_metrics(chip))) << chip;
  }
  EXPECT_THROW(plan("GB202", dram_metrics("GH100")), CannotMeasure);
}

}  // namespace
}  // namespace coalcheck::gpu
