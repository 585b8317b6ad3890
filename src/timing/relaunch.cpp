#include "timing/relaunch.h"

#include <numeric>

#include "simulate/simulate.h"
#include "support/error.h"
#include "timing/dram.h"

namespace coalcheck::timing {
namespace {

// Edges and sampling make two launches of the same work differ by up to this much.
constexpr double kSameWork = 1.25;

// The grid in which blocks of this shape cover so many threads along each axis.
Dim3 grid_for(std::array<uint64_t, 3> threads, Dim3 block) {
  const auto blocks = [](uint64_t all, uint32_t each) {
    return static_cast<uint32_t>((all + each - 1) / each);
  };
  return {blocks(threads[0], block.x), blocks(threads[1], block.y), blocks(threads[2], block.z)};
}

// The code in which %tid.x, %ctaid.x and their like have changed places with those of another axis.
std::shared_ptr<const launch::Code> with_axes_swapped(const launch::Code& code, char axis) {
  auto module = std::make_shared<ptx::Module>(*code.module);
  for (ptx::Function& function : module->functions) {
    for (ptx::Instruction& instruction : function.body) {
      for (ptx::Operand& operand : instruction.operands) {
        if (operand.kind != ptx::Operand::Kind::special || operand.name.find('.') == std::string::npos) {
          continue;
        }
        char& letter = operand.name.back();
        if (letter == 'x' || letter == axis) letter = letter == axis ? 'x' : axis;
      }
    }
  }
  auto swapped = std::make_shared<launch::Code>(code);
  swapped->module = std::move(module);
  return swapped;
}

// By stream, the active lanes of the whole launch.
std::vector<double> lanes_of(const Recording& recording) {
  std::vector<double> lanes(recording.streams.size());
  for (const RecordedBlock& block : recording.blocks) {
    for (const RecordedRequest& request : block.requests) {
      lanes[request.stream] += std::popcount(request.active) * recording.streams[request.stream].weight();
    }
  }
  return lanes;
}

bool is_about(double one, double other) { return one <= other * kSameWork && other <= one * kSameWork; }

// Gives `fresh` the streams and arrays of `original`. Returns whether both do the same work.
bool adopt_streams(Recording& fresh, const Recording& original, const GpuModel& gpu) {
  const std::vector<Stream> own = std::exchange(fresh.streams, original.streams);
  const std::vector<Array> own_arrays = std::exchange(fresh.arrays, original.arrays);
  for (Stream& stream : fresh.streams) stream.requests = 0;
  std::vector<uint32_t> numbers;
  for (const Stream& stream : own) {
    const uint32_t number = numbers.emplace_back(fresh.stream_for(stream, own_arrays[stream.array].name));
    if (number >= original.streams.size()) return false;
    fresh.streams[number].requests = stream.requests * original.block_length;
    const Array& array = original.arrays[fresh.streams[number].array];
    if (array.space == MemorySpace::global &&
        static_cast<double>(own_arrays[stream.array].end) > kSameWork * static_cast<double>(array.end)) {
      return false;
    }
  }
  for (RecordedBlock& block : fresh.blocks) {
    for (RecordedRequest& request : block.requests) request.stream = numbers[request.stream];
  }
  for (Wait& wait : fresh.waits) {
    for (Wait::Load& load : wait.loads) load.stream = numbers[load.stream];
  }
  fresh.count_recorded();
  fresh.filling = original.filling;
  fresh.block_length = original.block_length;
  fresh.longest_block = original.longest_block;
  fresh.scale_work(original.block_length);
  work_out_dram(fresh, gpu);

  const std::vector<double> before = lanes_of(original);
  const std::vector<double> after = lanes_of(fresh);
  return is_about(std::accumulate(before.begin(), before.end(), 0.0),
                  std::accumulate(after.begin(), after.end(), 0.0)) &&
         is_about(fresh.used_bytes(), original.used_bytes());
}

}  // namespace

std::optional<Recording> relaunch(const Edit& edit, const Kernel& kernel, const Recording& original,
                                  const GpuModel& gpu) {
  const auto* reshape = std::get_if<edit::Reshape>(&edit);
  const auto* swap = std::get_if<edit::SwapAxes>(&edit);
  if (reshape == nullptr && swap == nullptr) return std::nullopt;
  launch::Launch launch = kernel.launch;
  std::array threads = {uint64_t{launch.grid.x} * launch.block.x, uint64_t{launch.grid.y} * launch.block.y,
                        uint64_t{launch.grid.z} * launch.block.z};
  try {
    std::shared_ptr<const simulate::Program> swapped;
    if (swap != nullptr) {
      std::swap(threads[0], threads[swap->with_z ? 2 : 1]);
      launch.code = with_axes_swapped(*launch.code, swap->with_z ? 'z' : 'y');
      swapped = simulate::lower(*launch.code, launch.symbol);
    } else {
      launch.block = reshape->block;
    }
    launch.grid = grid_for(threads, launch.block);
    Recording fresh =
        record({swapped ? *swapped : kernel.program, launch, kernel.resources, kernel.device}, gpu);
    if (adopt_streams(fresh, original, gpu)) return fresh;
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
  }
  return std::nullopt;
}

}  // namespace coalcheck::timing
