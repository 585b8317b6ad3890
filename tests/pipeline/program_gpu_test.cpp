// `coalcheck run` on real programs, on a GPU. See programs/.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <optional>

#include "pipeline/run_on_gpu.h"
#include "support/error.h"
#include "types/names.h"

namespace coalcheck::pipeline {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

const std::string kPlantedSource = kPrograms + "planted.cu";
const Words kAll = {"--launches", "all"};
// What one launch of planted.cu's `gather` does on its planted line.
const Traffic kPlanted = Traffic::of_sectors(32, 1024, 128);

Words planted(const std::string& scenario, int launches = 1) {
  return {compile("planted", {"-lineinfo"}, kPlantedSource), scenario, std::to_string(launches)};
}

Words python(const std::string& script) { return {"python3", kPrograms + script}; }

std::string text_of(const Report& report, const SourceLine& source) {
  const auto file = report.sources.find(source.file);
  return file != report.sources.end() ? file->second.at(source.line) : "";
}

class RunOnGpu : public ProgramOnGpu {
 protected:
  const Result& worst_result() const { return run_.report.results.at(0); }
  const Access& worst() const { return worst_result().accesses.at(0); }

  // The worst finding is the planted one.
  void expect_found(Cause cause, const std::string& marker = "planted") const {
    SCOPED_TRACE(run_.output);
    EXPECT_EQ(worst().verdict, Verdict::uncoalesced);
    EXPECT_EQ(worst().cause, via() == Via::trace ? std::optional(cause) : std::nullopt);
    EXPECT_THAT(text_of(run_.report, worst().source), HasSubstr(marker));
  }

  void expect_gather(uint64_t counted, uint64_t total) const {
    expect_found(Cause::strided);
    SCOPED_TRACE(run_.output);
    EXPECT_EQ(worst_result().name, "gather");
    EXPECT_EQ(worst_result().coverage, (Coverage{Coverage::Unit::launches, counted, total}));
    EXPECT_EQ(worst().traffic, Traffic::of_sectors(counted * kPlanted.requests, counted * kPlanted.sectors,
                                                   counted * kPlanted.ideal_sectors));
  }
};

class EitherSource : public RunOnGpu, public testing::WithParamInterface<Via> {
 protected:
  Via via() const override { return GetParam(); }
};

TEST_P(EitherSource, FindsThePlantedLineThroughAnInlinedHeader) {
  run(planted("plain", 200), kAll);
  expect_gather(200, 200);
}

TEST_P(EitherSource, SkipsAndLimitsLaunches) {
  run(planted("changed-layout", 40), {"--skip", "20", "--launches", "2"});
  EXPECT_THAT(run_.report.results, SizeIs(1));
  expect_gather(2, 40);
}

TEST_P(EitherSource, NoticesALayoutThatChangesLate) {
  const Report& report = run(planted("changed-layout", 600));
  expect_found(Cause::strided);
  ASSERT_THAT(report.results, SizeIs(2));
  EXPECT_EQ(report.results[1].verdict, Verdict::coalesced);
  EXPECT_EQ(report.results[0].coverage.total + report.results[1].coverage.total, 600);
  EXPECT_LT(report.program->launches_counted, 300);
}

TEST_F(RunOnGpu, CountsEveryLaunchOfAGraph) {
  const Report& report = run(planted("graph", 50), kAll);
  expect_gather(50, worst_result().coverage.total);
  EXPECT_EQ(report.program->launches_counted, 200);
}

TEST_F(RunOnGpu, SamplesAGraph) {
  EXPECT_EQ(run(planted("graph", 500)).program->launches_seen, 1100);
  expect_gather(worst_result().coverage.counted, worst_result().coverage.total);
}

TEST_F(RunOnGpu, CountsAGraphThatWasBuiltWithThePatchOut) {
  const Report& report = run(planted("graph", 2), {"--launches", "1"});
  EXPECT_EQ(report.program->launches_counted, 2);
  EXPECT_THAT(report.notes, Not(Contains(HasSubstr("uncounted"))));
}

TEST_F(RunOnGpu, LeavesCodeAloneWhileAGraphThatWasUpdatedWithoutThePatchLives) {
  const Report& report = run(planted("updated-graph", 100), {"--launches", "1"});
  EXPECT_THAT(report.notes, Contains(HasSubstr("Left 1 launch uncounted")));
  EXPECT_THAT(report.results, Not(Contains(Field(&Result::grid, Dim3{2}))));
  EXPECT_THAT(report.results, Contains(Field(&Result::grid, Dim3{3})));
}

TEST_P(EitherSource, SparesAConditionalGraphAndCountsAgainWhenItIsGone) {
  const Report& report = run(planted("conditional-graph", 30));
  EXPECT_THAT(report.results, Contains(Field(&Result::grid, Dim3{3})));
  if (via() == Via::trace) {
    EXPECT_THAT(report.notes, Contains(HasSubstr("conditional node")));
  }
}

class Counters : public RunOnGpu {
  Via via() const override { return Via::counters; }
};

TEST_F(Counters, LeaveGraphsUncountedAndCountWhatFollowsThem) {
  const Report& report = run(planted("updated-graph", 10), kAll);
  EXPECT_EQ(report.program->launches_counted, 2);
  EXPECT_THAT(report.notes, Contains(HasSubstr("Left 40 launches uncounted")));
}

TEST_F(Counters, SayWhyAProgramHangsWhileItDoes) {
  run(Words{"timeout", "-s", "KILL", "20"} + planted("together"), {}, 4);
  EXPECT_THAT(run_.output, StartsWith("coalcheck: CUPTI is holding the program back"));
}

// The seed also picks the number of threads.
class Soak : public RunOnGpu, public testing::WithParamInterface<int> {
  Via via() const override { return source_; }

