// Each pair in tests/data/remedies is a kernel and what a remedy makes of it. One that is not `offered` was
// slower on a GPU, and must not be proposed. A side of a pair has:
//   launch, data  what to time on a GPU
//   small         the launch that these tests run
//   was           by buffer, which 4 B word of the original the word `i` holds, or -1 for padding
//   indices       by buffer, the integer at `i`
#include <cstring>
#include <nlohmann/json.hpp>
#include <ranges>
#include <regex>
#include <set>

#include "checks/judge.h"
#include "harness/harness.h"
#include "launch/compile/ptxas.h"
#include "launch/syntax/expression.h"
#include "pipeline/source_facts.h"
#include "report/wording/say.h"
#include "support/files.h"
#include "support/text.h"
#include "trials/remedies.h"

namespace coalcheck::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

const std::string& source() {
  static const std::string kText = read_text("tests/data/remedies/kernels.cu", 1 << 20);
  return kText;
}

const Json& pairs() {
  static const Json kPairs = Json::parse(read_text("tests/data/remedies/pairs.json", 1 << 20));
  return kPairs;
}

std::function<int64_t(int64_t)> formula(const Json& side, const char* key, const std::string& buffer) {
  if (!side.contains(key) || !side[key].contains(buffer)) return std::identity{};
  return [tokens = launch::Tokens(side[key][buffer].get<std::string>(), key)](int64_t i) {
    return launch::evaluate_integer(tokens, {0, tokens.size()}, {{"i", i}});
  };
}

// Buffers hold small whole numbers, so that sums are exact in any order.
launch::Launch small_launch(const Json& side) {
  static Kernels kernels(source());
  launch::Launch launch = kernels.launch(side["small"]);
  for (launch::Buffer& buffer : launch.buffers) {
    const bool holds_indices = side.contains("indices") && side["indices"].contains(buffer.name);
    buffer.given = true;
    buffer.contents = [holds_indices, at = formula(side, holds_indices ? "indices" : "was", buffer.name)](
                          uint64_t offset, std::span<std::byte> bytes) {
      for (size_t n = 0; n < bytes.size(); n += 4) {
        const auto value = static_cast<int32_t>(at(static_cast<int64_t>((offset + n) / 4)));
        const int32_t word = holds_indices ? value : std::bit_cast<int32_t>(static_cast<float>(value % 251));
        std::memcpy(&bytes[n], &word, std::min<size_t>(4, bytes.size() - n));
      }
    };
  }
  return launch;
}

struct Tried {
  Result result;
  Finding finding;
  std::optional<Remedy> remedy;
};

