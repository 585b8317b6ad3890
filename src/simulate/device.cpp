#include "simulate/device.h"

#include <algorithm>

#include "simulate/machine/global_memory.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::simulate {
namespace {

uint64_t offset_of(uint64_t address) { return address - region_address(region_of(address)); }

// Makes `address` a simulated one.
Region& region_holding(GlobalMemory& memory, uint64_t& address, uint64_t size_bytes) {
  address = memory.from_host(address);
  Region* region = memory.find(address);
  if (region == nullptr) throw BadInput("the address {:#x} is in no allocation", address);
  const uint64_t offset = offset_of(address);
  if (offset > region->limit_bytes || size_bytes > region->limit_bytes - offset) {
    throw BadInput("{} B at byte {} of '{}' lie outside its {} B", size_bytes, static_cast<int64_t>(offset),
                   region->buffer.name, region->limit_bytes);
  }
  return *region;
}

[[noreturn]] void refuse_for_memory(const Region& region) {
  throw BadInput("'{}' takes the memory in use past the cap of {}", region.buffer.name,
                 format_bytes(kMaxResidentBytes));
}

}  // namespace

Device::Device(bool whole_program) : memory_(std::make_unique<GlobalMemory>(whole_program)) {}

Device::~Device() = default;

uint64_t Device::allocate(launch::Buffer buffer) {
  return memory_->address_of(memory_->add(std::move(buffer)));
}

void Device::release(uint64_t address) {
  address = memory_->from_host(address);
  const Region* region = memory_->find(address);
  if (region == nullptr || region->is_variable || region_of(address) < kFirstAllocatedRegion ||
      offset_of(address) != 0) {
    throw BadInput("no allocation starts at the address {:#x}", address);
  }
  memory_->release(static_cast<uint32_t>(region_of(address)));
}

uint64_t Device::variable_address(const launch::Code& code, const std::string& symbol) {
  const std::vector<ptx::Variable>& variables = code.module->variables;
  const auto found = std::ranges::find_if(variables, [&](const ptx::Variable& variable) {
    return variable.name == symbol && !variable.external && variable.is_global_or_constant();
  });
  if (found == variables.end()) {
    throw BadInput("{} doesn't define the variable '{}'", code.module->name, symbol);
  }
  return memory_->address_of(
      memory_->variable_region(code.module, static_cast<uint32_t>(found - variables.begin())));
}

Device::Location Device::locate(uint64_t address) {
  address = memory_->from_host(address);
  Region* region = memory_->find(address);
  if (region == nullptr) return {};
  return {&region->buffer, address - offset_of(address), static_cast<int64_t>(offset_of(address))};
}

std::byte* Device::share(uint64_t variable_address) {
  return memory_->share(static_cast<uint32_t>(region_of(memory_->from_host(variable_address))));
}

void Device::reset() { memory_->reset(); }

uint64_t& Device::heap_limit_bytes() { return memory_->heap_limit_bytes; }

bool Device::has_used_heap() const { return memory_->has_used_heap(); }

void Device::keep_originals(bool keeps) { memory_->keep_originals(keeps); }

std::vector<std::byte> Device::read(uint64_t address, uint64_t size_bytes) {
  Region& region = region_holding(*memory_, address, size_bytes);
  try {
    return region.read(offset_of(address), size_bytes);
  } catch (const OutOfMemory&) {
    refuse_for_memory(region);
  }
}

void Device::write(uint64_t address, std::span<const std::byte> bytes) {
  Region& region = region_holding(*memory_, address, bytes.size());
  try {
    region.write(offset_of(address), bytes);
  } catch (const OutOfMemory&) {
    refuse_for_memory(region);
  }
  region.source = 0;
  region.preset = false;
}

}  // namespace coalcheck::simulate
