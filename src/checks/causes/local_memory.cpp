#include "checks/causes/local_memory.h"

#include <set>
#include <span>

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

// The size of the kernel's largest parameter, if local memory holds nothing but what was loaded from one.
std::optional<uint64_t> copied_parameter(const Launch& launch, const std::vector<uint32_t>& local) {
  if (launch.program == nullptr) return std::nullopt;
  const simulate::Program& program = *launch.program;
  const ptx::Function& kernel = program.kernel_function();
  uint64_t largest_bytes = 0;
  for (const uint32_t parameter : kernel.parameters) {
    largest_bytes = std::max(largest_bytes, program.module->variables[parameter].size_bytes);
  }
  if (largest_bytes <= sizeof(uint64_t) || largest_bytes > launch.recording.needs.stack_bytes) {
    return std::nullopt;
  }

  const auto registers_of = [](const ptx::Operand& operand) {
    return operand.parts.empty() ? std::span(&operand, 1) : std::span(operand.parts);
  };
  std::set<uint32_t> loaded;
  for (const ptx::Instruction& each : kernel.body) {
    if (each.opcode != "ld" || each.space() != ptx::StateSpace::parameter) continue;
    for (const ptx::Operand& part : registers_of(each.operands.front())) loaded.insert(part.index);
  }
  const auto is_loaded = [&](const ptx::Operand& part) {
    return part.kind == ptx::Operand::Kind::reg && loaded.contains(part.index);
  };
  double copied_bytes = 0;
  for (const uint32_t index : local) {
    const Stream& stream = launch.recording.streams[index];
    if (stream.op == Op::load) continue;
    const simulate::Place& place = program.places[program.sites[stream.site.value()].place];
    if (place.function != program.kernel ||
        !std::ranges::all_of(registers_of(place.instruction->operands.at(1)), is_loaded)) {
      return std::nullopt;
    }
    copied_bytes +=
        stream.width_bytes * stream.requests / launch.recording.block_count / launch.recording.needs.warps();
  }
  return 2 * copied_bytes > static_cast<double>(largest_bytes) ? std::optional(largest_bytes) : std::nullopt;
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
  if (const std::optional<uint64_t> bytes = copied_parameter(launch, local)) {
    launch.found.push_back({Cause::local_memory,
                            ParameterCopy{*bytes},
                            local,
                            {remedy(RemedyKind::grid_constant, edit::ReadInPlace{})}});
  } else if (!local.empty()) {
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