 protected:
  Via source_ = Via::trace;
};

TEST_P(Soak, ComputesWhatItDoesUnprofiled) {
  const Words program = {compile("soak", {"-lineinfo"}, kPrograms + "soak.cu"),
                         compile("soak.cubin", {"-cubin", "-lineinfo"}, kPrograms + "soak.cu"),
                         std::to_string(GetParam()), "400"};
  const ToolRun unprofiled = run_tool(program);
  ASSERT_THAT(unprofiled.output, StartsWith("checksums: "));
  for (const Via source : {Via::trace, Via::counters}) {
    source_ = source;
    EXPECT_GT(run(program).program->launches_counted, 0);
    EXPECT_THAT(run_.output, HasSubstr(unprofiled.output));
  }
}

INSTANTIATE_TEST_SUITE_P(, Soak, testing::Range(0, 8));

// Only the order is asserted, as other tests may share the GPU.
TEST_F(RunOnGpu, TimesTheLaunchesThatItDoesNotCount) {
  const KernelTime small = run(planted("plain", 10)).results.at(0).kernel_time.value();
  const KernelTime large = run(planted("large", 10)).results.at(0).kernel_time.value();
  EXPECT_THAT(large.launches, testing::AllOf(testing::Ge(1), testing::Le(7)));
  EXPECT_GT(large.ns, small.ns);
  EXPECT_EQ(run(planted("plain", 10), kAll).results.at(0).kernel_time, std::nullopt);
  EXPECT_THAT(run_.report.notes, Contains(HasSubstr("No time was measured for 1 of 1 result.")));
}

TEST_P(EitherSource, LetsKernelsRunTogether) {
  // CUPTI waits for running kernels before a kernel's first launch.
  const Words program = planted(via() == Via::trace ? "together" : "apart-then-together", 100);
  EXPECT_GE(run(program).program->launches_seen, 200);
  const Report& report = run(program, kAll);
  EXPECT_EQ(report.program->launches_counted, report.program->launches_seen);
  ASSERT_THAT(report.results, SizeIs(2));
  for (const Result& result : report.results) {
    ASSERT_THAT(result.accesses, SizeIs(1));
    EXPECT_EQ(result.accesses[0].op, result.name == "await_flag" ? Op::load : Op::store);
  }
}

TEST_P(EitherSource, FollowsThreadsWithTheirOwnStreams) {
  EXPECT_EQ(run(planted("threads", 100), kAll).program->launches_counted, 400);
  EXPECT_EQ(run(planted("threads", 2000)).program->launches_seen, 8000);
  expect_found(Cause::strided);
}

TEST_P(EitherSource, FollowsOtherLaunchCallsAndANewContext) {
  run(planted("other-calls"));
  expect_gather(3, 3);
}

TEST_P(EitherSource, KeepsRangesApart) {
  const Report& report = run(planted("ranges"));
  ASSERT_THAT(report.results, SizeIs(2));
  EXPECT_EQ(report.results[0].nvtx_range, "step/gather");
  EXPECT_EQ(report.results[1].nvtx_range, "step");
}

TEST_P(EitherSource, ReportsAfterAnAbruptEnd) {
  run(planted("_exit", 2));
  expect_gather(2, 2);
  for (const char* scenario : {"abort", "fault"}) {
    run(planted(scenario, 2), {}, 4);
    expect_gather(2, 2);
  }
}

TEST_P(EitherSource, MergesTwoProcesses) {
  EXPECT_EQ(
      run(Words{"sh", "-c", R"("$@" & "$@" && wait $!)", "sh"} + planted("plain", 2)).program->processes, 2);
  expect_gather(4, 4);
}

TEST_P(EitherSource, FindsTheLineInASeparatelyCompiledCallee) {
  run({compile("separate", {"-lineinfo", "-rdc=true"}, kPlantedSource), "callee"});
  expect_found(Cause::strided, "in a callee");
  run(planted("callee"));
  expect_found(Cause::strided, "in a callee");
}

TEST_P(EitherSource, KeepsTheCallersOfAnInlinedHelperApart) {
  run(planted("callers"));
  expect_found(Cause::strided, "the far caller");
  EXPECT_EQ(worst().traffic, Traffic::of_sectors(1, 32, 4));
  EXPECT_THAT(text_of(run_.report, worst().stack.at(0)), HasSubstr("int element("));
}

TEST_P(EitherSource, CountingNoKernelIsNoPass) {
  EXPECT_THAT(run(planted("plain"), {"--kernel", "^scatter"}, 3).notes,
              Contains(HasSubstr("left out 1 launch")));
}

INSTANTIATE_TEST_SUITE_P(, EitherSource, testing::Values(Via::trace, Via::counters),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST_F(RunOnGpu, KeepsTheNodesOfABranchingGraphApart) {
  const Report& report = run(planted("branches", 3), kAll);
  ASSERT_EQ(report.results.size(), 4) << run_.output;
  expect_gather(3, 3);
  for (size_t row = 0; row < 4; ++row) {
    EXPECT_EQ(report.results[row].global_traffic().excess_bytes(),
              3 * (kPlanted.sectors >> row) * 32 - 3 * 4096);
  }
}

TEST_F(RunOnGpu, NamesAllocationsAndFlagsPinnedMemory) {
  run(planted("plain"));
  EXPECT_EQ(worst().buffer, "device#2 (32 KiB)");
  EXPECT_FALSE(worst().pinned_host);
  run(planted("pinned"));
  EXPECT_EQ(worst().buffer, "pinned#1 (32 KiB)");
  EXPECT_TRUE(worst().pinned_host);
}

TEST_F(RunOnGpu, GivesOffsetsWithoutLineInformation) {
  run({compile("bare", {}, kPlantedSource), "plain"});
  EXPECT_EQ(worst().source.line, 0);
  EXPECT_TRUE(worst().instruction_offset.has_value());
  EXPECT_THAT(run_.output, HasSubstr("-lineinfo"));
}

TEST_F(RunOnGpu, SamplesTheBlocksOfALargeLaunchAndScalesThemUp) {
  const auto estimate = [&](const Words& flags) {
    const Result& result = run(planted("large"), flags).results.at(0);
    return static_cast<double>(result.global_traffic().sectors) * result.coverage.scale();
  };
  const double exact = estimate({"--exact"});
  EXPECT_FALSE(worst_result().coverage.sampled());
  EXPECT_NEAR(estimate({"--verbose"}), exact, exact / 100);
  EXPECT_GT(worst_result().coverage.one_block_in, 1);
  EXPECT_THAT(run_.output, HasSubstr("a sample of the blocks was counted"));
}

TEST_F(RunOnGpu, FindsALayoutThatOneLaunchInThousandsHas) {
  run(planted("rare-layout", 5000));
  expect_found(Cause::strided);
}

TEST_F(RunOnGpu, MissesNothingWhileItStandsAside) {
  const Report& report = run(planted("routine", 100'000));
  EXPECT_EQ(report.program->launches_seen, 200'002);
  std::map<std::string, uint64_t> launches;
  std::set<Verdict> verdicts;
  for (const Result& result : report.results) {
    launches[result.name] += result.coverage.total;
    if (result.name == "gather") verdicts.insert(result.verdict);
  }
  EXPECT_EQ(launches, (std::map<std::string, uint64_t>{{"call", 1}, {"gather", 200'001}}));
  EXPECT_EQ(verdicts, (std::set{Verdict::coalesced, Verdict::uncoalesced}));
}

TEST_F(RunOnGpu, CountsSharedMemoryAndCopiesAsTheCpuDoes) {
  const auto sums = [](const Report& report) {
    std::map<std::tuple<std::string, Space, Op>, Traffic> all;
    for (const Result& result : report.results) {
      for (const Access& row : result.accesses) all[{result.name, row.space, row.op}] += row.traffic;
    }
    return all;
  };
  const CliRun on_cpu = run_coalcheck({"run", "--via", "cpu", "--", kPrograms + "banks.cu"});
  ASSERT_THAT(on_cpu.report.results, SizeIs(10)) << on_cpu.output;
  EXPECT_EQ(sums(run({compile("banks", {"-lineinfo"}, kPrograms + "banks.cu")})), sums(on_cpu.report));

  const auto finding_of = [&](const std::string& kernel) {
    return std::ranges::find(run_.report.results, kernel, &Result::name)->findings.at(0);
  };
  EXPECT_THAT(finding_of("transpose").remedies.at(0).code, HasSubstr("__shared__ float tile[32][32 + 1];"));
  EXPECT_THAT(finding_of("copy_into_columns").evidence, HasSubstr("lanes land 128 B apart"));
}

// These need PyTorch, Triton and CuPy.
class PythonOnGpu : public RunOnGpu {
  void SetUp() override {
    RunOnGpu::SetUp();
    if (IsSkipped()) return;
    const char* check =
        "import importlib.util as u; assert all(map(u.find_spec, ['torch', 'triton', 'cupy']))";
    if (!run_tool({"env", "python3", "-c", check}).succeeded) GTEST_SKIP() << "no PyTorch, Triton or CuPy";
  }
};

TEST_F(PythonOnGpu, Triton) {
  run(python("triton_kernel.py"));
  expect_found(Cause::strided);
  EXPECT_EQ(worst().source.file, kPrograms + "triton_kernel.py");
  EXPECT_THAT(worst_result().notes, Contains(HasSubstr("only remedies for its data")));
}

TEST_F(PythonOnGpu, CuPy) {
  run(python("cupy_kernel.py"));
  EXPECT_EQ(worst_result().name, "shifted");
  EXPECT_EQ(worst().cause, Cause::misaligned) << run_.output;
  EXPECT_EQ(worst().source.line, 3);
}

TEST_F(PythonOnGpu, TransposedViewUnderTorchrun) {
  const Report& report = run({"python3", "-m", "torch.distributed.run", "--nproc-per-node=2",
                              "--master-addr=127.0.0.1", kPrograms + "transposed_view.py"});
  SCOPED_TRACE(run_.output);
  EXPECT_THAT(worst_result().name, StartsWith("elementwise_kernel<"));
  EXPECT_EQ(worst_result().nvtx_range, "planted");
  EXPECT_EQ(worst_result().coverage.counted, 2);
  EXPECT_EQ(worst().cause, Cause::strided);
  EXPECT_EQ(report.program->launches_counted, report.program->launches_seen);
}

TEST_F(PythonOnGpu, BlamesEachMarkedLine) {
  std::map<std::string, Cause> causes;  // By the comment on the line.
  for (const Result& result : run(python("blame.py")).results) {
    for (const Finding& finding : result.findings) {
      if (finding.gain < 1.25) continue;
      for (const SourceLine& frame : finding.stack) {
        const std::string text = text_of(run_.report, frame);
        if (const size_t at = text.find("# "); at != std::string::npos) {
          causes[text.substr(at + 2)] = finding.cause;
        }
      }
    }
  }
  const std::map<std::string, Cause> expected = {{"in a module", Cause::unaligned_operand},
                                                 {"graphed", Cause::mixed_layouts},
                                                 {"compiled", Cause::strided},
                                                 {"gathers", Cause::scattered},
                                                 {"copies", Cause::mixed_layouts},
                                                 {"changes late", Cause::mixed_layouts}};
  EXPECT_THAT(causes, testing::IsSupersetOf(expected)) << run_.output;
}

struct Loop {
  Words arguments;
  const char* advice;  // Null if there must be none.
};

class LoopOnGpu : public PythonOnGpu, public testing::WithParamInterface<Loop> {};

TEST_P(LoopOnGpu, GetsTheAdviceThatHelps) {
  const auto& [arguments, advice] = GetParam();
  const Step step = run(Words{"python3", "tests/data/cases/python/steps.py"} + arguments).step.value();
  RecordProperty("report", run_.output);
  EXPECT_EQ(step.mended_ns < step.ns, advice != nullptr) << run_.output;
  std::vector<std::string> given;
  for (const Result& result : run_.report.results) {
    for (const Finding& finding : result.findings) {
      if (finding.step_saved_ns > 0) given.push_back(finding.remedies.at(0).text);
    }
  }
  if (advice != nullptr) {
    EXPECT_THAT(given, Contains(HasSubstr(advice))) << run_.output;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , LoopOnGpu,
    testing::Values(Loop{{"group_norm"}, nullptr}, Loop{{"group_norm", "changed"}, "Go back"},
                    Loop{{"batch_norm"}, "channels_last"}, Loop{{"recurrent"}, "1152"},
                    Loop{{"growing_cache"}, "buffer"}, Loop{{"pair_features"}, "index_select"},
                    Loop{{"compiled_head"}, "51872"}, Loop{{"host_paced"}, nullptr}),
    [](const auto& each) { return fmt::to_string(fmt::join(each.param.arguments, "_")); });

TEST_F(PythonOnGpu, ProfilesBlocksOfItsOwn) {
  const std::string build = std::filesystem::path(COALCHECK).parent_path();
  const ToolRun blocks =
      run_tool(Words{"env", "PYTHONPATH=python", "COALCHECK_BUILD_DIR=" + build} + python("blocks.py"));
  EXPECT_THAT(blocks.output, testing::EndsWith("finished\n"));
}

TEST_F(PythonOnGpu, MakesWayForItsProfiler) {
  const std::string build = std::filesystem::path(COALCHECK).parent_path();
  const Words script =
      Words{"env", "PYTHONPATH=python", "COALCHECK_BUILD_DIR=" + build} + python("beside_profiler.py");
  for (const char* moment : {"first", "after_kernels", "after_block"}) {
    EXPECT_THAT(run_tool(script + Words{moment}).output, HasSubstr("finished\n")) << moment;
  }
}

TEST_F(PythonOnGpu, TrainingGivesTheSameLoss) {
  const auto loss_in = [](const std::string& output) {
    const size_t start = output.find("\"loss\"");
    return output.substr(start, output.find('}', start) - start);
  };
  const Words training = python("transformer.py") + Words{"20", "--repeatable"};
  EXPECT_THAT(run(training).results, Not(IsEmpty()));
  EXPECT_EQ(loss_in(run_.output), loss_in(run_tool(training).output));
}

class GraphsOfPyTorch : public PythonOnGpu, public testing::WithParamInterface<Via> {
  Via via() const override { return GetParam(); }
};

TEST_P(GraphsOfPyTorch, RunToTheirEnd) {
  EXPECT_THAT(run({"python3", "tests/data/cases/gates/graph_replay.py"}).results, Not(IsEmpty()));
  EXPECT_THAT(run_.output, HasSubstr("finished\n"));
}

INSTANTIATE_TEST_SUITE_P(, GraphsOfPyTorch, testing::Values(Via::trace, Via::counters),
                         [](const auto& each) { return std::string(name_of(each.param)); });

TEST_F(PythonOnGpu, SaysThatTheProgramWantsCupti) {
  const CliRun run = run_coalcheck(Words{"run", "--via", "trace", "--"} + python("own_profiler.py"));
  EXPECT_EQ(run.exit_code, 0) << run.output;
  EXPECT_THAT(run.report.notes, Contains(HasSubstr("PyTorch's profiler")));
}

}  // namespace
}  // namespace coalcheck::pipeline
