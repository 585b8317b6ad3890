// Loads and stores take shortcuts where a request is the previous one, moved. None may change a result.
#include <cstring>
#include <numeric>
#include <random>

#include "harness/harness.h"
#include "launch/contents.h"
#include "simulate/observer.h"
#include "types/rules.h"

namespace coalcheck::test {
namespace {

constexpr uint32_t kRequests = 2000;
constexpr uint32_t kElements = 20'000;  // Several pages.
constexpr int32_t kInactive = -1;

Kernels kernels(R"(
template <class T> __device__ T filled(int value) {
  T result;
  memset(&result, value, sizeof result);
  return result;
}
template <class T> __global__ void moves(T* loaded, T* stored, const T* in, const int* indices, int requests) {
  #pragma unroll 1
  for (int request = 0; request < requests; ++request) {
    const int slot = 32 * request + threadIdx.x, index = indices[slot];
    if (index < 0) continue;
    loaded[slot] = in[index];
    stored[index] = filled<T>(request);
  }
}
// Many accesses go through one register, which moves between some of them.
__global__ void windows(int* out, const int* in, int steps) {
  __shared__ int tile[256 + 8];
  const int* at = in + threadIdx.x + 300 * blockIdx.x;
  int sum = 0;
  #pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    tile[threadIdx.x] = at[0] + 2 * at[1] + 3 * at[9];
    at += threadIdx.x % 3 == step % 5 ? 2 : 1;
    __syncthreads();
    sum += at[0] + tile[threadIdx.x] + tile[threadIdx.x / 2 * 2];
    __syncthreads();
  }
  out[256 * blockIdx.x + threadIdx.x] = sum;
}
// The float sums pass through subnormal numbers.
template <class T> __global__ void sums(T* totals, T* olds, const int* indices, int requests, int bins) {
  #pragma unroll 1
  for (int request = 0; request < requests; ++request) {
    const int slot = 32 * request + threadIdx.x, index = indices[slot];
    const T value = T(0.5) == 0 ? T(slot) : T(request % 3 == 0 ? 7e-39f : 2e-38f) * (slot * slot % 7 - 2);
    if (index >= 0) olds[slot] = atomicAdd(totals + index % bins, value);
  }
}
// With a spread of zero, all lanes use one element of their local array at a time.
__global__ void local_array(int* out, int spread) {
  int kept[16];
  const int shift = spread * threadIdx.x;
  #pragma unroll 1
  for (int n = 0; n < 16; ++n) kept[(n + shift) % 16] = n * threadIdx.x;
  int sum = 0;
  #pragma unroll 1
  for (int n = 0; n < threadIdx.x % 16; ++n) sum = 3 * sum + kept[(5 * n + shift) % 16];
  out[threadIdx.x] = sum;
}
// Reads a buffer before anything is in it, and again after each store.
__global__ void fill_in(int* out, int* data, int stride, int skew) {
  int sum = 0;
  #pragma unroll 1
  for (int n = 0; n < 4; ++n) {
    sum = 10 * sum + data[threadIdx.x * stride] + 1;
    data[threadIdx.x * stride + n * skew] = n;
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}
__constant__ int table[64];
__global__ void look_up(int* out) { out[threadIdx.x] = table[threadIdx.x % 5 + blockIdx.x]; }
)");

// Mostly the last request moved, and now and then one with other steps, other lanes, or one lane astray.
std::vector<int32_t> make_indices() {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed, cert-*): every run must be the same.
  const auto below = [&](uint32_t end) { return static_cast<uint32_t>(random() % end); };
  uint32_t row = kWarpSize, step = 1, pitch = 0;
  LaneMask active = kAllLanes;
  std::vector<int32_t> indices;
  for (uint32_t request = 0; request < kRequests; ++request) {
    if (below(6) == 0) std::tie(row, step, pitch) = std::tuple(4U << below(4), below(3), below(1500));
    if (below(6) == 0) active = below(2) == 0 ? kAllLanes : static_cast<LaneMask>(random()) | 1U << below(32);
    const uint32_t start = below(5000);
    const uint32_t astray = below(10 * kWarpSize);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t index =
          lane == astray ? below(kElements) : start + lane / row * pitch + lane % row * step;
      indices.push_back((active >> lane & 1) != 0 ? static_cast<int32_t>(index) : kInactive);
    }
  }
  return indices;
}

template <class T>
void give(launch::Buffer& buffer, const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  buffer = {buffer.name, bytes.size(), launch::contents_of({bytes.begin(), bytes.end()}), true};
}

