#include "inject/common/arguments.h"

#include <gtest/gtest.h>

namespace coalcheck::inject {
namespace {

constexpr uint64_t kBuffer = 0x7f12'3400'0000;

Arguments launch(uint64_t pointer, uint32_t stride, uint32_t step = 0) {
  Arguments arguments;
  arguments.add(std::as_bytes(std::span(&pointer, 1)));
  arguments.add(std::as_bytes(std::span(&stride, 1)));
  arguments.add(std::as_bytes(std::span(&step, 1)));
  return arguments;
}

TEST(ArgumentHistory, OfAPointerOnlyItsAlignmentIsNews) {
  ArgumentHistory history;
  history.learn(launch(kBuffer, 1));
  EXPECT_TRUE(history.knows(launch(kBuffer + (uint64_t{1} << 33) + 512, 1)));
  EXPECT_FALSE(history.knows(launch(kBuffer + 4, 1)));
}

TEST(ArgumentHistory, ACounterHidesNoNewStride) {
  ArgumentHistory history;
  for (uint32_t step = 0; step < 3; ++step) history.learn(launch(kBuffer, 1, step));
  EXPECT_TRUE(history.knows(launch(kBuffer, 1, 1000)));
  EXPECT_FALSE(history.knows(launch(kBuffer, 8, 1000)));
  history.learn(launch(kBuffer, 8, 1000));
  EXPECT_TRUE(history.knows(launch(kBuffer, 8, 1001)));
  EXPECT_TRUE(history.knows(launch(kBuffer, 1, 1002)));
}

TEST(ArgumentHistory, FlagsInEveryCombinationStopBeingNews) {
  ArgumentHistory history;
  int news = 0;
  for (uint32_t flags = 0; flags < 4096; ++flags) {
    std::array<uint32_t, 200> words{};
    for (size_t bit = 0; bit < 12; ++bit) words[bit] = flags >> bit & 1;
    Arguments arguments;
    arguments.add(std::as_bytes(std::span(words)));
    news += history.knows(arguments) ? 0 : 1;
    history.learn(arguments);
  }
  EXPECT_LT(news, 64);
}

}  // namespace
}  // namespace coalcheck::inject
