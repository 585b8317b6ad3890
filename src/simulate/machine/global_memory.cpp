#include "simulate/machine/global_memory.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

#include "launch/contents.h"
#include "launch/recorded/relocate.h"
#include "support/error.h"
#include "support/symbols.h"
#include "support/text.h"
#include "support/zeros.h"

namespace coalcheck::simulate {
namespace {

using Kind = ptx::Operand::Kind;

constexpr uint32_t kMaxRegions = 1 << 23;  // Each has a slice of the addresses.
constexpr uint64_t kProgramHeapBytes = uint64_t{8} << 30;

// Few programs use the heap, so it leaves them nearly all of their addresses where those are limited.
uint64_t program_heap_bytes() { return std::min(kProgramHeapBytes, address_limit_bytes() / 16); }

// `regions` must hold every variable that this one points to.
launch::Buffer variable_buffer(const ptx::Variable& variable, const std::map<uint32_t, uint32_t>& regions) {
  launch::Buffer buffer{.name = variable_name(variable.name), .size_bytes = variable.size_bytes};
  if (variable.initial.empty()) return buffer;  // Host code usually fills these.
  std::vector<std::byte> initial = variable.initial;
  for (const auto& [offset, target] : variable.pointers) {
    uint64_t address = 0;
    if (target.kind == Kind::function) address = region_address(kFunctionTable) + target.index;
    if (target.kind == Kind::variable) address = region_address(regions.at(target.index)) + target.value;
    std::memcpy(&initial[offset], &address, std::min(sizeof address, initial.size() - offset));
  }
  buffer.contents = launch::contents_of(std::move(initial));
  buffer.given = true;
  return buffer;
}

}  // namespace

GlobalMemory::GlobalMemory(bool whole_program)
    : regions_(kFirstAllocatedRegion), whole_program_(whole_program) {
  create(kHeapRegion, {"heap", whole_program ? program_heap_bytes() : kMaxBufferBytes, {}, true});
}

void GlobalMemory::keep_originals(bool keeps) {
  keeps_originals_ = keeps;
  for (const std::unique_ptr<Region>& region : regions_) {
    if (region && region->buffer.storage) region->keep_originals(keeps);
  }
}

void GlobalMemory::start_from(GlobalMemory& later) {
  regions_.resize(later.regions_.size());
  for (uint32_t index = 0; index < region_count(); ++index) {
    Region* original = later.regions_[index].get();
    if (original == nullptr || !original->buffer.storage) continue;
    Region& copy = create(index, {original->buffer.name, original->limit_bytes, original->originals(), true});
    copy.constant = original->constant;
    copy.math_table = original->math_table;
  }
  textures = later.textures;
  variables_ = later.variables_;
  by_host_address_ = later.by_host_address_;
  heap_.used_bytes = later.heap_.used_bytes;
}

uint64_t GlobalMemory::from_host(uint64_t address) const {
  const auto after = by_host_address_.upper_bound(address + kSlackBytes / 2);
  uint64_t found = address;
  // Memory that a program registers has no slack, so a neighbour's may overlap it.
  for (auto entry = std::make_reverse_iterator(after); entry != by_host_address_.rend(); ++entry) {
    const auto [start, index] = *entry;
    const uint64_t end = start + regions_[index]->limit_bytes;
    const bool is_inside = address >= start && address < end;
    if (is_inside || (found == address && address < end + kSlackBytes / 2)) {
      found = region_address(index) + (address - start);
    }
    if (start <= address) break;
  }
  return found;
}

uint32_t GlobalMemory::reserve() {
  // Reuse of a region's number is delayed, so that a kernel that uses a released buffer faults.
  constexpr size_t kRestingNumbers = 256;
  if (released_.size() <= kRestingNumbers) {
    if (regions_.size() == kMaxRegions) {
      throw CannotMeasure("there are more than the limit of {} buffers", kMaxRegions);
    }
    regions_.emplace_back();
    return region_count() - 1;
  }
  const uint32_t index = released_.front();
  released_.erase(released_.begin());
  return index;
}

Region& GlobalMemory::create(uint32_t index, launch::Buffer buffer) {
  // The launch's own small regions are written anew for each.
  if (whole_program_ && !buffer.storage && index != kParameterRegion && index != kGridRegion) {
    buffer.storage = reserve_zeros(buffer.size_bytes.value());
    if (buffer.contents) std::exchange(buffer.contents, {})(0, {buffer.storage.get(), *buffer.size_bytes});
    buffer.given = true;
  }
  if (buffer.home != launch::Buffer::Home::device) {
    by_host_address_[reinterpret_cast<uint64_t>(buffer.storage.get())] = index;
  }
  // Regions beyond the last bit share it.
  const Sources source = buffer.given ? 0 : 1U << std::min(++missing_regions_, 31U);
  regions_[index] = std::make_unique<Region>(std::move(buffer), source, resident_bytes_);
  regions_[index]->keep_originals(keeps_originals_);
  regions_[index]->serial = ++created_regions_;
  return *regions_[index];
}

uint32_t GlobalMemory::add(launch::Buffer buffer) {
  const uint32_t index = reserve();
  create(index, std::move(buffer));
  return index;
}

std::byte* GlobalMemory::share(uint32_t region) {
  launch::Buffer& buffer = regions_.at(region)->buffer;
  buffer.home = launch::Buffer::Home::managed;
  by_host_address_[reinterpret_cast<uint64_t>(buffer.storage.get())] = region;
  return buffer.storage.get();
}

void GlobalMemory::release(uint32_t region) {
  assert(region >= kFirstAllocatedRegion && regions_.at(region));
  if (const launch::Buffer& buffer = regions_[region]->buffer; buffer.home != launch::Buffer::Home::device) {
    by_host_address_.erase(reinterpret_cast<uint64_t>(buffer.storage.get()));
  }
  regions_[region].reset();
  released_.push_back(region);
}

uint32_t GlobalMemory::variable_region(const std::shared_ptr<const ptx::Module>& module, uint32_t variable) {
  std::map<uint32_t, uint32_t>& regions = variables_[module];
  if (const auto known = regions.find(variable); known != regions.end()) return known->second;
  // Initial values may point at each other, so all get their addresses before any gets its contents.
  std::vector<uint32_t> fresh = {variable};
  regions[variable] = reserve();
  for (size_t next = 0; next < fresh.size(); ++next) {
    for (const ptx::Variable::Pointer& pointer : module->variables[fresh[next]].pointers) {
      if (pointer.target.kind != Kind::variable || regions.contains(pointer.target.index)) continue;
      regions[pointer.target.index] = reserve();
      fresh.push_back(pointer.target.index);
    }
  }
  for (const uint32_t index : fresh) {
    const ptx::Variable& declared = module->variables[index];
    Region& region = create(regions[index], variable_buffer(declared, regions));
    region.is_variable = true;
    region.constant = declared.space == ptx::StateSpace::constant;
    region.math_table = declared.is_math_table();
    region.preset =
        !whole_program_ && region.buffer.given && !declared.is_compilers_own() && declared.pointers.empty();
  }
  return regions[variable];
}

void GlobalMemory::start_launch(const Program& program, const launch::Launch& launch) {
  for (const auto& [op, region] : std::exchange(stand_ins, {})) {
    if (regions_[region]) release(region);
  }
  for (const uint32_t variable : program.global_variables) variable_region(program.module, variable);
  buffer_regions_.clear();
  std::vector<uint64_t> addresses;
  for (const launch::Buffer& buffer : launch.buffers) {
    const ptx::Variable* variable = launch::variable_of(buffer, *program.module);
    const uint32_t index = variable == nullptr
                               ? reserve()
                               : variable_region(program.module, variable - program.module->variables.data());
    Region& region = create(index, buffer);
    region.is_variable = variable != nullptr;
    region.constant = variable != nullptr && variable->space == ptx::StateSpace::constant;
    buffer_regions_.push_back(index);
    addresses.push_back(region_address(index));
  }
  const std::vector<launch::Contents> contents = launch::relocated_contents(launch.buffers, addresses);
  for (size_t index = 0; index < contents.size(); ++index) {
    if (launch.buffers[index].holds_pointers) {
      region(buffer_regions_[index]).buffer.contents = contents[index];
    }
  }
  parameters_ = launch.parameters;
  for (const launch::BufferArgument& argument : launch.buffer_arguments) {
    const uint64_t tag = argument.texture ? static_cast<uint64_t>(*argument.texture) + 1 : 0;
    const uint64_t address =
        region_address(buffer_regions_.at(argument.buffer)) + argument.offset_bytes + tag;
    std::memcpy(&parameters_.at(argument.parameter_offset + 7) - 7, &address, sizeof address);
  }
  create(kParameterRegion, {"the parameters", parameters_.size(), launch::contents_of(parameters_), true})
      .constant = true;
  create(kGridRegion, {"the grid's barrier", 2 * sizeof(uint32_t), {}, true});
  for (const std::unique_ptr<Region>& region : regions_) {
    if (!region) continue;
    region->preset &= !region->written;
    region->written = region->steers = false;
    region->page_marks = {};
  }
}

uint64_t GlobalMemory::allocate_on_heap(uint64_t size_bytes) {
  constexpr uint64_t kAlignment = 32;
  const uint64_t limit_bytes = region(kHeapRegion).limit_bytes;
  const uint64_t usual_bytes = whole_program_ ? kProgramHeapBytes : limit_bytes;
  if (size_bytes >= usual_bytes) return 0;
  size_bytes = (size_bytes / kAlignment + 1) * kAlignment;
  uint64_t address = region_address(kHeapRegion) + heap_.used_bytes;
  if (const auto freed = heap_.freed.find(size_bytes); freed != heap_.freed.end()) {
    address = heap_.freed.extract(freed).mapped();
  } else if (size_bytes > usual_bytes - heap_.used_bytes) {
    return 0;
  } else if (size_bytes > limit_bytes - heap_.used_bytes) {
    throw CannotMeasure("its kernels allocate more than the {} that `ulimit -v` leaves for the device's heap",
                        format_bytes(limit_bytes));
  } else {
    heap_.used_bytes += size_bytes;
  }
  // Outside a program, an address may be data that is missing, so what it frees isn't known.
  if (whole_program_) heap_.sizes_bytes[address] = size_bytes;
  return address;
}

void GlobalMemory::free_on_heap(uint64_t address) {
  if (const auto used = heap_.sizes_bytes.extract(address)) heap_.freed.emplace(used.mapped(), address);
}

void GlobalMemory::pack_marks() {
  // The marks of 128 MiB of a buffer. A kernel that scatters over less never has to unpack one.
  constexpr size_t kMostOpenPages = 32768;
  if (++calls_to_pack_ < regions_.size()) return;  // So that many regions don't slow each call.
  calls_to_pack_ = 0;
  for (const std::unique_ptr<Region>& region : regions_) {
    if (region && region->page_marks.open_pages() > kMostOpenPages) region->page_marks.pack();
  }
}

std::vector<std::string> GlobalMemory::names_of(Sources sources) const {
  std::vector<std::string> names;
  for (const auto& region : regions_) {
    if (region && (region->source & sources) != 0) names.push_back(region->buffer.name);
  }
  return names;
}

}  // namespace coalcheck::simulate
