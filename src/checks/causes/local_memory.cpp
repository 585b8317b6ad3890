#include "checks/causes/local_memory.h"

#include "checks/launch.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

// A private array can move to registers if it leaves room for the rest.
constexpr uint32_t kMostPrivateBytes = 512;

// Local memory is interleaved, so lanes that store to one element of their own arrays lie side by side.
bool lanes_store_alike(const timing::Recording& recording) {
  return std::ranges::all_of(recording.blocks.front().requests, [&](const timing::RecordedRequest& request) {
    const Stream& stream = recording.streams[request.stream];
    return stream.space != MemorySpace::local || stream.op == Op::load ||
           count_sectors(request.addresses, request.active) * kSectorBytes <=
               kWarpSize * std::max(stream.width_bytes, kBankBytes);
  });
}

}  // namespace

void check_local_memory(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  std::vector<uint32_t> local =
      launch.streams_where([](const Stream& stream, uint32_t) { return stream.space == MemorySpace::local; });
  // The first stream gives the line, and the run-time index is usually in a load.
  std::stable_partition(local.begin(), local.end(),
                        [&](uint32_t index) { return recording.streams[index].op == Op::load; });
  const timing::BlockNeeds& needs = recording.needs;
  std::vector<Remedy> remedies = {remedy(RemedyKind::constant_index, edit::ToRegisters{})};
  if (!local.empty()) {
    if (needs.stack_bytes > kMostPrivateBytes) remedies.clear();
    launch.found.push_back({Cause::local_memory,
                            PrivateArray{needs.stack_bytes, lanes_store_alike(recording)}, local,
                            std::move(remedies)});
  } else if (recording.spills.loads != 0) {
    launch.found.push_back(
        {Cause::local_memory, Spills{needs.registers, needs.stack_bytes}, {}, std::move(remedies)});
  }
}

}  // namespace coalcheck::checks
