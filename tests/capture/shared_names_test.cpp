#include "capture/program/shared_names.h"

#include <gmock/gmock.h>

#include "launch/kernel/shared_arrays.h"

namespace coalcheck::capture {
namespace {

constexpr const char* kSource = R"(__global__ void k(float* out, float* alias) {
  __shared__ float a[16][16], b[16][16];
  a[y][x] = out[i];
  b[y][x] = a[x][y];
  out[i] = a[y][k] * b[k][x];
  alias[x] = 0;
})";

MeasuredAccess shared(uint32_t line, Op op, uint64_t address) {
  return {.source = {"k.cu", line},
          .op = op,
          .space = Space::shared,
          .samples = {{.active = 1, .addresses = {address}}}};
}

TEST(SharedNames, ComeFromTheLineAndWhereItHasSeveralFromTheAddress) {
  const SourceFiles files([](const std::string&) { return kSource; });
  MeasuredLaunch launch{.accesses = {shared(3, Op::store, 1024), shared(4, Op::store, 2048),
                                     shared(4, Op::load, 1088), shared(5, Op::load, 1028),
                                     shared(5, Op::load, 2112), shared(6, Op::store, 4096)}};
  name_shared_arrays(launch, files);
  std::vector<std::pair<std::string, uint64_t>> named;
  named.reserve(launch.accesses.size());
  for (const MeasuredAccess& access : launch.accesses) named.emplace_back(access.buffer, access.buffer_start);
  using testing::Pair;
  EXPECT_THAT(named, testing::ElementsAre(Pair("a", 1024), Pair("b", 2048), Pair("a", 1024), Pair("a", 1024),
                                          Pair("b", 2048), Pair("", testing::_)));
  EXPECT_EQ(launch::shared_declaration(launch.accesses[0], files).row_bytes, 64);
}

}  // namespace
}  // namespace coalcheck::capture
