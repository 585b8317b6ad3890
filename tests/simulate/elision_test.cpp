// Straight runs leave out the ops whose results are known already. No kernel may be able to tell.
#include <algorithm>

#include "harness/harness.h"
#include "launch/contents.h"
#include "simulate/observer.h"

namespace coalcheck::test {
namespace {

using simulate::Elision;
using testing::ElementsAre;

// Thread `t` of block `b` stores `v` to its own word. Word n of `in` holds n, up to 255.
launch::Launch launch_with(const std::string& body, const std::string& shape) {
  launch::Launch launch = launch_of_ptx(R"(
.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 out, .param .u64 in) {
  .reg .b32 t, b, n, own, v, r<9>;
  .reg .b64 to, from, place, w<9>;
  .reg .pred p;
  ld.param.u64 to, [out];
  ld.param.u64 from, [in];
  mov.u32 t, %tid.x;
  mov.u32 b, %ctaid.x;
  mov.u32 n, %ntid.x;
  mad.lo.u32 own, b, n, t;
)" + body + R"(
  mul.wide.u32 w0, own, 4;
  add.u64 place, to, w0;
  st.global.u32 [place], v;
  ret;
})",
                                        "k<<<" + shape + ">>>(out, in)");
  launch.buffers.at(1) = {"in", 1024, launch::iota_contents(ptx::kU32), true};
  return launch;
}

struct EveryOp : simulate::Observer {
  bool wants_ops() const override { return true; }
};

// An observer of ops makes the interpreter execute them all. Short turns end a run at every op.
std::vector<uint32_t> output_however_run(const launch::Launch& launch) {
  EveryOp observer;
  simulate::Options options{.exact = true, .keep_memory = true};
  options.observer_for = [&](unsigned) -> simulate::Observer& { return observer; };
  const simulate::Outcome whole = execute(launch, options);
  for (const uint64_t steps : {1, 2, 3, 5, 1000}) {
    const auto outcome = execute(launch, {.exact = true, .keep_memory = true, .steps_per_turn = steps});
    EXPECT_EQ(outcome.buffers[0], whole.buffers[0]) << steps;
    EXPECT_EQ(outcome.work, whole.work) << steps;
    EXPECT_EQ(row(outcome.result, "out", Op::store).traffic, row(whole.result, "out", Op::store).traffic);
  }
  return values_of<uint32_t>(whole.buffers[0]);
}

TEST(Elision, LeavesOnlyTheWorkOfAShortKernel) {
  const launch::Launch launch = launch_with(R"(
  shl.b32 r1, n, 2;
  cvt.u64.u32 w1, own;
  shl.b64 w2, w1, 2;
  add.u64 w3, from, w2;
  ld.global.u32 r2, [w3];
  add.u32 v, r1, r2;)",
                                            "3, 2");
  EXPECT_THAT(output_however_run(launch), ElementsAre(8, 9, 10, 11, 12, 13));
  const auto program = simulate::lower(*launch.code, launch.symbol);
  const auto count = [&](Elision elision) {
    return std::ranges::count(program->ops, elision, &simulate::MicroOp::elision);
  };
  EXPECT_EQ(count(Elision::hoisted), 3);
  EXPECT_EQ(count(Elision::aliased), 3);
  EXPECT_EQ(count(Elision::folded), 5);
  EXPECT_EQ(program->layout_count, 1);
}

TEST(Elision, AValueThatABranchSkipsStaysZero) {
  const launch::Launch launch = launch_with(R"(
  setp.eq.u32 p, b, 1;
  @p bra skipped;
  add.u32 r1, n, 6;
  add.u32 r2, b, 10;
skipped:
  add.u32 v, r1, r2;)",
                                            "3, 1");
  EXPECT_THAT(output_however_run(launch), ElementsAre(17, 0, 19));
}

TEST(Elision, AnAddressKeepsTheIndexThatItWasMadeFrom) {
  const launch::Launch launch = launch_with(R"(
  mov.u32 r1, own;
  mul.wide.u32 w1, r1, 4;
  add.u64 w2, from, w1;
  mul.lo.u32 r1, b, 50;
  ld.global.u32 v, [w2];)",
                                            "3, 2");
  EXPECT_THAT(output_however_run(launch), ElementsAre(0, 1, 2, 3, 4, 5));
}

// The third block's indices follow each other as words, as the first two blocks' do. Its addresses don't.
TEST(Elision, AnIndexThatWrapsAroundLeadsFarAway) {
  for (const auto& [type, first] : {std::pair("s32", INT32_MAX - 4U), std::pair("u32", UINT32_MAX - 4)}) {
    const std::string body = fmt::format(R"(
  sub.u64 w1, from, {};
  add.u32 r1, own, {};
  mul.wide.{} w2, r1, 4;
  add.u64 w3, w1, w2;
  ld.global.u32 v, [w3];)",
                                         4 * uint64_t{first}, first, type);
    EXPECT_THAT(output_however_run(launch_with(body, "2, 2")), ElementsAre(0, 1, 2, 3));
    EXPECT_FAILURE(2, "thread .1, 0, 0. of block .2, 0, 0.", execute(launch_with(body, "3, 2")));
  }
}

}  // namespace
}  // namespace coalcheck::test
