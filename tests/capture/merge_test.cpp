#include "capture/program/merge_journals.h"

#include <gmock/gmock.h>

namespace coalcheck::capture {
namespace {

using inject::Journal;
using testing::ElementsAre;

// With one counted launch for each signature.
Journal::Group group(int caller, const std::vector<uint64_t>& signatures, uint64_t launches,
                     uint64_t caveats = 0) {
  Journal::Group made{.symbol = "kernel",
                      .record = {.launches = launches, .started = signatures.size(), .caveats = caveats},
                      .caller = pytorch::Caller{.backward = std::to_string(caller)}};
  for (const uint64_t signature : signatures) made.variants.push_back({signature, {.launches = 1}});
  return made;
}

std::vector<uint64_t> merged_launches(const std::vector<Journal::Group>& groups) {
  std::vector<uint64_t> launches;
  for (const Journal::Group& each : merge_journals({Journal{.groups = groups}}).groups) {
    launches.push_back(each.record.launches);
  }
  return launches;
}

TEST(MergeJournals, GivesEachLaunchWhoseOperatorWasMissedToItsLike) {
  const Journal::Group plain = group(1, {7}, 100);
  const Journal::Group transposed = group(2, {8}, 10);
  const auto missed = [](const std::vector<uint64_t>& signatures, uint64_t launches) {
    return group(3, signatures, launches, inject::kOperatorMissed);
  };
  EXPECT_THAT(merged_launches({plain, transposed, missed({8}, 2)}), ElementsAre(100, 12));
  EXPECT_THAT(merged_launches({plain, transposed, missed({7, 8}, 2)}), ElementsAre(101, 11));
  EXPECT_THAT(merged_launches({plain, transposed, missed({7, 9}, 2)}), ElementsAre(101, 10, 1));
}

TEST(MergeJournals, TakesLaunchesOutsidePythonForTrialsOnlyIfXlaTuned) {
  Journal::Group own = group(1, {7}, 10), trial = group(2, {8}, 10), guard = group(3, {9}, 10);
  own.caller.value().call.frames = {{"train.py", 7}};
  guard.symbol = "RedzoneAllocatorKernel";
  using testing::Property;
  const auto is_trial = Property(&Journal::Group::is_tuning, true);
  const auto is_own = Property(&Journal::Group::is_tuning, false);
  EXPECT_THAT(merge_journals({Journal{.groups = {own, trial, guard}}}).groups,
              ElementsAre(is_own, is_trial, is_trial));
  EXPECT_THAT(merge_journals({Journal{.groups = {own, trial}}}).groups, ElementsAre(is_own, is_own));
}

}  // namespace
}  // namespace coalcheck::capture
