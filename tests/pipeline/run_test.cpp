// `coalcheck run` without a GPU. A shell stands in for the program, and leaves what three runs of
// programs/planted.cu left on an H200: `ranges`, `plain 5` and `plain 2`. The script `record` made it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <numeric>

#include "capture/cli_run.h"
#include "inject/journal/options.h"
#include "report/ranking.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace coalcheck::pipeline {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr uint32_t kPlantedLine = 20;

std::string leave(const std::string& via = "trace") {
  return "cp tests/pipeline/data/" + via + R"(/* "$COALCHECK_RUN_FOLDER"; )";
}

CliRun run(const std::string& script, const Words& flags = {}) {
  const Words via = std::ranges::count(flags, "--via") == 0 ? Words{"--via", "trace"} : Words{};
  return run_coalcheck(Words{"run"} + via + flags + Words{"--", "sh", "-c", script});
}

// For a command line in which $0 is coalcheck.
std::string output_of(const std::string& script) { return run_tool({"sh", "-c", script, COALCHECK}).output; }

TEST(Run, MergesProcessesAndResolvesLinesThroughInlinedHeaders) {
  for (const std::string via : {"trace", "counters"}) {
    const CliRun done = run(leave(via));
    ASSERT_EQ(done.exit_code, 0) << done.output;
    EXPECT_EQ(done.report.program, (ProgramRun{.processes = 3,
                                               .launches_seen = 9,
                                               .launches_counted = 7,
                                               .budget_percent = inject::kDefaultBudgetPercent}));
    EXPECT_THAT(done.report.device.value().name, HasSubstr("H200"));
    ASSERT_THAT(done.report.results, SizeIs(3));

    const Result& plain = done.report.results[0];
    EXPECT_EQ(plain.name, "gather");
    EXPECT_EQ(plain.coverage, (Coverage{Coverage::Unit::launches, 5, 7}));
    const Access& planted = plain.accesses.at(0);
    EXPECT_THAT(planted.source.file, EndsWith("/planted.cu"));
    EXPECT_EQ(planted.source.line, kPlantedLine);
    EXPECT_EQ(planted.traffic, Traffic::of_sectors(5 * 32, 5 * 1024, 5 * 128));
    EXPECT_EQ(planted.cause, via == "trace" ? std::optional(Cause::strided) : std::nullopt);

    EXPECT_EQ(done.report.results[1].nvtx_range, "step/gather");
    EXPECT_EQ(done.report.results[2].verdict, Verdict::coalesced);
  }
}

// data/pairs is a run of programs/pairs.cu.
TEST(Run, GivesEachKernelTheTimeOfItsUncountedLaunches) {
  const CliRun done = run(leave("pairs"));
  ASSERT_THAT(done.report.results, SizeIs(25));
  EXPECT_THAT(done.report.notes, Not(Contains(HasSubstr("No time"))));
  // As timed without coalcheck, from a cold cache.
  for (const auto& [name, us] :
       {std::pair("transpose_naive", 1076.2), {"all_fields", 81.5}, {"tally", 3094.6}}) {
    const auto result = std::ranges::find(done.report.results, name, &Result::name);
    ASSERT_NE(result, done.report.results.end());
    EXPECT_NEAR(result->kernel_time.value().ns / 1000, us, us / 10);
  }
}

// data/pytorch is a run of tests/data/cases/python/torch_ops.py, and `replay` stands in for its Python.
TEST(Run, RanksTheCostlyLinesOfPyTorchFirstAndSpeaksItsTerms) {
  const CliRun done = run(leave("pytorch"), {"--top", "10"});
  std::map<uint32_t, Cause> causes;
  const std::vector<report::Entry> entries = report::rank(done.report.results);
  for (const report::Entry& entry : std::span(entries).first(5)) {
    causes[entry.source().line] = entry.finding->cause;
  }
  EXPECT_EQ(causes, (std::map<uint32_t, Cause>{{20, Cause::unaligned_operand},
                                               {21, Cause::unaligned_operand},
                                               {22, Cause::mixed_layouts},
                                               {23, Cause::strided},
                                               {24, Cause::layout_conversion}}));
  EXPECT_THAT(done.output,
              testing::ContainsRegex("only move data[^%]*%[^%]*% +aten::to +[a-z/]*torch_ops.py:26"));

  const OperatorCall& call = entries[0].result->operator_call.value();
  EXPECT_EQ(call.name, "aten::linear");
  EXPECT_EQ(call.shapes, (std::vector<std::vector<uint64_t>>{{4096, 1024}, {32001, 1024}}));
  EXPECT_THAT(call.dtypes, testing::Each("bfloat16"));
  for (const char* advice : {"output features to 32008", "input features to 1032", "in one layout",
                             "Index another axis", "torch.channels_last"}) {
    EXPECT_THAT(done.output, HasSubstr(advice));
  }
  EXPECT_THAT(done.output, Not(testing::ContainsRegex("instruction 0x|device#|threadIdx|-lineinfo")));
}

