// Tensor maps, and the copies that the copy engine makes. The expected values follow the PTX ISA's text.
#include <cstring>
#include <numeric>

#include "harness/harness.h"
#include "simulate/device.h"
#include "simulate/host.h"
#include "simulate/observer.h"
#include "simulate/tensor_map.h"
#include "types/omission_kind.h"

namespace coalcheck::test {
namespace {

using simulate::TensorMap;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr size_t kWords = 4096;

// One thread runs `body`, and then the first 2 KiB of `tile` are copied out.
std::string kernel_with(const std::string& body) {
  return R"(.version 8.8 .target sm_100a .address_size 64
    .entry k(.param .align 64 .b8 given[128], .param .u64 out_, .param .u64 data_) {
      .shared .align 1024 .b8 tile[2048]; .shared .align 128 .b8 made[128]; .shared .align 8 .b64 bar;
      .reg .b64 map, out, data, wide; .reg .b32 word; .reg .pred done;
      mov.b64 map, given; cvta.param.u64 map, map; ld.param.u64 out, [out_]; ld.param.u64 data, [data_];
      prefetch.tensormap [map]; mbarrier.init.shared.b64 [bar], 1; fence.proxy.async;)" +
         body + R"(
      cp.async.bulk.global.shared::cta.bulk_group [out], [tile], 2048;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; ret; })";
}

// It waits for exactly `size_bytes`, so that a copy that signals any other number never ends.
std::string load(const std::string& form, const std::string& coordinates, int size_bytes,
                 const std::string& target = "tile") {
  return fmt::format(R"({{ mbarrier.arrive.expect_tx.shared.b64 _, [bar], {};
    cp.async.bulk.tensor.{}.shared::cluster.global.mbarrier::complete_tx::bytes [{}], [map, {{{}}}], [bar];
    again: mbarrier.try_wait.parity.shared.b64 done, [bar], 0; @!done bra again; }})",
                     size_bytes, form, target, coordinates);
}

// The tensor's word n holds n + 1000. It is 6 rows of 32 words, unless a test says otherwise.
class TensorCopies : public testing::Test {
 protected:
  TensorCopies() {
    std::vector<int> words(kWords);
    std::iota(words.begin(), words.end(), 1000);
    device.write(data, std::as_bytes(std::span(words)));
  }

  // Gives the tile's first `count` words.
  std::vector<int> run(const std::string& body, size_t count = 0) {
    launch = {.code = launch_of_ptx(kernel_with(body), "k<<<1, 1>>>({}, out, data)").code, .symbol = "k"};
    const auto append = [&](const auto& value) {
      std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(launch.parameters));
    };
    append(simulate::encode(map));
    append(out);
    append(data);
    program = simulate::lower(*launch.code, "k");
    outcome = simulate::run(device, *program, launch, {.exact = true, .max_steps = 10'000, .host = &host});
    return values_of<int>(device.read(out, 4 * count));
  }
  std::vector<int> tensor(size_t first, size_t count) {
    return values_of<int>(device.read(data + 4 * first, 4 * count));
  }

  simulate::Device device{true};
  simulate::Host host;
  const uint64_t data = device.allocate({.name = "data", .size_bytes = 4 * kWords});
  const uint64_t out = device.allocate({.name = "out", .size_bytes = 2048});
  TensorMap map{TensorMap::Element::s32, 2, data, {32, 6}, {128}, {4, 2}};
  launch::Launch launch;
  std::shared_ptr<const simulate::Program> program;
  simulate::Outcome outcome;
};

TEST_F(TensorCopies, LoadABoxAndAreNotJudged) {
  EXPECT_THAT(run(load("2d.tile", "8, 1", 32), 9),
              ElementsAre(1040, 1041, 1042, 1043, 1072, 1073, 1074, 1075, 0));
  EXPECT_TRUE(outcome.result.accesses.empty());
  EXPECT_EQ(outcome.result.not_judged.at(0).kind, OmissionKind::bulk_copy);
}

TEST_F(TensorCopies, FindAMapWhoseAddressWentThrough32Bits) {
  const std::string narrowed = "mov.b32 word, given; cvt.u64.u32 wide, word; cvta.param.u64 map, wide;";
  EXPECT_THAT(run(narrowed + load("2d", "8, 1", 32), 4), ElementsAre(1040, 1041, 1042, 1043));
}

TEST_F(TensorCopies, FillWhatLiesOutside) {
  map.sizes = {30, 6};
  EXPECT_THAT(run(load("2d", "28, 5", 32), 8), ElementsAre(1188, 1189, 0, 0, 0, 0, 0, 0));
  map.box = {8, 2};
  EXPECT_THAT(run(load("2d", "-4, -1", 64), 16),
              ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1000, 1001, 1002, 1003));
  map.element = TensorMap::Element::f32;
  map.fill = TensorMap::Fill::nan;
  EXPECT_THAT(run(load("2d", "0, 6", 64), 16), Each(0x7ff77ff7));
}

