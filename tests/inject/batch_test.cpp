#include "inject/counters/batch.h"

#include <gmock/gmock.h>

#include "inject/books.h"

namespace coalcheck::inject {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class BatchTest : public testing::Test {
 protected:
  void launch(const std::string& symbol, bool wanted, const Shape& shape = kShape) {
    Ledger::Launch launch{&books_.series(symbol, shape)};
    books_.ledger.plan({&launch, 1}, "");
    launch.made = true;
    launch.counted = wanted;
    books_.ledger.book({&launch, 1});
    batch_.add(symbol, launch.group, wanted);
  }

  // With one load in each of these functions.
  Journal book(const std::vector<std::string>& functions) {
    std::vector<gpu::InstructionCounts> instructions;
    for (const std::string& function : functions) {
      instructions.push_back({7, function, 0x40});
      for (const auto metric : {gpu::Metric::sectors, gpu::Metric::global_load, gpu::Metric::width_4}) {
        instructions.back().values[static_cast<size_t>(metric)] = 1;
      }
    }
    batch_.book(
        instructions, [](uint32_t crc) { return std::to_string(crc); }, books_.ledger);
    return books_.journal();
  }

  Books books_;
  Batch batch_;
};

TEST_F(BatchTest, OnlyAWantedLaunchOfTheSameKernelClashes) {
  launch("a", false);
  EXPECT_FALSE(batch_.has_wanted());
  EXPECT_FALSE(batch_.clashes("a", false));
  EXPECT_TRUE(batch_.clashes("a", true));
  launch("b", true);
  EXPECT_TRUE(batch_.clashes("b", false));
  EXPECT_FALSE(batch_.clashes("c", true));
}

TEST_F(BatchTest, BooksWantedKernelsAndDropsTheRest) {
  launch("a", true);
  launch("b", false);
  const Journal journal = book({"a", "b"});
  EXPECT_EQ(journal.groups.at(0).variants.at(0).counts.accesses.at(0).first, (Place{"7", "a", 0x40}));
  EXPECT_THAT(journal.groups.at(1).variants, IsEmpty());
}

TEST_F(BatchTest, SumsOfOneGroupSaySoAndThoseOfTwoAreDropped) {
  launch("a", true);
  launch("a", false);
  launch("b", true);
  launch("b", true, Shape{});
  const Journal journal = book({"a", "b"});
  EXPECT_EQ(journal.groups.at(0).variants.at(0).counts.launches, 2);
  EXPECT_EQ(journal.groups.at(0).variants.at(0).counts.caveats, kSummedLaunches);
  EXPECT_THAT(journal.groups.at(1).variants, IsEmpty());
}

TEST_F(BatchTest, ACalleeGoesToTheOnlyKernelOrIsReported) {
  launch("a", true);
  EXPECT_THAT(book({"a", "callee"}).groups.at(0).variants.at(0).counts.accesses, SizeIs(2));
  launch("b", true);
  EXPECT_THAT(book({"callee"}).problems, ElementsAre(HasSubstr("separately compiled")));
}

}  // namespace
}  // namespace coalcheck::inject
