// Memory that outlives a launch.
#include "simulate/device.h"

#include <cstring>

#include "harness/harness.h"
#include "simulate/host.h"
#include "simulate/machine/marks.h"
#include "simulate/observer.h"

namespace coalcheck::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr const char* kModule = R"(.version 8.0 .target sm_90 .address_size 64
.global .u32 other;
.global .u32 tickets = 10;
// Each block takes a ticket, and counts itself in the word that the ticket names.
.entry take(.param .u64 out) {
  .reg .b32 t; .reg .b64 p;
  ld.global.u32 t, [other]; ld.param.u64 p, [out];
  atom.global.add.u32 t, [tickets], 1; sub.u32 t, t, 10; mad.wide.u32 p, t, 4, p; red.global.add.u32 [p], 1; ret;
}
.entry scale(.param .u64 data) {
  .reg .b32 t, v; .reg .b64 p;
  ld.param.u64 p, [data]; mov.u32 t, %ctaid.x; mad.wide.u32 p, t, 4, p;
  ld.global.u32 v, [p]; ld.global.u32 t, [tickets]; mul.lo.u32 v, v, t; st.global.u32 [p], v; ret;
})";

class OneDevice : public testing::Test {
 protected:
  simulate::Outcome run(const std::string& kernel, uint32_t blocks, simulate::Options options = {}) {
    launch::Launch launch{.code = code, .symbol = kernel, .grid = {blocks}};
    launch.parameters.resize(sizeof data);
    std::memcpy(launch.parameters.data(), &data, sizeof data);
    options.exact = true;
    options.workers = 3;
    return simulate::run(device, *simulate::lower(*code, kernel), launch, options);
  }
  std::vector<int> words(uint64_t address, size_t count) {
    return values_of<int>(device.read(address, 4 * count));
  }

  const std::shared_ptr<const launch::Code> code = launch_of_ptx(kModule, "take<<<1, 1>>>(out)").code;
  simulate::Device device;
  const uint64_t data = device.allocate({.name = "data", .size_bytes = 400, .given = true});
};

TEST_F(OneDevice, ALaunchReadsWhatTheOneBeforeWrote) {
  run("take", 3);
  EXPECT_EQ(run("scale", 4).result.accesses.at(0).buffer, "data");
  EXPECT_THAT(words(data, 4), ElementsAre(13, 13, 13, 0));
}

TEST_F(OneDevice, BlocksThatDependOnEachOtherRunOnce) {
  run("take", 60);
  run("take", 40, {.counts = false});
  EXPECT_THAT(words(data, 100), Each(1));
}

TEST_F(OneDevice, TheHostCanSetAVariable) {
  const uint64_t tickets = device.variable_address(*code, "tickets");
  device.write(tickets, std::as_bytes(std::span<const int>(std::array{12})));
  run("take", 1);
  EXPECT_THAT(words(data, 3), ElementsAre(0, 0, 1));
  EXPECT_THAT(words(tickets, 1), ElementsAre(13));
}

TEST_F(OneDevice, EachWorkerHasAnObserverOfItsOwn) {
  struct BlockCounter : simulate::Observer {
    void block_ended(bool) override { ++blocks; }
    int blocks = 0;
  };
  std::array<BlockCounter, 3> counters;
  run("scale", 100,
      {.observer_for = [&](unsigned worker) -> simulate::Observer& { return counters.at(worker); }});
  EXPECT_EQ(counters[0].blocks + counters[1].blocks + counters[2].blocks, 100);
}

TEST_F(OneDevice, RefusesAddressesThatItDidNotGive) {
  EXPECT_FAILURE(2, "8 B at byte 396 of 'data' lie outside its 400 B", device.read(data + 396, 8));
  EXPECT_FAILURE(2, "no allocation starts", device.release(data + 4));
  EXPECT_FAILURE(2, "doesn't define the variable 'none'", device.variable_address(*code, "none"));
  device.release(data);
  EXPECT_FAILURE(2, "in no allocation", device.read(data, 4));
  EXPECT_FAILURE(2, "in no buffer", run("scale", 1));
}

TEST(Marks, TakeLittleRoomOncePackedAndComeBackTheSame) {
  simulate::Marks marks;
  std::fill_n(marks.page(7, true, simulate::Mark::of(4, 0)) + 100, 1024, simulate::Mark::of(0, 9));
  marks.pack();
  EXPECT_LT(marks.size_bytes(), 100U);
  EXPECT_EQ(marks.page(8, false, {}), nullptr);
  const simulate::Mark* page = marks.page(7, false, {});
  const auto sources = [&](size_t byte) { return page[byte].sources(1); };
  EXPECT_THAT((std::array{sources(99), sources(100), sources(1123), sources(1124), sources(4095)}),
              ElementsAre(4, 1, 1, 4, 4));
}

// The kernel overwrites the word that it read, and in one version, first traps unless that is zero.
TEST(Originals, LetABlockRunAgainAsItRan) {
  for (const bool steers : {false, true}) {
    const std::string ptx = fmt::format(R"(.version 8.0 .target sm_90 .address_size 64
.entry k(.param .u64 data) {{
  .reg .b32 v; .reg .b64 a; .reg .pred p;
  ld.param.u64 a, [data]; ld.global.u32 v, [a]; {} add.u32 v, v, 1; st.global.u32 [a], v; ret;
}})",
                                        steers ? "setp.ne.u32 p, v, 0; @p trap;" : "");
    simulate::Device device(true);
    const auto storage = std::make_shared<std::array<std::byte, simulate::kPageBytes>>();
    const uint64_t data = device.allocate(
        {.name = "data", .size_bytes = 4, .given = true, .storage = {storage, storage->data()}});
    launch::Launch launch{.code = launch_of_ptx(ptx, "k<<<1, 1>>>(data)").code, .symbol = "k"};
    launch.parameters.resize(sizeof data);
    std::memcpy(launch.parameters.data(), &data, sizeof data);
    const auto program = simulate::lower(*launch.code, "k");
    simulate::Host host;
    device.keep_originals(true);
    simulate::run(device, *program, launch, {.exact = true, .host = &host});
    simulate::Observer nobody;
    EXPECT_NO_THROW(simulate::run_blocks(*program, launch, std::array{Dim3{0, 0, 0}}, nobody,
                                         {.host = &host, .rewound = &device}));
    EXPECT_THAT(values_of<int>(device.read(data, 4)), ElementsAre(1));
  }
}

}  // namespace
}  // namespace coalcheck::test