TEST(Run, GivesACallOneFindingForAllItsKernels) {
  std::vector<size_t> findings;
  double kernels_ns = 0;
  double call_ns = 0;
  for (const Result& result : run(leave("pytorch")).report.results) {
    if (result.operator_call.value().name != "aten::conv2d") continue;
    findings.push_back(result.findings.size());
    kernels_ns += total_ns(result);
    if (result.call_time) call_ns = result.call_time->ns * static_cast<double>(result.coverage.total);
  }
  EXPECT_GT(findings.size(), 2);
  EXPECT_EQ(std::accumulate(findings.begin(), findings.end(), size_t{0}), 1);
  EXPECT_NEAR(call_ns, kernels_ns, kernels_ns / 20);
}

TEST(Run, AccountsForTheStep) {
  const CliRun done = run(leave("pytorch"));
  const Step step = done.report.step.value();
  EXPECT_THAT(done.output, HasSubstr("a step takes 4.56 ms, and could take 1.07 ms."));
  EXPECT_LE(step.busy_ns, step.ns);
  double saved_ns = 0;
  for (const Result& result : done.report.results) {
    for (const Finding& finding : result.findings) saved_ns += finding.step_saved_ns.value();
  }
  EXPECT_NEAR(saved_ns, step.ns - step.mended_ns, step.ns / 50);
}

TEST(Run, ACompilersLineSaysThatItsSavingIsForOneStep) {
  EXPECT_THAT(run(leave("pytorch"), {"--format", "compiler"}).output,
              HasSubstr("torch_ops.py:20:1: warning: aten::linear: unaligned operand. Mended: 7.8× faster, "
                        "2.5 ms a step [unaligned_operand]\n"));
}

TEST(Run, KeepsRoutineCaveatsForVerbose) {
  const auto routine = {"within a budget", "a sample of the blocks", "No time was measured", "Not traced"};
  const CliRun brief = run(leave("pytorch"));
  const CliRun full = run(leave("pytorch"), {"--verbose"});
  for (const char* words : routine) {
    EXPECT_THAT(brief.output, Not(HasSubstr(words)));
    EXPECT_THAT(full.output, HasSubstr(words));
  }
  EXPECT_THAT(brief.output, HasSubstr("Counted 19 of 60 launches. --verbose"));
  EXPECT_EQ(brief.report.notes, full.report.notes);
  EXPECT_THAT(run(leave("pytorch"), {"--measure", "0"}).output, HasSubstr("none is advised"));
}

TEST(Run, GivesNoAdviceForPyTorchThatWasNotTimed) {
  const CliRun done = run(leave("pytorch"), {"--measure", "0"});
  EXPECT_THAT(done.report.results, testing::Each(testing::Field(&Result::findings, IsEmpty())));
  EXPECT_EQ(done.report.step.value().mended_ns, done.report.step->ns);
  EXPECT_THAT(done.report.notes, Contains(HasSubstr("none is advised")));
}

TEST(Run, StatesItsBudgetAndRefusesABadOne) {
  EXPECT_THAT(run(leave(), {"--budget", "0.5%", "--verbose"}).output, HasSubstr("a budget of 0.5% of"));
  EXPECT_EQ(run(leave(), {"--launches", "3"}).report.program.value().budget_percent, std::nullopt);
  for (const char* budget : {"101", "nan", "much"}) {
    EXPECT_EQ(run(leave(), {"--budget", budget}).exit_code, 2);
  }
}

TEST(Run, EstimatesForTheProgramsGpuUnlessAnotherIsNamed) {
  const Estimate own = run(leave()).report.results.at(0).estimate.value();
  EXPECT_EQ(own.gpu, "h200");
  EXPECT_GT(own.registers, 0);
  EXPECT_EQ(run(leave(), {"--gpu", "h100"}).report.results.at(0).estimate.value().gpu, "h100");
}

TEST(Run, SaysWhichResultsHaveNoTime) {
  EXPECT_THAT(run(leave()).report.notes, Contains(HasSubstr("No time was measured for 2 of 3 results")));
  EXPECT_THAT(run(leave("counters"), {"--via", "counters"}).report.notes,
              Contains(HasSubstr("No kernel was timed")));
}

TEST(Run, SaysThatCuptiHoldsTheProgramBackBeforeItEnds) {
  const TemporaryFolder folder;
  const std::string log = folder.path() / "stderr";
  const std::string program =
      R"(: > "$COALCHECK_RUN_FOLDER/held-back"; until grep -q "via trace" "$0"; do sleep 0.1; done; echo told)";
  EXPECT_EQ(output_of(fmt::format(R"("$0" run --via trace -- timeout 30 sh -c '{0}' '{1}' 2> '{1}')", program,
                                  log)),
            "told\n");
}

TEST(Run, ReportsWhatWasCountedHoweverTheProgramEnds) {
  const std::pair<const char*, const char*> endings[] = {
      {"exit 3", "exited with status 3"},
      {"kill -KILL $$", "was killed by SIGKILL"},
      // A signal from elsewhere to coalcheck alone must reach the program.
      {"(kill -TERM $PPID); exec sleep 20", "was killed by SIGTERM"},
      {"trap 'kill $!; exit 9' USR1; sleep 20 & (kill -USR1 $PPID); wait", "exited with status 9"},
  };
  for (const auto& [script, failure] : endings) {
    const CliRun done = run(leave() + script, {"--fail-above", "0"});
    EXPECT_EQ(done.exit_code, 4) << done.output;
    EXPECT_EQ(done.report.program.value().failure, failure);
    EXPECT_THAT(done.report.results, SizeIs(3));
  }
}

