#include "simulate/machine/global_memory.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <tuple>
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

// Freed pieces are reused only at their own size, so the heap is given more addresses than its limit. It
// leaves a program nearly all of its own where those are limited.
uint64_t heap_span_bytes(uint64_t limit_bytes) {
  constexpr uint64_t kUsualBytes = uint64_t{8} << 30;
  return std::clamp(std::min(kUsualBytes, address_limit_bytes() / 16),
                    std::min(2 * limit_bytes, kMaxBufferBytes), kMaxBufferBytes);
}

}  // namespace

GlobalMemory::GlobalMemory(bool whole_program)
    : regions_(kFirstAllocatedRegion), whole_program_(whole_program) {
  if (!whole_program) create(kHeapRegion, {"heap", kMaxBufferBytes, {}, true});
}

// `regions` must hold every variable that this one points to.
launch::Buffer GlobalMemory::variable_buffer(const ptx::Variable& variable,
                                             const std::map<uint32_t, uint32_t>& regions) const {
  launch::Buffer buffer{.name = variable_name(variable.name), .size_bytes = variable.size_bytes};
  if (variable.initial.empty()) return buffer;  // Host code usually fills these.
  std::vector<std::byte> initial = variable.initial;
  for (const auto& [offset, target] : variable.pointers) {
    uint64_t address = 0;
    if (target.kind == Kind::function) address = region_address(kFunctionTable) + target.index;
    if (target.kind == Kind::variable) address = address_of(regions.at(target.index)) + target.value;
    std::memcpy(&initial[offset], &address, std::min(sizeof address, initial.size() - offset));
  }
  buffer.contents = launch::contents_of(std::move(initial));
  buffer.given = true;
  return buffer;
}

void GlobalMemory::keep_originals(bool keeps) {
  totals_.keeps_originals = keeps;
  for (Region* region : totals_.used) region->drop_originals();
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
  aliases_ = later.aliases_;
  heap_.used_bytes = later.heap_.used_bytes;
}

uint64_t GlobalMemory::from_host(uint64_t address) const {
  if (Aliases::covers(address)) return aliases_.translate(address);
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
  regions_[index] = std::make_unique<Region>(std::move(buffer), source, totals_);
  regions_[index]->serial = ++created_regions_;
  return *regions_[index];
}

uint32_t GlobalMemory::add(launch::Buffer buffer) {
  const uint32_t index = reserve();
  if (whole_program_) aliases_.assign(index, buffer.size_bytes.value());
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

void GlobalMemory::reset() {
  for (const auto& [module, regions] : variables_) {
    for (const auto& [variable, index] : regions) {
      const std::span bytes(region(index).buffer.storage.get(), region(index).limit_bytes);
      clear_zeros(bytes);
      const launch::Contents initial = variable_buffer(module->variables[variable], regions).contents;
      if (initial) initial(0, bytes);
    }
  }
  regions_[kHeapRegion].reset();
  heap_ = {};
  textures.clear();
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
    if (whole_program_) aliases_.assign(regions[index], module->variables[index].size_bytes);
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
  if (program.allocates && !regions_[kHeapRegion]) {
    aliases_.assign(kHeapRegion, heap_span_bytes(heap_limit_bytes));
    create(kHeapRegion, {"heap", heap_span_bytes(heap_limit_bytes), {}, true});
  }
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
  std::erase_if(totals_.used, [](Region* region) { return region->reset(); });
}

void GlobalMemory::set_launch_aside(const std::function<void()>& other) {
  auto own = std::tuple(std::move(regions_[kParameterRegion]), std::move(regions_[kGridRegion]),
                        std::exchange(parameters_, {}), std::exchange(stand_ins, {}));
  other();
  std::tie(regions_[kParameterRegion], regions_[kGridRegion], parameters_, stand_ins) = std::move(own);
}

uint64_t GlobalMemory::allocate_on_heap(uint64_t size_bytes, bool is_limited) {
  constexpr uint64_t kAlignment = 32;
  const uint64_t span_bytes = region(kHeapRegion).limit_bytes;
  const uint64_t limited_bytes = is_limited && whole_program_ ? size_bytes : 0;
  if (size_bytes >= span_bytes || heap_.limited_bytes + limited_bytes > heap_limit_bytes) return 0;
  size_bytes = (size_bytes / kAlignment + 1) * kAlignment;
  uint64_t address = address_of(kHeapRegion) + heap_.used_bytes;
  if (const auto freed = heap_.freed.find(size_bytes); freed != heap_.freed.end()) {
    address = heap_.freed.extract(freed).mapped();
  } else if (size_bytes <= span_bytes - heap_.used_bytes) {
    heap_.used_bytes += size_bytes;
  } else if (whole_program_) {
    throw CannotMeasure("its kernels' allocations are spread over more than the heap's {} of addresses",
                        format_bytes(span_bytes));
  } else {
    return 0;
  }
  // Outside a program, an address may be data that is missing, so what it frees isn't known.
  if (whole_program_) heap_.pieces[address] = {size_bytes, limited_bytes};
  heap_.limited_bytes += limited_bytes;
  return address;
}

void GlobalMemory::free_on_heap(uint64_t address) {
  const auto used = heap_.pieces.extract(address);
  if (!used) return;
  heap_.freed.emplace(used.mapped().size_bytes, address);
  heap_.limited_bytes -= used.mapped().limited_bytes;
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
  if (sources == 0) return names;
  for (const auto& region : regions_) {
    if (region && (region->source & sources) != 0) names.push_back(region->buffer.name);
  }
  return names;
}

}  // namespace coalcheck::simulate
