#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>

#include "inject/books.h"
#include "support/error.h"
#include "types/omission_kind.h"

namespace coalcheck::inject {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

const Selection kAll{.launches = kAllLaunches};

std::vector<uint64_t> launches_by_variant(const Journal& journal) {
  std::vector<uint64_t> launches;
  for (const Journal::Variant& variant : journal.groups.at(0).variants) {
    launches.push_back(variant.counts.launches);
  }
  return launches;
}

TEST(Ledger, TheJournalIsUpToDateWithoutBeingClosed) {
  Books books;
  Counts counts = loads(8);
  counts.not_judged = {{{"", "kernel", 0x80}, {{}, OmissionKind::bulk_copy}}};
  books.ledger.add_device({"NVIDIA H100", Arch{90}, {.sms = 132}});
  books.ledger.add_problem("it broke");
  books.ledger.add_problem("it broke");
  books.launch(counts, "step");
  books.launch(counts, "step");

  const Journal journal = books.journal();
  EXPECT_FALSE(journal.damaged);
  EXPECT_EQ(journal.header.launches_seen, 2);
  EXPECT_THAT(journal.devices, ElementsAre(GpuIdentity{"NVIDIA H100", Arch{90}}));
  EXPECT_EQ(journal.devices.at(0).sizes.sms, 132);
  EXPECT_THAT(journal.problems, ElementsAre("it broke"));
  ASSERT_THAT(journal.groups, SizeIs(1));
  EXPECT_EQ(journal.groups[0].nvtx_range, "step");
  EXPECT_EQ(journal.groups[0].record.shape, kShape);
  counts.accesses[0].second.traffic = Traffic::of_sectors(2, 16, 8);
  EXPECT_EQ(journal.groups[0].variants.at(0).counts.accesses, counts.accesses);
  EXPECT_EQ(journal.groups[0].variants.at(0).counts.not_judged, counts.not_judged);
}

TEST(Ledger, KeepsUnlikeLaunchesApartWhereverTheirBuffersAre) {
  Books books(kAll);
  for (const Counts& counts : {loads(4), loads(4, 64), loads(0), loads(4, 4), loads(4, 4100), loads(4, 8),
                               loads(128), loads(256), loads(256, 512), loads(256, 0, 0x50)}) {
    books.launch(counts);
  }
  EXPECT_THAT(launches_by_variant(books.journal()), ElementsAre(3, 2, 1, 1, 2, 1));
}

TEST(Ledger, StopsGrowingThoughNothingRepeats) {
  Books books(kAll);
  const auto used_after = [&](uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; ++i) {
      books.launch(loads(4), "", {{i + 1, 1, 1}, kShape.block}, "grids");
      books.launch(loads(4), "step " + std::to_string(i), kShape, "ranges");
      books.launch(loads(32 * (i + 1)), "", kShape, "layouts");
    }
    return books.journal().header.used_bytes;
  };
  const uint64_t used_bytes = used_after(0, 1100);
  EXPECT_EQ(used_after(1100, 2000), used_bytes);

  const Journal journal = books.journal();
  EXPECT_THAT(journal.groups, Contains(Field(&Journal::Group::nvtx_range, "step #")));
  EXPECT_EQ(journal.groups.back().record.caveats, kGridsVary);
  EXPECT_EQ(journal.groups.at(2).variants.back().counts.caveats, kUnlikeLaunches);
}

TEST(Ledger, OnlySeesKernelsThatAreNotSelected) {
  Books books({.kernel = "^copy<(float|int)>$"});
  EXPECT_FALSE(books.launch(loads(4), "", kShape, "_Z4copyIcEvPT_"));
  EXPECT_TRUE(books.launch(loads(4), "", kShape, "_Z4copyIfEvPT_"));
  EXPECT_EQ(books.journal().header.launches_seen, 2);
  EXPECT_THAT(books.journal().groups, SizeIs(1));
}

TEST(Ledger, LeavesNcclAloneUnlessAsked) {
  EXPECT_FALSE(Books().launch(loads(4), "", kShape, "_Z21ncclDevKernel_Genericv"));
  EXPECT_TRUE(Books({.kernel = "."}).launch(loads(4), "", kShape, "_Z21ncclDevKernel_Genericv"));
}

