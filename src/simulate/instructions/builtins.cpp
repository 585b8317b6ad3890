#include "simulate/instructions/builtins.h"

#include <algorithm>

#include "simulate/host.h"
#include "simulate/instructions/printf.h"

namespace coalcheck::simulate {
namespace {

constexpr size_t kMaxChildren = 1024;  // Outside a program, where they are only listed.

uint64_t print(const BuiltinCall& call) {
  Host* host = call.warp.block.options.host;
  call.warp.block.log.printed = host == nullptr;
  if (host == nullptr) return 0;
  const Printed printed = format_printf(call);
  host->print(printed.text);
  return printed.arguments;
}

uint64_t fail_assertion(const BuiltinCall& call) {
  const Block& block = call.warp.block;
  const std::string condition = call.read_string(call.argument<uint64_t>(0));
  if (block.options.host == nullptr) {
    call.warp.fault(call.op, call.lane, fmt::format("fails the assertion `{}`", condition));
  }
  const Dim3 thread = block.launch.block.coordinates(uint64_t{call.warp.index} * kWarpSize + call.lane);
  throw FailedAssertion("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.",
                        call.read_string(call.argument<uint64_t>(1)), call.argument<uint32_t>(2),
                        call.read_string(call.argument<uint64_t>(3)), block.position.x, block.position.y,
                        block.position.z, thread.x, thread.y, thread.z, condition);
}

uint64_t release(const BuiltinCall& call) {
  call.warp.block.memory.free_on_heap(call.argument<uint64_t>(0));
  return 0;
}

uint64_t allocate(const BuiltinCall& call) {
  return call.warp.block.memory.allocate_on_heap(call.argument<uint64_t>(0), true);
}

// A child launch is this call, stores of the arguments into the buffer that it returns, and the next call.
struct ChildHeader {
  uint64_t function;
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes;
};
constexpr uint64_t kTailLaunchStream = 3;
constexpr uint64_t kHeaderBytes = 64;
constexpr uint64_t kMaxArgumentBytes = 64 << 10;

uint64_t prepare_child(const BuiltinCall& call) {
  GlobalMemory& memory = call.warp.block.memory;
  const ChildHeader header{call.argument<uint64_t>(0) - region_address(kFunctionTable),
                           call.argument<Dim3>(1), call.argument<Dim3>(2), call.argument<uint32_t>(3)};
  const uint64_t address = memory.allocate_on_heap(kHeaderBytes + kMaxArgumentBytes, false);
  if (address == 0) return 0;
  const uint64_t offset = address - memory.address_of(kHeapRegion);
  memory.region(kHeapRegion).write(offset, std::as_bytes(std::span(&header, 1)));
  return address + kHeaderBytes;
}

void find_buffer_arguments(launch::Launch& child, GlobalMemory& memory) {
  for (uint32_t offset = 0; offset + sizeof(uint64_t) <= child.parameters.size();
       offset += sizeof(uint64_t)) {
    uint64_t address = 0;
    std::memcpy(&address, &child.parameters[offset], sizeof address);
    const uint64_t region = region_of(address);
    const std::vector<uint32_t>& buffers = memory.buffer_regions();
    const auto found = std::ranges::find(buffers, region);
    if (found == buffers.end()) continue;
    child.buffer_arguments.push_back({offset, static_cast<uint32_t>(found - buffers.begin()),
                                      static_cast<int64_t>(address - region_address(region))});
  }
}

uint64_t launch_child(const BuiltinCall& call) {
  Block& block = call.warp.block;
  if (block.options.host == nullptr) block.log.unjudged[call.op.place] = OmissionKind::child_launch;
  Region& heap = block.memory.region(kHeapRegion);
  const uint64_t offset = call.argument<uint64_t>(0) - block.memory.address_of(kHeapRegion);
  const std::vector<std::byte> stored = heap.read(offset - kHeaderBytes, sizeof(ChildHeader));
  ChildHeader header{.function = ~uint64_t{0}};
  if (stored.size() == sizeof header) std::memcpy(static_cast<void*>(&header), stored.data(), sizeof header);
  const ptx::Module& module = *block.program.module;
  if (header.function >= module.functions.size()) {
    call.warp.fault(call.op, call.lane, "launches something that is not a kernel");
  }
  const size_t children = block.log.children.size() + block.log.tail_children.size();
  if (children == kMaxChildren && block.options.host == nullptr) return 0;
  const ptx::Function& kernel = module.functions[header.function];
  launch::Launch child{
      .symbol = kernel.name,
      .grid = header.grid,
      .block = header.block,
      .dynamic_shared_bytes = header.dynamic_shared_bytes,
      .parameters =
          heap.read(offset, std::min<uint64_t>(module.parameter_offsets(kernel).back(), kMaxArgumentBytes))};
  find_buffer_arguments(child, block.memory);
  (call.argument<uint64_t>(1) == kTailLaunchStream ? block.log.tail_children : block.log.children)
      .push_back(std::move(child));
  block.memory.free_on_heap(call.argument<uint64_t>(0) - kHeaderBytes);
  return 0;
}

uint64_t succeed(const BuiltinCall&) { return 0; }

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"vprintf", print, false, true},
    {"__assertfail", fail_assertion},
    {"malloc", allocate, true},
    {"free", release, true},
    {"__cudaCDP2GetParameterBufferV2", prepare_child, true},
    {"__cudaCDP2LaunchDeviceV2", launch_child},
    {"__cudaCDP2LaunchDeviceV2_ptsz", launch_child},
    // Code from other compilers than nvcc calls these two by their documented names.
    {"cudaGetParameterBufferV2", prepare_child, true},
    {"cudaLaunchDeviceV2", launch_child},
    {"__cudaCDP2GetLastError", succeed},
    {"__cudaCDP2PeekAtLastError", succeed},
    // Children run one after another, so other streams and events mean nothing.
    {"__cudaCDP2StreamCreateWithFlags", succeed},
    {"__cudaCDP2StreamDestroy", succeed},
    {"__cudaCDP2StreamWaitEvent", succeed},
    {"__cudaCDP2EventCreateWithFlags", succeed},
    {"__cudaCDP2EventRecord", succeed},
    {"__cudaCDP2EventDestroy", succeed},
});

}  // namespace

std::vector<std::byte> BuiltinCall::read(uint64_t address, uint64_t size_bytes) const {
  address = warp.block.memory.from_host(address);
  const uint64_t index = region_of(address);
  const uint64_t offset = address - region_address(index);
  if (Region* region = warp.block.memory.find(address)) return region->read(offset, size_bytes);
  Scratch& scratch = index == kSharedWindow ? warp.block.shared : warp.local[lane];
  if (index > kLocalWindow || offset >= scratch.size_bytes()) return {};
  return {scratch.bytes() + offset, scratch.bytes() + std::min(offset + size_bytes, scratch.size_bytes())};
}

std::string BuiltinCall::read_string(uint64_t address) const {
  constexpr uint64_t kMaxBytes = 4096;
  const std::vector<std::byte> bytes = read(address, kMaxBytes);
  return {reinterpret_cast<const char*>(bytes.data()),
          static_cast<size_t>(std::ranges::find(bytes, std::byte{}) - bytes.begin())};
}

const Builtin* find_builtin(std::string_view name) {
  const auto* const found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found == kBuiltins.end() ? nullptr : found;
}

}  // namespace coalcheck::simulate
