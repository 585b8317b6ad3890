// All that a device's kernels can address outside their own block: its regions, and the parameters of the
// launch that is running. A region keeps its number, and so its addresses, until it is released.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "simulate/launch_limits.h"
#include "simulate/machine/address_space.h"
#include "simulate/machine/aliases.h"
#include "simulate/machine/region.h"
#include "simulate/program.h"
#include "simulate/texture.h"

namespace coalcheck::simulate {

class GlobalMemory {
 public:
  // As for Device: in a whole program every region has host storage, and no data is missing.
  explicit GlobalMemory(bool whole_program = false);

  // For whole programs. `start_from` makes this fresh memory a snapshot of `later` as it was when its
  // `keep_originals` was called. Each page is copied when it is first used.
  void keep_originals(bool keeps);
  void start_from(GlobalMemory& later);

  // Both return the region's number. A variable is created and initialized on first use.
  uint32_t add(launch::Buffer buffer);
  uint32_t variable_region(const std::shared_ptr<const ptx::Module>& module, uint32_t variable);
  // Turns a region that has storage into managed memory, and returns its host address.
  std::byte* share(uint32_t region);
  // The number may then be given to another region.
  void release(uint32_t region);
  // For whole programs. Gives all variables their initial values again, and empties the heap.
  void reset();

  // Adds the program's variables and the launch's buffers, and forgets what was noted of the launch before.
  // No region may be added or released while blocks run.
  void start_launch(const Program& program, const launch::Launch& launch);
  const std::vector<std::byte>& parameters() const { return parameters_; }
  // Calls `other`, in which other launches may run, and then restores what `start_launch` set up.
  void set_launch_aside(const std::function<void()>& other);
  // For each of the launch's buffers.
  const std::vector<uint32_t>& buffer_regions() const { return buffer_regions_; }

  // Null if the address is in no region's slice.
  Region* find(uint64_t address) {
    const uint64_t index = region_of(address);
    return index < regions_.size() ? regions_[index].get() : nullptr;
  }
  // Translates an alias, or a host address in or just beside managed or pinned memory. Returns any other
  // unchanged.
  uint64_t from_host(uint64_t address) const;
  // The region's start as kernels are given it: its alias in a whole program.
  uint64_t address_of(uint32_t region) const {
    return aliases_.of(region) != 0 ? aliases_.of(region) : region_address(region);
  }
  Region& region(uint64_t index) { return *regions_[index]; }
  uint32_t region_count() const { return static_cast<uint32_t>(regions_.size()); }

  // These three need blocks to run one at a time. Device-side malloc, which returns zero on failure.
  // Only what `is_limited` counts towards `heap_limit_bytes`.
  uint64_t allocate_on_heap(uint64_t size_bytes, bool is_limited);
  void free_on_heap(uint64_t address);
  // Compresses the taint marks if many pages are uncompressed (see marks.h). No request may be in progress.
  void pack_marks();

  bool has_used_heap() const { return heap_.used_bytes != 0; }
  std::vector<std::string> names_of(Sources sources) const;

  // By op, the region that takes its accesses through a null pointer in this launch. See stand_ins.h.
  std::map<uint32_t, uint32_t> stand_ins;
  // By handle. None is given out twice, so that a kernel that uses a destroyed one faults.
  std::map<uint64_t, Texture> textures;
  uint64_t last_texture = 0;
  uint64_t heap_limit_bytes = kUsualHeapBytes;  // For whole programs.

 private:
  uint32_t reserve();
  Region& create(uint32_t index, launch::Buffer buffer);
  launch::Buffer variable_buffer(const ptx::Variable& variable,
                                 const std::map<uint32_t, uint32_t>& regions) const;

  RegionTotals totals_;
  std::vector<std::unique_ptr<Region>> regions_;  // Null for the windows, and where one was released.
  std::vector<uint32_t> released_;
  std::map<std::shared_ptr<const ptx::Module>, std::map<uint32_t, uint32_t>> variables_;  // Their regions.
  uint64_t created_regions_ = 0;
  uint32_t missing_regions_ = 0;
  bool whole_program_;
  std::map<uint64_t, uint32_t> by_host_address_;
  Aliases aliases_;

  struct Heap {
    struct Piece {
      uint64_t size_bytes;
      uint64_t limited_bytes;
    };
    uint64_t used_bytes = 0;  // Up to the end of the highest piece, in use or not.
    uint64_t limited_bytes = 0;
    std::map<uint64_t, Piece> pieces;         // By address, those in use.
    std::multimap<uint64_t, uint64_t> freed;  // Addresses, by size.
  } heap_;

  std::vector<std::byte> parameters_;
  std::vector<uint32_t> buffer_regions_;
  uint32_t calls_to_pack_ = 0;
};

// A texture object in a launch line is its buffer's address, with 1 + its launch::Texel in these low bits.
inline constexpr uint64_t kTexelTagMask = 3;

}  // namespace coalcheck::simulate