TEST(Ledger, SamplesTheBlocksOfALargeLaunchUnlessToldWhatToCount) {
  const auto one_block_in = [](const Selection& selection, uint32_t blocks) {
    Books books(selection);
    books.launch(loads(4), "", {{blocks, 1, 1}, kShape.block});
    return books.journal().groups.at(0).record.one_block_in;
  };
  EXPECT_EQ(one_block_in({}, 16'383), 1);
  EXPECT_EQ(one_block_in({}, 1 << 20), 256);
  EXPECT_EQ(one_block_in({.exact = true}, 1 << 20), 1);
  EXPECT_EQ(one_block_in(kAll, 1 << 20), 1);
}

TEST(Ledger, AResizedLaunchOpensOneSeriesForAllOfAboutItsSize) {
  Books books;
  const Ledger::Series& first = books.series("kernel", {{1000, 1, 1}, kShape.block});
  const Ledger::Series& resized = books.series("kernel", {{900, 1, 1}, kShape.block}, true);
  EXPECT_TRUE(resized.grids_vary);
  EXPECT_EQ(&books.series("kernel", {{800, 1, 1}, kShape.block}), &resized);
  EXPECT_EQ(&books.series("kernel", {{1000, 1, 1}, kShape.block}), &first);
}

TEST(Ledger, ARestartForgetsEarlierLaunchesAndTheirLateCounts) {
  Books books;
  const Ledger::Launch earlier = books.book({&books.series()}, loads(8));
  books.ledger.restart(std::nullopt);
  EXPECT_FALSE(books.launch(loads(8)));
  books.ledger.restart(Selection{});
  EXPECT_TRUE(books.launch(loads(4)));
  books.ledger.add(*earlier.group, loads(8));
  const Journal journal = books.journal();
  EXPECT_FALSE(journal.damaged);
  EXPECT_EQ(journal.header.launches_seen, 1);
  ASSERT_THAT(journal.groups, SizeIs(1));
  EXPECT_THAT(launches_by_variant(journal), ElementsAre(1));
}

pytorch::Caller on_line(uint32_t line) {
  const pytorch::Operator add{"aten::add", {{.type = 6, .rank = 1, .sizes = {64}, .steps = {1}}}, -1};
  return {{{{"a b/é.py", line}}, "layers.0", "Block", add}, "AddBackward0", add};
}

TEST(Ledger, CountsOnceForEachCallerAndKeepsIt) {
  Books books;
  const pytorch::Caller one = on_line(1), two = on_line(2);
  std::vector<bool> counted;
  for (const pytorch::Caller* caller : {&one, &one, &two, &two}) {
    counted.push_back(books.book({&books.series(), caller}, loads(4)).counted);
  }
  EXPECT_THAT(counted, ElementsAre(true, false, true, false));
  EXPECT_THAT(books.journal().groups,
              ElementsAre(Field(&Journal::Group::caller, one), Field(&Journal::Group::caller, two)));
}

TEST(Ledger, SharesUnfollowedLaunchesAmongTheLinesThatStillCall) {
  Books books;
  const pytorch::Caller setup = on_line(1), often = on_line(2), seldom = on_line(3);
  for (const pytorch::Caller* caller : {&setup, &often, &often, &seldom, &often, &often}) {
    books.book({&books.series(), caller}, loads(4));
  }
  for (int step = 0; step < 300; ++step) {
    Ledger::Launch launch{&books.series()};
    ASSERT_EQ(books.ledger.guess_caller(launch, ""), Ledger::News::none);
    EXPECT_FALSE(books.book(launch, loads(4)).counted);
  }
  std::vector<uint64_t> launches;
  for (const Journal::Group& group : books.journal().groups) launches.push_back(group.record.launches);
  EXPECT_THAT(launches, ElementsAre(1, 204, 101));

  Ledger::Launch launch{&books.series()};
  EXPECT_EQ(books.ledger.guess_caller(launch, "evaluation"), Ledger::News::kind);
  launch = {&books.series("other")};
  EXPECT_EQ(books.ledger.guess_caller(launch, ""), Ledger::News::kind);
}

TEST(Ledger, TalliesAHabitAsItWouldBookGuesses) {
  Books books;
  const pytorch::Caller setup = on_line(1), often = on_line(2), seldom = on_line(3);
  Ledger::Launch last;
  for (const pytorch::Caller* caller : {&setup, &often, &often, &seldom, &often, &often}) {
    last = books.book({&books.series(), caller}, loads(4));
  }
  const Ledger::Habit habit = books.ledger.habit_of(last, "");
  for (int step = 0; step < 300; ++step) ASSERT_NE(books.ledger.tally(habit, nullptr), nullptr);
  books.ledger.untally(books.ledger.tally(habit, nullptr));
  std::vector<uint64_t> launches;
  for (const Journal::Group& group : books.journal().groups) launches.push_back(group.record.launches);
  EXPECT_THAT(launches, ElementsAre(1, 204, 101));
  EXPECT_EQ(books.journal().header.launches_seen, 306);

  EXPECT_EQ(books.ledger.tally(books.ledger.habit_of(last, "evaluation"), nullptr), nullptr);
  books.ledger.restart(Selection{});
  EXPECT_EQ(books.ledger.tally(habit, nullptr), nullptr);
}

TEST(Ledger, TalliesNoLaunchWithNewArguments) {
  Books books;
  const auto with_stride = [](const int stride) {
    Arguments arguments;
    arguments.add(std::as_bytes(std::span(&stride, 1)));
    return arguments;
  };
  const Arguments usual = with_stride(1), other = with_stride(8);
  const Ledger::Launch first = books.book({.series = &books.series(), .arguments = &usual}, loads(4));
  const Ledger::Habit habit = books.ledger.habit_of(first, "");
  EXPECT_NE(books.ledger.tally(habit, &usual), nullptr);
  EXPECT_EQ(books.ledger.tally(habit, &other), nullptr);
  EXPECT_EQ(books.journal().groups.at(0).record.launches, 2);
}

TEST(Ledger, SamplesFewerBlocksOfAnOperatorThatNoDataSteers) {
  Books books;
  pytorch::Caller regular = on_line(1), indexed = on_line(2);
  regular.launching.name = "aten::add";
  indexed.launching.name = "aten::index_select";
  const auto one_block_in = [&](const pytorch::Caller* caller) {
    Ledger::Series& series = books.series("kernel", {{1 << 16, 1, 1}, {128, 1, 1}});
    return books.book({&series, caller}, loads(4)).group->record->one_block_in;
  };
  EXPECT_EQ(one_block_in(&regular), 512);
  EXPECT_EQ(one_block_in(&indexed), 16);
  EXPECT_EQ(one_block_in(nullptr), 16);
}

TEST(Ledger, NeverGuessesThatALaunchIsACompilersTrial) {
  Books books;
  pytorch::Caller tuner = on_line(1);
  tuner.call.is_tuning = true;
  books.book({&books.series(), &tuner}, loads(4));
  Ledger::Launch launch{&books.series()};
  EXPECT_EQ(books.ledger.guess_caller(launch, ""), Ledger::News::kind);
}

TEST(Journal, SaysThatItIsFullAndKeepsWhatItHas) {
  Books books;
  books.launch(loads(8));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{books.bytes().size(), before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(books.launch(loads(8), "", kShape, std::string(tight.rlim_cur, 'k')), CannotMeasure);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(books.journal().header.full, 1);
  EXPECT_THAT(launches_by_variant(books.journal()), ElementsAre(1));
}

TEST(Journal, ACutAnywhereIsReportedAsDamage) {
  Books books;
  books.launch(loads(8), "step");
  const std::string bytes = books.bytes();
  for (size_t size = 0; size < books.journal().header.used_bytes; ++size) {
    EXPECT_TRUE(read_journal(bytes.substr(0, size)).damaged) << size;
  }
  EXPECT_THAT(read_journal(std::string(4096, 'x')).groups, IsEmpty());
}

TEST(Options, SurviveTheEnvironment) {
  for (const Options& options :
       {Options{"/tmp/a b", "/lib/é.so", {"a=b|c", 7, kAllLaunches, 0.25, true}}, Options{"/tmp"}}) {
    for (const auto& [name, value] : to_environment(options)) setenv(name.c_str(), value.c_str(), 1);
    EXPECT_EQ(options_from_environment(), options);
  }
}

TEST(Ledger, AWithdrawnLaunchIsMissedAndNotLost) {
  Books books({.launches = 1});
  Ledger::Launch launch{&books.series()};
  books.ledger.plan({&launch, 1}, "");
  launch.made = launch.counted = true;
  books.ledger.book({&launch, 1});
  books.ledger.withdraw(*launch.group);
  EXPECT_EQ(books.journal().groups.at(0).record.started, 0);
  EXPECT_EQ(books.journal().groups.at(0).record.caveats, kMissed);
  EXPECT_TRUE(books.launch(loads(4))) << "the next takes its place";
}

TEST(Ledger, HiddenLaunchesAreSeenAndMissed) {
  Books books;
  books.ledger.book_hidden();
  books.ledger.book_hidden();
  const Journal journal = books.journal();
  EXPECT_EQ(journal.header.launches_seen, 2);
  ASSERT_THAT(journal.groups, SizeIs(1));
  EXPECT_EQ(journal.groups[0].record.caveats, kMissed);
}

}  // namespace
}  // namespace coalcheck::inject
