#include <sys/stat.h>

#include "pipeline/recorded.h"
#include "support/text.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kVersion1 = "tests/data/recording-v1/follow.launch";

class Recordings : public testing::Test {
 protected:
  CliRun record(const Words& flags = {}, const std::string& program = kPrograms + "recorded.cu") {
    return run_coalcheck(Words{"run", "--via", "cpu", "--record", saved_} + flags + Words{program});
  }
  std::string write(const std::string& name, const std::string& content) {
    write_file(folder_.path() / name, content);
    return folder_.path() / name;
  }
  CliRun replay_edited(const std::string& before, const std::string& after) {
    const std::string source = read_file(kRecordedKernels, 1 << 20);
    EXPECT_THAT(source, HasSubstr(before));
    return replay(kVersion1, write("edited.cu", replace_all(source, before, after)));
  }
  static void expect_refusal(const CliRun& done, const std::string& words) {
    EXPECT_EQ(done.exit_code, 2);
    EXPECT_THAT(done.output, HasSubstr(words));
  }

  const TemporaryFolder folder_;
  const fs::path saved_ = folder_.path() / "new/folder";
};

TEST_F(Recordings, GiveTheLaunchesOfAProgramAgain) {
  const CliRun done = record();
  ASSERT_EQ(done.exit_code, 0) << done.output;
  expect_same_launches(done.report, saved_, "cpu");
}

TEST_F(Recordings, AreMadeOnlyOfTheChosenLaunches) {
  const CliRun done = record({"--kernel", "strided", "--skip", "1"});
  EXPECT_THAT(done.report.notes, Contains(HasSubstr(": strided.launch.")));
  EXPECT_EQ(std::distance(fs::directory_iterator(saved_), {}), 1);
  EXPECT_EQ(replay(saved_ / "strided.launch").report.results.at(0).verdict, Verdict::uncoalesced);
}

TEST_F(Recordings, LeaveOutWhatIsOverTheLimit) {
  const std::string source = write("large.cu", R"(
__global__ void pick(float* out, const int* index) { out[threadIdx.x] = index[index[threadIdx.x]]; }
int main() {
  float* out;
  int* index;
  cudaMalloc(&out, 128);
  cudaMalloc(&index, 3ULL << 30);
  pick<<<1, 32>>>(out, index);
})");
  EXPECT_THAT(record({}, source).report.notes, Contains(HasSubstr("lacks the contents of 'index'")));
  EXPECT_THAT(replay(saved_ / "pick.launch", source).report.results.at(0).accesses,
              Contains(testing::Field(&Access::missing_data, ElementsAre("index"))));
}

TEST_F(Recordings, NeedAFolderBeforeTheProgramRuns) {
  const CliRun done = run_coalcheck({"run", "--record", write("file", ""), "--", "echo", "has run"});
  expect_refusal(done, "cannot make the folder");
  EXPECT_THAT(done.output, testing::Not(HasSubstr("has run")));
}

// It was recorded on an H200.
TEST_F(Recordings, OfVersion1StillOpen) {
  const CliRun done = replay(kVersion1);
  ASSERT_EQ(done.exit_code, 0) << done.output;
  EXPECT_EQ(done.report.results.at(0).grid, Dim3{8});
  EXPECT_EQ(done.report.results.at(0).global_traffic().excess_bytes(), 16 * 12 * 32);
}

TEST_F(Recordings, RunTheKernelAsItIsNow) {
  const CliRun done = replay_edited("[i] * settings.step", "[i]");
  EXPECT_EQ(done.report.results.at(0).global_traffic().excess_bytes(), 0);
  EXPECT_EQ(
      replay_edited("follow(float* out, const Rows* rows)", "follow(float* __restrict__ out, Rows* rows)")
          .exit_code,
      0);
  // A variable that the program left alone takes its new initializer.
  expect_refusal(replay_edited("{0, 32}", "{0, 64}"), "of 'out', past the end");
}

TEST_F(Recordings, RefuseAChangedSignature) {
  expect_refusal(replay_edited("const Rows* rows)", "const Rows* rows, int n)"),
                 "now:  follow(float*, Rows const*, int)");
  expect_refusal(replay_edited("follow(float*", "follow(int*"), "the parameters of follow have changed");
  expect_refusal(replay_edited("void follow", "void chase"), "has no such kernel");
  expect_refusal(replay_edited("int step;", "int step, more[4];"), "'settings' had 16 B");
}

TEST_F(Recordings, StandInAListOfChecks) {
  fs::copy(kRecordedKernels, folder_.path());
  fs::copy(kVersion1, folder_.path());
  const CliRun done = run_coalcheck({"check", write("coalcheck.json", R"json({"schema_version": 1, "checks": [
      {"file": "kernels.cu", "launch": ["real: follow.launch", "strided<<<4, 64>>>(out, in, 1)"]}]})json")});
  EXPECT_EQ(done.exit_code, 1) << done.output;
  EXPECT_EQ(done.report.results.at(0).label, "real");
  EXPECT_EQ(done.report.results.at(0).verdict, Verdict::uncoalesced);
  EXPECT_EQ(done.report.results.at(1).verdict, Verdict::coalesced);
}

TEST_F(Recordings, ThatAreDamagedAreRefused) {
  const std::string good = read_file(kVersion1, 1 << 20);
  const auto with = [&](size_t offset, char byte) { return std::string(good).replace(offset, 1, 1, byte); };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is not a recording"},
      {good.substr(0, 20), "cut short"},
      {good.substr(0, good.size() - 1), "cut short"},
      {good + "more", "goes on after its end"},
      {with(16, 2), "of version 2"},
      {with(23, 0x7f), "more than the limit of 1 GiB"},
      {with(200, static_cast<char>(~good[200])), "can't be unpacked"}};
  for (const auto& [bytes, words] : cases) expect_refusal(replay(write("bad.launch", bytes)), words);
  const fs::path pipe = folder_.path() / "pipe.launch";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  expect_refusal(replay(pipe), "not a regular file");
  expect_refusal(replay("absent.launch"), "cannot read 'absent.launch'");
}

}  // namespace
}  // namespace coalcheck::pipeline
