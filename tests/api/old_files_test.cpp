// The GPU files of 0.2.0. Its reports are tested in tests/report/schemas_test.py.
#include <gmock/gmock.h>

#include "support/files.h"
#include "support/text.h"
#include "timing/gpu_model.h"

namespace coalcheck {
namespace {

using testing::HasSubstr;

// Both versions write one key on a line.
TEST(OldGpuFile, KeepsEveryMeasuredValue) {
  const std::string path = "tests/data/gpu-v1/h200.json";
  const std::string old = read_file(path, 1 << 20);
  const std::string saved = replace_all(timing::to_json(timing::load_gpu(path)), ",\n", "\n");
  for (const std::string_view line : split(old, '\n')) {
    EXPECT_THAT(saved, HasSubstr(std::string(line.substr(0, line.find(','))) + '\n'));
  }
}

TEST(OldGpuFile, WithPublishedFiguresGivesTheSpeedsOfTheShippedOne) {
  EXPECT_EQ(timing::hash_of(timing::load_gpu("tests/data/gpu-v1/t4.json")),
            timing::hash_of(timing::load_gpu("t4")));
}

}  // namespace
}  // namespace coalcheck
