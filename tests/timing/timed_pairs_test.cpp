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

struct Set {
  std::string folder;
  std::string gpu;
  int least_times;
  int least_gains;
};

void PrintTo(const Set& set, std::ostream* out) { *out << set.folder << " on " << set.gpu; }

Report analyse(const nlohmann::json& side, const Set& set) {
  api::KernelJob job{.file = set.folder + "/kernels.cu", .launches = {side["launch"]}};
  const nlohmann::json data = side.value("data", nlohmann::json::object());
  for (const auto& [name, fill] : data.items()) job.data.push_back(name + "=" + fill.get<std::string>());
  api::Settings settings{.via = Via::cpu};
  settings.gpu = set.gpu;
  return api::analyse_kernel(job, settings);
}

class TimedPairs : public testing::TestWithParam<Set> {};

TEST_P(TimedPairs, AreEstimatedAsTheyWereMeasured) {
  int times = 0;
  int gains = 0;
  for (const auto& pair : nlohmann::json::parse(read_text(GetParam().folder + "/answers.json", 1 << 20))) {
    SCOPED_TRACE(pair["name"].get<std::string>());
    const Estimate before = analyse(pair["before"], GetParam()).results.at(0).estimate.value();
    const Estimate after = analyse(pair["after"], GetParam()).results.at(0).estimate.value();
    const double before_ns = 1000 * pair["before"]["us"][GetParam().gpu].get<double>();
    const double after_ns = 1000 * pair["after"]["us"][GetParam().gpu].get<double>();
    times += (within(1.25, before.ns, before_ns) ? 1 : 0) + (within(1.25, after.ns, after_ns) ? 1 : 0);
    gains += within(1.3, before.ns / after.ns, before_ns / after_ns) ? 1 : 0;
    if (pair.contains("harmless") || (before_ns >= 1.7 * after_ns && !pair.contains("other_work"))) {
      EXPECT_EQ(before.slowdown < 1.4, pair.contains("harmless")) << before.slowdown;
    }
  }
  EXPECT_GE(times, GetParam().least_times);
  EXPECT_GE(gains, GetParam().least_gains);
}

INSTANTIATE_TEST_SUITE_P(Gpus, TimedPairs,
                         testing::Values(Set{"tests/data/timed-pairs", "h100", 47, 24},
                                         Set{"tests/data/timed-pairs", "h200", 47, 24},
                                         Set{"tests/data/timed-pairs/irregular", "h200", 20, 10}));

}  // namespace
}  // namespace coalcheck
