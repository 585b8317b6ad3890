#include "runtime/memory.h"

#include "runtime/buffer_names.h"
#include "runtime/properties.h"
#include "simulate/machine/address_space.h"
#include "simulate/machine/region.h"
#include "support/text.h"
#include "support/zeros.h"

namespace coalcheck::runtime {
namespace {

using Kind = Runtime::Allocation::Kind;
using Home = launch::Buffer::Home;

Home home_of(Kind kind) {
  if (kind == Kind::pinned || kind == Kind::registered) return Home::pinned_host;
  return kind == Kind::managed ? Home::managed : Home::device;
}

}  // namespace

void* allocate(Runtime& runtime, Kind kind, size_t size_bytes, unsigned flags, void* registered) {
  if (size_bytes == 0) return nullptr;
  const Home home = home_of(kind);
  const uint64_t room_bytes =
      memory_bytes(runtime.session.gpu) - (home == Home::device ? runtime.allocated_bytes : 0);
  require(size_bytes <= room_bytes, cudaErrorMemoryAllocation);
  if (size_bytes > simulate::kMaxBufferBytes) {
    throw CannotMeasure("it allocates {}, and the limit for one allocation is {}", format_bytes(size_bytes),
                        format_bytes(simulate::kMaxBufferBytes));
  }
  const std::shared_ptr<std::byte> storage =
      kind == Kind::registered
          ? std::shared_ptr<std::byte>(static_cast<std::byte*>(registered), [](std::byte*) {})
          : reserve_zeros(size_bytes);
  const uint64_t address = runtime.session.device.allocate({.name = name_next_allocation(),
                                                            .size_bytes = size_bytes,
                                                            .given = true,
                                                            .storage = storage,
                                                            .home = home});
  if (home == Home::device) runtime.allocated_bytes += size_bytes;
  void* pointer = home == Home::device ? reinterpret_cast<void*>(address) : storage.get();
  runtime.allocations[pointer] = {kind, address, flags};
  return pointer;
}

void release(Runtime& runtime, const void* pointer) {
  const uint64_t address = runtime.allocations.extract(pointer).mapped().address;
  const launch::Buffer& buffer = *runtime.session.device.locate(address).buffer;
  if (buffer.home == Home::device) runtime.allocated_bytes -= buffer.size_bytes.value_or(0);
  free_name(buffer.name);
  if (runtime.read_backs) runtime.read_backs->freeing(address);
  runtime.session.device.release(address);
}

simulate::Device::Location locate(Runtime& runtime, const void* pointer) {
  const auto location = runtime.session.device.locate(reinterpret_cast<uint64_t>(pointer));
  const bool is_inside = location.buffer != nullptr && location.buffer->storage &&
                         static_cast<uint64_t>(location.offset_bytes) < location.buffer->size_bytes;
  return is_inside ? location : simulate::Device::Location{};
}

std::byte* bytes_at(Runtime& runtime, const void* pointer, size_t size_bytes, bool on_device) {
  const auto [buffer, start, offset_bytes] = locate(runtime, pointer);
  if (buffer != nullptr) {
    require(size_bytes <= buffer->size_bytes.value_or(0) - offset_bytes);
    return buffer->storage.get() + offset_bytes;
  }
  require(!on_device && pointer != nullptr &&
          reinterpret_cast<uint64_t>(pointer) < simulate::kHostAddressLimit);
  return static_cast<std::byte*>(const_cast<void*>(pointer));
}

std::byte* symbol_address(Runtime& runtime, const void* symbol) {
  const auto found = registry().variables.find(symbol);
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  const Symbol& variable = found->second;
  return reinterpret_cast<std::byte*>(
      runtime.session.device.variable_address(*runtime.unit_of(variable).code, variable.name));
}

}  // namespace coalcheck::runtime
