// Holds the estimate against times that were measured. See tests/data/timed-pairs.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "api/api.h"
#include "support/files.h"

namespace coalcheck {
namespace {

bool within(double factor, double one, double other) {
  return one <= other * factor && other <= one * factor;
}

Report analyse(const nlohmann::json& side, const std::string& gpu) {
  api::KernelJob job{.file = "tests/data/timed-pairs/kernels.cu", .launches = {side["launch"]}};
  const nlohmann::json data = side.value("data", nlohmann::json::object());
  for (const auto& [name, fill] : data.items()) job.data.push_back(name + "=" + fill.get<std::string>());
  api::Settings settings{.via = Via::cpu};
  settings.gpu = gpu;
  return api::analyse_kernel(job, settings);
}

class TimedPairs : public testing::TestWithParam<std::string> {};

TEST_P(TimedPairs, AreEstimatedAsTheyWereMeasured) {
  int times = 0;
  int gains = 0;
  for (const auto& pair : nlohmann::json::parse(read_text("tests/data/timed-pairs/answers.json", 1 << 20))) {
    SCOPED_TRACE(pair["name"].get<std::string>());
    const Estimate before = analyse(pair["before"], GetParam()).results.at(0).estimate.value();
    const Estimate after = analyse(pair["after"], GetParam()).results.at(0).estimate.value();
    const double before_ns = 1000 * pair["before"]["us"][GetParam()].get<double>();
    const double after_ns = 1000 * pair["after"]["us"][GetParam()].get<double>();
    times += (within(1.25, before.ns, before_ns) ? 1 : 0) + (within(1.25, after.ns, after_ns) ? 1 : 0);
    gains += within(1.3, before.ns / after.ns, before_ns / after_ns) ? 1 : 0;
    if (pair.contains("harmless") || before_ns >= 1.7 * after_ns) {
      EXPECT_EQ(before.slowdown < 1.4, pair.contains("harmless")) << before.slowdown;
    }
  }
  EXPECT_GE(times, 44);
  EXPECT_GE(gains, 22);
}

INSTANTIATE_TEST_SUITE_P(Gpus, TimedPairs, testing::Values("h100", "h200"));

}  // namespace
}  // namespace coalcheck
