#include "cli/parse.h"

#include <gmock/gmock.h>

namespace coalcheck::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Parse : public testing::Test {
 protected:
  Invocation call(const std::vector<std::string>& arguments) { return parse(commands, arguments).invocation; }

  void expect_refused(const std::vector<std::string>& arguments, const std::string& message) {
    EXPECT_THAT([&] { call(arguments); }, ThrowsMessage<BadInput>(HasSubstr(message)));
  }

  bool quick = false;
  uint32_t top = 0;
  std::string via;
  std::optional<std::string> output;
  std::vector<std::string> sweeps;
  std::vector<Option> options = {flag("--quick", quick, ""), number("--top", "N", top, 1, 9, ""),
                                 choice("--via", {"cpu", "trace"}, via, ""),
                                 text("--json", "FILE", output, ""), texts("--sweep", "VALUES", sweeps, "")};
  std::vector<Command> commands = {
      {.options = options},
      {.name = "kernel", .operands = {"FILE", 1, 1, Operands::Rest::pass_on}, .options = options},
      {.name = "run",
       .operands = {"PROGRAM...", 1, Operands::kAny, Operands::Rest::is_program},
       .options = options}};
};

TEST_F(Parse, HandsOptionsTheirValuesAsTyped) {
  call({"--quick", "--top=3", "--json", "-", "--sweep", "[a,b]", "--sweep", "-1..3"});
  EXPECT_TRUE(quick);
  EXPECT_EQ(top, 3);
  EXPECT_EQ(output, "-");
  EXPECT_THAT(sweeps, ElementsAre("[a,b]", "-1..3"));
}

TEST_F(Parse, LeavesAProgramItsOwnArguments) {
  EXPECT_THAT(call({"run", "--", "app", "--quick", "--", "[1,2]", "", "--help"}).operands,
              ElementsAre("app", "--quick", "--", "[1,2]", "", "--help"));
  EXPECT_THAT(call({"run", "app", "--quick", "--", "-h"}).operands,
              ElementsAre("app", "--quick", "--", "-h"));
  EXPECT_FALSE(quick);
}

TEST_F(Parse, PassesCompilerFlagsOnButNotTypos) {
  const Invocation invocation =
      call({"kernel", "-std=c++17", "a.cu", "--quick", "--threads", "2", "--dopt=on"});
  EXPECT_THAT(invocation.operands, ElementsAre("a.cu"));
  EXPECT_THAT(invocation.passed_on, ElementsAre("-std=c++17", "--threads", "2", "--dopt=on"));
  expect_refused({"kernel", "a.cu", "--quik"}, "Did you mean '--quick'?");
}

TEST_F(Parse, LeavesACompilersOptionItsValue) {
  const Invocation invocation = call({"kernel", "-isystem", "inc", "-Xcompiler", "--quick", "a.cu", "-Xptxas",
                                      "--help", "--json", "-Xcompiler", "--top", "2"});
  EXPECT_THAT(invocation.operands, ElementsAre("a.cu"));
  EXPECT_THAT(invocation.passed_on, ElementsAre("-isystem=inc", "-Xcompiler=--quick", "-Xptxas=--help"));
  EXPECT_FALSE(quick);
  EXPECT_EQ(output, "-Xcompiler");
  EXPECT_EQ(top, 2);
}

TEST_F(Parse, TakesOurOptionsAfterASourceThatIsRun) {
  EXPECT_THAT(call({"run", "--top", "2", "-O3", "main.cu", "--json", "r.json", "more.cu", "-Xlinker",
                    "--quick", "--", "--quick", "--"})
                  .operands,
              ElementsAre("main.cu", "-O3", "more.cu", "-Xlinker=--quick", "--", "--quick", "--"));
  EXPECT_EQ(output, "r.json");
  EXPECT_FALSE(quick);
  expect_refused({"run", "main.cu", "--jsn", "r.json"}, "Did you mean '--json'?");
  EXPECT_THAT(call({"run", "make", "main.cu", "--quick"}).operands,
              ElementsAre("make", "main.cu", "--quick"));
}

TEST_F(Parse, NamesWhatIsWrong) {
  expect_refused({"kernl"}, "Did you mean 'kernel'?");
  expect_refused({"--via", "cpuu"}, "Did you mean 'cpu'?");
  expect_refused({"--top", "-1"}, "--top takes a whole number from 1 to 9, not '-1'");
  expect_refused({"--top", "1", "--top", "2"}, "more than once");
  expect_refused({"--top"}, "--top needs a value");
  expect_refused({"--quick=no"}, "quick");
  expect_refused({"--json", "--quick"}, "--json needs a file");
  expect_refused({"--quick", "stray"}, "unexpected argument 'stray'");
  expect_refused({"run"}, "Usage: coalcheck run");
}

TEST_F(Parse, GivesHelpBeforeComplaining) {
  EXPECT_EQ(parse(commands, {"kernel", "--help"}).action, Parsed::Action::show_help);
  EXPECT_EQ(parse(commands, {"help", "run"}).command->name, "run");
}

}  // namespace
}  // namespace coalcheck::cli