TEST_F(TensorCopies, StepThroughFiveDimensions) {
  map = {TensorMap::Element::s32, 5, data, {4, 4, 4, 4, 4}, {16, 64, 256, 1024}, {4, 3, 1, 1, 2},
         {1, 2, 1, 1, 1}};
  const std::vector<int> tile = run(load("5d", "0, 1, 2, 3, 1", 64), 16);
  EXPECT_THAT((std::array{tile[0], tile[4], tile[8], tile[15]}), ElementsAre(1484, 1492, 1740, 1751));
}

TEST_F(TensorCopies, SwizzleByTheLineOfSharedMemory) {
  // For a line of 128 B, where each of its chunks of 16 B would be without the swizzle.
  const auto line = [&](TensorMap::Swizzle swizzle, uint32_t row_words, size_t index,
                        const char* target = "tile") {
    map = {TensorMap::Element::s32, 2, data, {row_words, 64}, {4 * row_words}, {row_words, 256 / row_words}};
    map.swizzle = swizzle;
    const std::vector<int> tile = run(load("2d", "0, 0", 1024, target), 512);
    std::string order;
    for (size_t chunk = 0; chunk < 8; ++chunk) {
      order += std::to_string((tile[32 * index + 4 * chunk] - 1000) % 32 / 4);
    }
    return order;
  };
  using enum TensorMap::Swizzle;
  EXPECT_EQ(line(none, 32, 5), "01234567");
  EXPECT_EQ(line(span_32, 8, 3), "10325476");
  EXPECT_EQ(line(span_64, 16, 6), "23016745");
  EXPECT_EQ(line(span_128, 32, 5), "54761032");
  EXPECT_EQ(line(span_128, 32, 3, "tile + 384"), "32107654");
  EXPECT_EQ(line(span_128_atom_32, 32, 3), "67452301");
  EXPECT_EQ(line(span_128_atom_64, 32, 1), "45670123");
}

TEST_F(TensorCopies, GatherRowsAndPadSmallElements) {
  map.box = {4, 1};
  const std::vector<int> rows = run(load("2d.tile::gather4", "4, 5, 0, 9, 2", 64), 16);
  EXPECT_THAT((std::array{rows[0], rows[4], rows[8], rows[12]}), ElementsAre(1164, 1004, 0, 1068));
  map = {TensorMap::Element::u6_padded, 1, data, {256}, {}, {128}};
  EXPECT_THAT(run(load("1d", "128", 96), 6), ElementsAre(1024, 1025, 1026, 0, 1027, 1028));
}

TEST_F(TensorCopies, StoreAndReduceOnlyWithinTheTensor) {
  map.sizes = {30, 6};
  map.box = {8, 8};
  map.swizzle = TensorMap::Swizzle::span_32;
  run(load("2d", "0, 0", 256) +
      R"(cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {24, 1}], [tile];
      cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.tile.bulk_group [map, {8, 0}], [tile];)");
  EXPECT_THAT(tensor(5 * 32 + 27, 5), ElementsAre(1131, 1132, 1133, 1190, 1191));
  EXPECT_THAT(tensor(6 * 32 + 24, 1), ElementsAre(1216));
  EXPECT_THAT(tensor(4 * 32 + 7, 3), ElementsAre(1135, 1136 + 1128, 1137 + 1129));
}

TEST_F(TensorCopies, ReduceConsecutiveBytes) {
  run(R"(st.shared.v4.s32 [tile], {5, 2000, -7, 1004};
         cp.reduce.async.bulk.global.shared::cta.bulk_group.min.s32 [data + 16], [tile], 16;)");
  EXPECT_THAT(tensor(3, 6), ElementsAre(1003, 5, 1005, -7, 1004, 1008));
}

TEST_F(TensorCopies, LeaveTheOriginalsForAnEstimate) {
  device.keep_originals(true);
  // The kernel traps unless it finds the word that it then overwrites.
  run(R"(ld.global.u32 word, [data]; setp.ne.u32 done, word, 1000; @done trap;
         cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {0, 0}], [tile];)");
  EXPECT_THAT(tensor(3, 2), ElementsAre(0, 1004));
  simulate::Observer nobody;
  EXPECT_EQ(failure_of([&] {
              simulate::run_blocks(*program, launch, std::array{Dim3{0, 0, 0}}, nobody,
                                   {.host = &host, .rewound = &device});
            }),
            "no error");
}

