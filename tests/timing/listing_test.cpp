// Holds the decoder of machine code to nvdisasm.
#include <regex>
#include <set>

#include "harness/harness.h"
#include "launch/compile/ptxas.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

using Kind = MachineInstruction::Kind;

test::Kernels kernels(R"(
#include <cuda_fp16.h>
__device__ __noinline__ float twice(float value) { return 2 * value; }
__global__ void mixed(float* floats, double* doubles, __half* halves, int n) {
  __shared__ float sums[32];
  float own[64];
  for (int i = 0; i < n; ++i) own[i % 64] = floats[i] / floats[i + n];
  sums[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&sums[n % 32], twice(own[n % 64]));
  atomicAdd(&halves[threadIdx.x], __shfl_xor_sync(~0u, sums[threadIdx.x], 1));
  __threadfence();
  floats[n] = 1;
  __threadfence_block();
  doubles[threadIdx.x * n] *= doubles[n];
})");

// Unset for a mnemonic that isn't checked.
std::optional<Kind> kind_of(const std::string& text) {
  static const std::vector<std::pair<std::regex, Kind>> kKinds = {
      {std::regex("(FFMA|FADD|FMUL|STG|STS|LDS|S2R|NOP).*"), Kind::plain},
      {std::regex("(LOP3|ISETP|SHF|SEL|PRMT)\\b.*"), Kind::integer},
      {std::regex("IMAD\\.WIDE.*"), Kind::wide_multiply},
      {std::regex("(MUFU|FCHK).*"), Kind::special},
      {std::regex("DMUL.*"), Kind::doubles},
      {std::regex("SHFL.*"), Kind::shuffle},
      {std::regex("(LDG|LD)\\.E.*"), Kind::load},
      {std::regex("ATOMG?\\.E\\.CAS.*"), Kind::swap},
      {std::regex("ATOMS\\.CAS.*"), Kind::shared_swap},
      {std::regex("LDL.*"), Kind::local_load},
      {std::regex("STL.*"), Kind::local_store},
      {std::regex("MEMBAR.*GPU.*"), Kind::fence},
      {std::regex("MEMBAR.*CTA.*"), Kind::plain},
      {std::regex("BAR.*"), Kind::barrier},
      {std::regex("BRA\\.DIV.*"), Kind::rare_branch},
      {std::regex("BRA.*"), Kind::branch},
      {std::regex("CALL.*"), Kind::call},
      {std::regex("(EXIT|RET).*"), Kind::end},
  };
  const auto found =
      std::ranges::find_if(kKinds, [&](const auto& each) { return std::regex_match(text, each.first); });
  return found == kKinds.end() ? std::nullopt : std::optional(found->second);
}

class ListingFor : public testing::TestWithParam<uint32_t> {};

TEST_P(ListingFor, AgreesWithNvdisasm) {
  const Launch launch = kernels.launch("mixed<<<1, 32>>>(floats, doubles, halves, 1)");
  const Arch arch{GetParam()};
  const TemporaryFolder folder;
  const std::string cubin = folder.path() / "mixed.cubin";
  write_file(cubin, launch.code->text->assemble({launch.symbol}, arch));
  const std::string printed = run_tool({COALCHECK_NVDISASM, "-c", cubin}).output;
  const Listing listing = *kernel_resources(launch, arch).value().listing;

  std::map<std::string, uint32_t> labels;
  std::vector<std::pair<bool, std::string>> instructions;  // Whether each is guarded, and its text.
  const std::regex instruction(R"(\s*/\*[0-9a-f]{4}\*/\s+(@\S+ )?(.*);)");
  for (const std::string_view view : split(printed, '\n')) {
    const std::string line(view);
    std::smatch parts;
    if (line.ends_with(':')) labels[line.substr(0, line.size() - 1)] = instructions.size();
    if (std::regex_match(line, parts, instruction)) instructions.emplace_back(parts[1].matched, parts[2]);
  }
  ASSERT_LT(listing.size(), instructions.size());
  EXPECT_THAT(instructions[listing.size()].second, testing::StartsWith("BRA")) << "The padding starts there";
  std::set<Kind> seen;
  for (size_t index = 0; index < listing.size(); ++index) {
    const auto& [guarded, text] = instructions[index];
    SCOPED_TRACE(text);
    const MachineInstruction& decoded = listing[index];
    seen.insert(decoded.kind);
    EXPECT_EQ(decoded.kind, kind_of(text).value_or(decoded.kind));
    EXPECT_TRUE(decoded.guarded || !guarded);
    std::smatch label;
    if (std::regex_search(text, label, std::regex(R"(^(BRA|CALL).*`\((.*)\))"))) {
      EXPECT_EQ(decoded.target, labels.at(label[2]));
    }
  }
  EXPECT_THAT(seen, testing::IsSupersetOf({Kind::swap, Kind::shared_swap, Kind::local_load, Kind::call}));
}

INSTANTIATE_TEST_SUITE_P(Architectures, ListingFor, testing::Values(75, 86, 90, 100, 120));

}  // namespace
}  // namespace coalcheck::launch