TEST(Run, CtrlCStopsTheProgramAndKeepsTheCounts) {
  std::signal(SIGINT, SIG_DFL);  // A background job ignores it.
  const CliRun done = run(leave() + "(kill -INT $PPID); exec sleep 20");
  EXPECT_EQ(done.exit_code, 130) << done.output;
  EXPECT_TRUE(done.report.interrupted);
  EXPECT_THAT(done.report.results, SizeIs(3));
}

TEST(Run, TheGateApplies) { EXPECT_EQ(run(leave(), {"--fail-above", "10"}).exit_code, 1); }

TEST(Run, NoKernelIsNeverAPass) {
  const CliRun done = run("true");
  EXPECT_EQ(done.exit_code, 3);
  EXPECT_THAT(done.report.notes, Not(IsEmpty()));
}

TEST(Run, DamagedFilesCostOnlyWhatWasInThem) {
  const CliRun done =
      run(leave() + R"(cd "$COALCHECK_RUN_FOLDER"; truncate -s 100 *.cubin; : > journal-empty)");
  EXPECT_EQ(done.exit_code, 0) << done.output;
  EXPECT_THAT(done.report.notes, Contains(HasSubstr("damaged record")));
  EXPECT_THAT(done.report.notes, Contains(HasSubstr("no source line")));
  EXPECT_TRUE(done.report.results.at(0).accesses.at(0).instruction_offset.has_value());
}

TEST(Run, TheProgramKeepsItsInputOutputAndArguments) {
  EXPECT_EQ(output_of(R"(echo in | "$0" run -- sh -c 'cat; echo "$@"' sh --json 'é  $x' 2>/dev/null)"),
            "in\n--json é  $x\n");
}

TEST(Run, TheProgramKeepsItsSignalsAndItsLibraries) {
  const std::string show = "grep -E '^Sig(Ign|Blk)' /proc/self/status";
  EXPECT_EQ(output_of("trap '' INT HUP; \"$0\" run -- " + show + " 2>/dev/null"),
            output_of("trap '' INT HUP; " + show));
  EXPECT_EQ(output_of(R"("$0" run --via trace -- env 2>/dev/null | grep ^LD_)"),
            output_of("env | grep ^LD_"));
}

TEST(Run, JsonOnStdoutMovesTheProgramsOutputToStderr) {
  const std::string command = R"("$0" run --json - -- sh -c 'echo "hello" world')";
  EXPECT_THAT(output_of(command + " 2>/dev/null"), testing::StartsWith("{"));
  EXPECT_THAT(output_of(command + " 2>&1 >/dev/null"), testing::StartsWith("hello world\n"));
}

TEST(Run, ItsFolderIsPrivateAndRemoved) {
  const std::string output = run(R"(stat -c '%a %n' "$COALCHECK_RUN_FOLDER"; kill -KILL $$)").output;
  ASSERT_THAT(output, testing::StartsWith("700 /"));
  EXPECT_FALSE(std::filesystem::exists(split(output, '\n')[0].substr(4)));
}

TEST(Run, BadUsageIsRefusedBeforeTheProgramStarts) {
  for (const Words& flags :
       {Words{"--kernel", "("}, Words{"--launches", "0"}, Words{"--launches", "some"}, Words{"--skip", "-1"},
        Words{"--stop-after", "1"}, Words{"--gpu", "no-such-gpu"}, Words{"--csv", "/no/such/file"}}) {
    const CliRun done = run("echo started", flags);
    EXPECT_EQ(done.exit_code, 2) << done.output;
    EXPECT_THAT(done.output, Not(HasSubstr("started")));
  }
  const CliRun missing = run_coalcheck({"run", "--", "./no-such-program"});
  EXPECT_EQ(missing.exit_code, 2);
  EXPECT_THAT(missing.output, HasSubstr("cannot run './no-such-program'"));
}

TEST(Run, GoesToTheCpuWhereThereIsNoDriver) {
  if (std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "there is a driver";
  const CliRun done = run_without_driver({"run", "--", "sh", "-c", "echo $LD_PRELOAD"});
  EXPECT_THAT(done.output, HasSubstr("libcoalcheck-runtime.so"));
  EXPECT_THAT(done.report.notes, Contains(HasSubstr("ran on the CPU, because there is no NVIDIA driver")));
}

TEST(Run, RefusesToDisplaceAnotherTool) {
  const CliRun done =
      run_coalcheck({"run", "--via", "trace", "--", "true"}, {"CUDA_INJECTION64_PATH=/opt/tool.so"});
  EXPECT_EQ(done.exit_code, 3);
  EXPECT_THAT(done.output, HasSubstr("another tool"));
}

}  // namespace
}  // namespace coalcheck::pipeline
