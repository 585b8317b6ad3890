#include "simulate/launch_limits.h"

#include <algorithm>

#include "launch/shape.h"
#include "simulate/machine/block.h"
#include "support/error.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::simulate {
namespace {

constexpr uint64_t kMaxBlockStateBytes = 512 << 20;

uint64_t state_bytes(const Program& program, const launch::Launch& launch) {
  const uint64_t thread_bytes =
      uint64_t{program.slot_count} * 4 + program.routines.at(program.kernel).frame_bytes;
  return thread_bytes * std::max<uint64_t>(launch.block.volume(), kWarpSize);
}

void check_cluster(Dim3 cluster, Dim3 grid) {
  const bool fits = std::max({cluster.x, cluster.y, cluster.z}) <= kMaxClusterBlocks &&
                    cluster.volume() != 0 && cluster.volume() <= kMaxClusterBlocks;
  if (!fits) {
    throw BadInput("a cluster has from 1 to {} blocks, so it can't be {}", kMaxClusterBlocks,
                   to_string(cluster));
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    throw BadInput("the grid of {} is not made of whole clusters of {}", to_string(grid), to_string(cluster));
  }
}

}  // namespace

// By the CUDA Programming Guide's table of compute capabilities. Each entry holds from its sm up to the next.
uint64_t max_shared_bytes(Arch arch) {
  constexpr auto kKibibytes = std::to_array<std::pair<uint32_t, uint64_t>>({{0, 16},
                                                                            {20, 48},
                                                                            {70, 96},
                                                                            {75, 64},
                                                                            {80, 163},
                                                                            {86, 99},
                                                                            {87, 163},
                                                                            {88, 99},
                                                                            {90, 227},
                                                                            {120, 99}});
  const auto after =
      std::ranges::find_if(kKibibytes, [&](const auto& entry) { return entry.first > arch.sm; });
  return std::prev(after)->second << 10;
}

uint64_t max_resident_blocks(const Program& program, const launch::Launch& launch) {
  constexpr uint64_t kMostOnAGpu = 8192;  // Room for 32 blocks on each of 256 multiprocessors.
  constexpr uint64_t kMaxTotalBytes = uint64_t{4} << 30;
  constexpr uint64_t kCountsBytesPerSite = 8 << 10;
  // Shared memory may have a mark of 4 B for each byte.
  const uint64_t shared_bytes = 5 * (uint64_t{program.static_shared_bytes} + launch.dynamic_shared_bytes);
  const uint64_t block_bytes =
      state_bytes(program, launch) + shared_bytes + kCountsBytesPerSite * program.sites.size();
  return std::clamp<uint64_t>(kMaxTotalBytes / block_bytes, 1, kMostOnAGpu);
}

void check_launch(const Program& program, const launch::Launch& launch, Arch arch) {
  launch::check_shape(launch.grid, launch.block);
  check_cluster(cluster_size_of(program, launch), launch.grid);
  const ptx::Function& kernel = program.kernel_function();
  std::vector<uint32_t> required = kernel.required_block;
  required.resize(3, 1);
  if (const Dim3 block{required[0], required[1], required[2]};
      !kernel.required_block.empty() && block != launch.block) {
    throw BadInput("the kernel was compiled for a block of {}, not {}", to_string(block),
                   to_string(launch.block));
  }
  if (kernel.max_threads && launch.block.volume() > *kernel.max_threads) {
    throw BadInput("the block has {} threads, but the kernel's launch bounds allow {}", launch.block.volume(),
                   *kernel.max_threads);
  }
  const uint64_t shared_bytes = uint64_t{program.static_shared_bytes} + launch.dynamic_shared_bytes;
  if (shared_bytes > max_shared_bytes(arch)) {
    throw BadInput(
        "the block asks for {} B of shared memory, but sm_{} gives one at most {} B. For another GPU, give "
        "its --arch",
        shared_bytes, arch.sm, max_shared_bytes(arch));
  }
  const uint32_t parameter_bytes = program.module->parameter_offsets(kernel).back();
  if (launch.parameters.size() != parameter_bytes) {
    throw BadInput("the arguments take {} B, but the kernel's parameters {} B", launch.parameters.size(),
                   parameter_bytes);
  }
  if (state_bytes(program, launch) * cluster_size_of(program, launch).volume() > kMaxBlockStateBytes) {
    throw CannotMeasure(
        "the registers and local memory of one block or cluster take more than the limit of {}",
        format_bytes(kMaxBlockStateBytes));
  }
}

}  // namespace coalcheck::simulate
