#include "timing/gpu_model.h"

#include "harness/harness.h"
#include "support/files.h"
#include "timing/occupancy.h"

namespace coalcheck::timing {
namespace {

TEST(GpuModel, IsCalibratedOnlyWhereItWasMeasured) {
  for (const char* name : {"h100", "h200"}) EXPECT_TRUE(load_gpu(name).calibrated) << name;
  for (const char* name : {"t4", "a100", "l4", "rtx3090", "rtx4090", "rtx5090", "b200"}) {
    EXPECT_FALSE(load_gpu(name).calibrated) << name;
    EXPECT_EQ(load_gpu(name).name, name);
  }
}

TEST(GpuModel, ScalesSpeedsByPublishedFigures) {
  const Speeds h100 = load_gpu("h100").speeds;
  const Speeds t4 = load_gpu("T4").speeds;
  EXPECT_NEAR(t4.dram_read_bytes_per_ns / h100.dram_read_bytes_per_ns, 320.0 / 3350, 1e-9);
  EXPECT_NEAR(t4.double_instructions_per_ns / h100.double_instructions_per_ns, 1.59 / 1.98 / 32, 1e-9);
}

TEST(GpuModel, IsChosenByNameAndElseByArchitecture) {
  EXPECT_EQ(load_gpu("RTX 4090").name, "rtx4090");
  EXPECT_EQ(closest_gpu({"NVIDIA H200", {90}})->name, "h200");
  EXPECT_EQ(closest_gpu({"", {90}})->name, "h100");
  EXPECT_EQ(closest_gpu({"NVIDIA A10", {86}})->name, "rtx3090");
  EXPECT_FALSE(closest_gpu({"", {35}}));
  EXPECT_FAILURE(2, "--gpu takes one of a100, b200, h100", load_gpu("h1000"));
}

constexpr GpuSizes kV100{80, 2048, 32, 65536, 98304, 6 << 20, 1'530'000, 877'000, 4096, 2};

TEST(GpuModel, TakesItsSizesFromAGpuThatHasNoDescription) {
  const GpuModel v100 = closest_gpu({"Tesla V100-SXM2-16GB", {70}, kV100}).value();
  const Speeds h100 = load_gpu("h100").speeds;
  EXPECT_EQ(v100.name, "v100");
  EXPECT_FALSE(v100.calibrated);
  EXPECT_EQ(std::tuple(v100.sms, v100.warps_per_sm, v100.shared_bytes_per_sm, v100.l2_bytes),
            std::tuple(80U, 64U, 98304U, 6U << 20));
  EXPECT_NEAR(v100.speeds.dram_read_bytes_per_ns / h100.dram_read_bytes_per_ns, 898.0 / 3350, 1e-4);
  EXPECT_NEAR(v100.speeds.double_instructions_per_ns / h100.double_instructions_per_ns, 1.53 / 1.98 / 2,
              1e-9);
}

TEST(GpuModel, PrefersADescriptionAndNeedsEverySize) {
  EXPECT_TRUE(closest_gpu({"NVIDIA H200", {90}, kV100})->calibrated);
  GpuSizes without_bus = kV100;
  without_bus.bus_bits = 0;
  EXPECT_EQ(closest_gpu({"Orin", {87}, without_bus})->name, "rtx3090");
}

TEST(GpuModel, IsReadBackAsSavedAlsoFromWindows) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "ma carte é.json";
  const std::string saved = to_json(load_gpu("h200"));
  std::string windows = "\xef\xbb\xbf";
  for (const char letter : saved) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  write_file(path, windows);
  EXPECT_EQ(to_json(load_gpu(path)), saved);
}

TEST(GpuModel, OfVersion020KeepsItsSpeedsAndGetsTheRest) {
  const GpuModel old = load_gpu("tests/data/gpu-v1/h200.json");
  const Speeds now = load_gpu("h200").speeds;
  EXPECT_TRUE(old.calibrated);
  EXPECT_FALSE(old.knows_tensor_cores);
  EXPECT_EQ(old.speeds.dram_read_bytes_per_ns, 4594);
  EXPECT_NEAR(old.speeds.l2_update_ns / now.l2_update_ns, 1, 0.15);
  EXPECT_NEAR(old.speeds.shared_swap_ns / now.shared_swap_ns, 1, 0.15);
  EXPECT_NEAR(old.speeds.matrix_products_per_ns / now.matrix_products_per_ns, 1, 0.15);
}

TEST(GpuModel, NamesWhatIsWrongWithAFile) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "gpu.json";
  const auto with = [&](const std::string& from, const std::string& to) -> const std::string& {
    std::string text = to_json(load_gpu("h100"));
    write_file(path, text.replace(text.find(from), from.size(), to));
    return path;
  };
  EXPECT_FAILURE(2, "\"sms\" must be a number from 1", load_gpu(with("\"sms\": 132", "\"sms\": 0")));
  EXPECT_FAILURE(2, "'launch_ns' not found", load_gpu(with("launch_ns", "lunch_ns")));
  EXPECT_FAILURE(2, "a newer coalcheck", load_gpu(with("\"schema_version\": 1", "\"schema_version\": 2")));
  EXPECT_FAILURE(2, "parse error at line 1", load_gpu(with("{", "{,")));
}

TEST(Occupancy, FollowsTheScarcestResource) {
  using Limit = Occupancy::Limit;
  const auto room = [](BlockNeeds needs) {
    const Occupancy found = occupancy(needs, load_gpu("h100"));
    return std::pair(found.blocks, found.limit);
  };
  EXPECT_EQ(room({256, 32}), std::pair(8U, Limit::warps));
  EXPECT_EQ(room({32, 32}), std::pair(32U, Limit::blocks));
  EXPECT_EQ(room({256, 33}), std::pair(6U, Limit::registers));
  EXPECT_EQ(room({256, 32, 48 << 10}), std::pair(4U, Limit::shared_memory));
}

}  // namespace
}  // namespace coalcheck::timing