// The first remedy of this kind that is proposed for a launch. What it promises doesn't depend on what it
// gains, so it is tried whether or not the time model would keep it.
Tried tried(const Json& side, RemedyKind kind) {
  const launch::Launch launch = small_launch(side);
  const auto program = simulate::lower(*launch.code, launch.symbol);
  const MeasuredLaunch measured = simulate::run(*program, launch, {.exact = true}).result;
  const SourceFiles files([](const std::string&) { return source(); });
  checks::SourceFacts facts = pipeline::source_facts(launch, files);
  facts.program = program.get();
  Result result = checks::judge(measured, facts);

  const timing::GpuModel gpu = timing::load_gpu("h100");
  const timing::Kernel kernel{*program, launch, launch::kernel_resources(launch, measured.arch).value()};
  timing::Recording recording = timing::record(kernel, gpu);
  timing::apply_counts(recording, measured);
  const trials::Trials trials(std::move(recording), &kernel, gpu);
  const trials::Trial& now = trials.original();
  std::vector<checks::Candidate> candidates =
      checks::candidates_of({now.recording, now.time, trials.means(), gpu}, result, facts);
  for (const checks::Candidate& candidate : candidates | std::views::reverse) {
    for (Remedy remedy : candidate.finding.remedies) {
      if (remedy.kind != kind || !trials::try_remedy(remedy, candidate, trials, 1)) continue;
      result.findings = {candidate.finding};
      result.findings[0].remedies = {remedy};
      report::say(result);
      return {result, result.findings[0], result.findings[0].remedies[0]};
    }
  }
  return {result};
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

// The requests, sectors and wavefronts of the rows of `after` that stand for the finding's rows of `before`.
// Like rows that were fine before are taken to be as they were.
std::array<uint64_t, 3> counterpart(const Finding& finding, const Result& before, const Result& after) {
  std::set<std::tuple<std::string, Space, Op>> kinds;
  Traffic with_finding;
  for (const uint32_t index : finding.accesses) {
    const Access& row = before.accesses[index];
    kinds.emplace(row.buffer, row.space, row.op);
    with_finding += row.traffic;
  }
  const auto sum = [&](const Result& result, Traffic total) {
    for (const Access& row : result.accesses) {
      if (kinds.contains({row.buffer, row.space, row.op})) total += row.traffic;
    }
    return total;
  };
  const Traffic more = sum(after, with_finding);
  const Traffic less = sum(before, {});
  return {more.requests - less.requests, more.sectors - less.sectors, more.wavefronts - less.wavefronts};
}

class Pair : public testing::TestWithParam<size_t> {
 protected:
  const Json& pair_ = pairs()[GetParam()];
};

TEST_P(Pair, KeepsTheRemedysPromise) {
  const RemedyKind kind = from_name<RemedyKind>(pair_["kind"].get<std::string>()).value();
  const auto [before, finding, offered] = tried(pair_["before"], kind);
  ASSERT_EQ(offered.has_value(), pair_.value("offered", true));
  if (!offered) return;
  const Remedy& remedy = *offered;

  // The mended kernel or its launch has the printed code.
  EXPECT_THAT(without_spaces(source() + pair_["after"]["small"].get<std::string>()),
              HasSubstr(without_spaces(remedy.code)));

  const Tried after = tried(pair_["after"], kind);
  if (finding.accesses.empty()) {
    // There are no counts to promise, so the cost must be gone.
    EXPECT_LT(after.remedy.value_or(Remedy{}).gain.value_or(1), 1.15);
    EXPECT_GT(remedy.gain, 1.15);
    return;
  }
  const Traffic promised = remedy.promised.value_or(Traffic{});
  EXPECT_THAT(counterpart(finding, before, after.result),
              testing::ElementsAre(promised.requests, promised.sectors, promised.wavefronts));
}

TEST_P(Pair, ComputesTheSameValues) {
  const auto output = [&](const char* side) {
    return values_of<uint32_t>(execute(small_launch(pair_[side])).buffers.at(0));
  };
  const std::vector<uint32_t> before = output("before");
  const std::vector<uint32_t> after = output("after");
  const auto was = formula(pair_["after"], "was", "out");
  std::vector<uint32_t> as_before;
  for (size_t i = 0; i < after.size(); ++i) {
    if (was(static_cast<int64_t>(i)) >= 0) as_before.push_back(after[i]);
  }
  ASSERT_FALSE(before.empty());
  EXPECT_TRUE(as_before == before);
}

INSTANTIATE_TEST_SUITE_P(Remedies, Pair, testing::Range<size_t>(0, pairs().size()),
                         [](const testing::TestParamInfo<size_t>& each) {
                           return std::regex_replace(pairs()[each.param]["name"].get<std::string>(),
                                                     std::regex("-"), "_");
                         });

TEST(Remedies, EveryKindHasAPair) {
  // No check proposes these.
  std::set<std::string> kinds = {"more_blocks", "align", "unroll", "launch_bounds", "avoid_copy", "other"};
  for (const Json& pair : pairs()) kinds.insert(pair["kind"]);
  EXPECT_THAT(kinds, testing::UnorderedElementsAreArray(kNames<RemedyKind>));
}

}  // namespace
}  // namespace coalcheck::test