TEST_F(TensorCopies, UseAMapThatTheKernelMade) {
  std::string body;
  for (const char* edit :
       {"global_address.shared::cta.b1024.b64 [made], data", "rank.shared::cta.b1024.b32 [made], 1",
        "box_dim.shared::cta.b1024.b32 [made], 0, 2", "box_dim.shared::cta.b1024.b32 [made], 1, 2",
        "global_dim.shared::cta.b1024.b32 [made], 0, 8", "global_dim.shared::cta.b1024.b32 [made], 1, 9",
        "global_stride.shared::cta.b1024.b64 [made], 0, 400",
        "element_stride.shared::cta.b1024.b32 [made], 0, 1",
        "element_stride.shared::cta.b1024.b32 [made], 1, 1", "elemtype.shared::cta.b1024.b32 [made], 9",
        "interleave_layout.shared::cta.b1024.b32 [made], 0", "swizzle_mode.shared::cta.b1024.b32 [made], 0",
        "fill_mode.shared::cta.b1024.b32 [made], 0"}) {
    body += fmt::format("tensormap.replace.tile.{};", edit);
  }
  body += R"(add.u64 map, data, 8192;
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [map], [made], 128;
    fence.proxy.tensormap::generic.acquire.gpu [map], 128;)";
  EXPECT_THAT(run(body + load("2d", "2, 1", 32), 8),
              ElementsAre(1104, 1105, 1106, 1107, 1204, 1205, 1206, 1207));
}

TEST_F(TensorCopies, SayWhatIsWrong) {
  EXPECT_FAILURE(2, "seems endless", run(load("2d", "0, 0", 48)));
  EXPECT_FAILURE(2, "copies in 1 dimensions, but its tensor map has 2", run(load("1d", "0", 32)));
  EXPECT_FAILURE(2, "from element 3 of a row", run(load("2d", "3, 0", 32)));
  EXPECT_FAILURE(2, "misaligned address, as it must be a multiple of 128",
                 run(load("2d", "0, 0", 32, "tile + 16")));
  EXPECT_FAILURE(2, "writes 32 B at byte .* of shared memory", run(load("2d", "0, 0", 32, "tile + 4096")));
  EXPECT_FAILURE(3, "im2col", run(load("3d.im2col", "0, 0, 0", 32)));
  map.sizes[1] = 1000;
  EXPECT_FAILURE(2, "writes 16 B at byte 16384 of 'data', past the end",
                 run("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [map, {0, 127}], [tile];"));
  map.box = {256, 256};
  EXPECT_FAILURE(2, "copies a box of 262144 B", run(load("2d", "0, 0", 32)));
  map.box = {4, 300};
  EXPECT_FAILURE(2, "isn't valid: its box in dimension 1 is 300", run(load("2d", "0, 0", 32)));
}

TEST(TensorMaps, CanNotBeMadeOnALaunchLine) {
  EXPECT_FAILURE(3, "only host code can make",
                 execute(launch_of_ptx(kernel_with(load("2d", "0, 0", 32)), "k<<<1, 1>>>({}, out, data)")));
}

TEST(TensorMaps, FollowTheDriversRules) {
  const auto flaw_after = [](void (*change)(TensorMap&)) {
    TensorMap map{TensorMap::Element::f16, 2, 4096, {100, 100}, {208}, {64, 8}};
    change(map);
    return find_flaw(simulate::decode_tensor_map(encode(map)));
  };
  EXPECT_EQ(flaw_after([](TensorMap& map) { map.swizzle = TensorMap::Swizzle::span_128; }), std::nullopt);
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.swizzle = TensorMap::Swizzle::span_64; }),
              Optional(HasSubstr("128 B, more than its swizzle's 64 B")));
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.rank = 0x10002; }), Optional(HasSubstr("its rank")));
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.address += 8; }), Optional(HasSubstr("its address")));
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.strides_bytes[0] = 200; }),
              Optional(HasSubstr("is 200 B")));
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.box[0] = 4; }), Optional(HasSubstr("has 8 B")));
  EXPECT_THAT(flaw_after([](TensorMap& map) { map.sizes[1] = 0; }),
              Optional(HasSubstr("size in dimension 1")));
}

}  // namespace
}  // namespace coalcheck::test