template <class T>
void check_moves(const std::string& type) {
  const std::vector<int32_t> indices = make_indices();
  std::vector<T> in(kElements), loaded(indices.size()), stored(kElements);
  std::ranges::generate(std::as_writable_bytes(std::span(in)),
                        [next = 0U]() mutable { return static_cast<std::byte>(++next * 2654435761U >> 15); });
  Traffic traffic;
  for (uint32_t request = 0; request < kRequests; ++request) {
    Lanes<uint64_t> addresses{};
    LaneMask active = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const int32_t index = indices[request * kWarpSize + lane];
      if (index == kInactive) continue;
      loaded[request * kWarpSize + lane] = in[index];
      std::memset(&stored[index], static_cast<int>(request), sizeof(T));
      addresses[lane] = index * sizeof(T);
      active |= 1U << lane;
    }
    traffic += global_traffic(addresses, active, sizeof(T), Op::load, Arch{});
  }

  launch::Launch launch =
      kernels.launch(fmt::format("moves<{}><<<1, 32>>>(loaded, stored, in, indices, {})", type, kRequests));
  give(launch.buffers.at(0), std::vector<T>(loaded.size()));
  give(launch.buffers.at(1), std::vector<T>(stored.size()));
  give(launch.buffers.at(2), in);
  give(launch.buffers.at(3), indices);
  simulate::Outcome outcome = execute(launch);
  outcome.buffers[0].resize(loaded.size() * sizeof(T));  // Each ends with its highest access.
  outcome.buffers[1].resize(stored.size() * sizeof(T));
  EXPECT_EQ(values_of<T>(outcome.buffers[0]), loaded);
  EXPECT_EQ(values_of<T>(outcome.buffers[1]), stored);
  EXPECT_EQ(row(outcome.result, "in").traffic, traffic);
  EXPECT_EQ(row(outcome.result, "stored", Op::store).traffic, traffic);
}

TEST(Layouts, MoveAndCountWhatSingleLanesWould) {
  check_moves<uint8_t>("unsigned char");
  check_moves<uint16_t>("unsigned short");
  check_moves<uint32_t>("unsigned");
  check_moves<uint64_t>("unsigned long long");
}

TEST(Layouts, MoveVectorsAsSingleLanesWould) {
  check_moves<uint32_t>("uchar4");
  check_moves<uint64_t>("ushort4");
  check_moves<uint64_t>("uint2");
  check_moves<std::array<uint32_t, 4>>("uint4");
  check_moves<std::array<uint64_t, 2>>("ulonglong2");
}

// An observer of ops sends atomics down the general path.
TEST(Layouts, AddAtomicallyAsTheGeneralPathDoes) {
  struct OfOps : simulate::Observer {
    bool wants_ops() const override { return true; }
  } observer;
  for (const char* type : {"float", "double", "int", "unsigned long long"}) {
    for (const int bins : {1, 7, 500}) {
      launch::Launch launch = kernels.launch(
          fmt::format("sums<{}><<<1, 32>>>(totals, olds, indices, {}, {})", type, kRequests, bins));
      give(launch.buffers.at(2), make_indices());
      simulate::Options options{.exact = true, .keep_memory = true};
      const simulate::Outcome plain = execute(launch, options);
      options.observer_for = [&](unsigned) -> simulate::Observer& { return observer; };
      const simulate::Outcome general = execute(launch, options);
      EXPECT_TRUE(plain.buffers == general.buffers) << type << bins;
      EXPECT_EQ(plain.result.accesses, general.result.accesses) << type << bins;
    }
  }
}

TEST(Layouts, ABlankBufferReadsAsZerosUntilItIsWritten) {
  for (const int stride : {1, 100, 100'000}) {
    const auto outcome = kernels.run(fmt::format("fill_in<<<1, 32>>>(out, data, {}, 0)", stride));
    EXPECT_THAT(values_of<int>(outcome.buffers[0]), testing::Each(1123)) << stride;
  }
}

TEST(Layouts, OneOffsetInLocalMemoryIsAsAnyOther) {
  EXPECT_EQ(kernels.run("local_array<<<2, 40>>>(out, 0)").buffers,
            kernels.run("local_array<<<2, 40>>>(out, 1)").buffers);
}

TEST(Layouts, RepeatsInConstantMemoryCountTheirAddresses) {
  EXPECT_EQ(kernels.run("look_up<<<50, 64>>>(out)").divergent_addresses, 50 * 2 * 4);
}

constexpr int kBlocks = 6;
constexpr int kSteps = 20;

launch::Launch windows_launch() {
  return kernels.launch(fmt::format("windows<<<{}, 256>>>(out, in, {})", kBlocks, kSteps),
                        {"in=iota:type=int"});
}

// A turn may end between two accesses that share a layout, and another warp then uses it.
TEST(Layouts, HoldWhereverATurnEnds) {
  std::vector<int32_t> expected;
  for (int block = 0; block < kBlocks; ++block) {
    std::vector<int32_t> at(256), sums(256);
    std::iota(at.begin(), at.end(), 300 * block);
    for (int step = 0; step < kSteps; ++step) {
      const auto tile = [before = at](int thread) { return 6 * before[thread] + 2 + 27; };
      for (int thread = 0; thread < 256; ++thread) {
        at[thread] += thread % 3 == step % 5 ? 2 : 1;
        sums[thread] += at[thread] + tile(thread) + tile(thread / 2 * 2);
      }
    }
    expected.insert(expected.end(), sums.begin(), sums.end());
  }
  for (const uint64_t steps : {1, 2, 3, 7, 1000}) {
    const auto outcome =
        execute(windows_launch(), {.exact = true, .keep_memory = true, .steps_per_turn = steps});
    EXPECT_EQ(values_of<int32_t>(outcome.buffers[0]), expected) << steps;
  }
}

// With a second observer, every request is announced.
TEST(Layouts, RepeatsGiveTheSameCountsAndSamples) {
  simulate::Observer nobody;
  const auto announced =
      execute(windows_launch(), {.exact = true, .observer_for = [&](unsigned) -> auto& { return nobody;
}
}  // namespace
);
EXPECT_EQ(execute(windows_launch()).result.accesses, announced.result.accesses);
}  // namespace coalcheck::test

}  // namespace
}  // namespace coalcheck::test
