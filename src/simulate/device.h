// A simulated GPU's memory, which outlives launches: a kernel reads what earlier ones wrote.
//
// Allocations and a module's variables keep their addresses, so a caller can put them into a launch's
// parameters or into memory, as host code does. These addresses are simulated, and the host can't dereference
// them. Kernels may also use the host addresses of managed and pinned buffers. A function's address is valid
// only in its own module. Use a Device on one thread at a time.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "launch/launch.h"

namespace coalcheck::simulate {

class GlobalMemory;

class Device {
 public:
  // `whole_program` is for the stand-in runtime: no data is missing, and every buffer has host storage.
  explicit Device(bool whole_program = false);
  ~Device();

  // The address of new memory, which is 256 B-aligned and takes no room while it holds zeros.
  uint64_t allocate(launch::Buffer buffer);
  // Throws BadInput unless `allocate` or Outcome::buffer_addresses gave the address. It may later be reused.
  void release(uint64_t address);
  // Of the __device__ or __constant__ variable with this name in the PTX. Throws BadInput if there is none.
  uint64_t variable_address(const launch::Code& code, const std::string& symbol);

  // Both throw BadInput unless the bytes lie within one allocation or variable. After a write, its contents
  // no longer count as missing data.
  std::vector<std::byte> read(uint64_t address, uint64_t size_bytes);
  void write(uint64_t address, std::span<const std::byte> bytes);

  // The allocation or variable that an address points into or beside, for any address that a kernel may use.
  struct Location {
    launch::Buffer* buffer = nullptr;  // Null if there is none. Its name may be changed between launches.
    uint64_t start = 0;                // In the simulator's own addresses, which are no aliases.
    int64_t offset_bytes = 0;
  };
  Location locate(uint64_t address);

  // Makes a variable of a whole program a __managed__ one, and returns its address on the host.
  std::byte* share(uint64_t variable_address);

  // For whole programs. Gives all variables their initial values, and destroys the heap and the textures.
  void reset();
  // How much the kernels of a whole program can have from malloc.
  uint64_t& heap_limit_bytes();
  bool has_used_heap() const;

  // While on, each page is saved before it is first overwritten, for Options::rewound. Whole programs only.
  // A launch turns it off if what it overwrites can't change how its blocks run.
  void keep_originals(bool keeps);

  GlobalMemory& memory() { return *memory_; }

 private:
  std::unique_ptr<GlobalMemory> memory_;
};

}  // namespace coalcheck::simulate
