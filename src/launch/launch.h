// A launch with everything resolved. The CPU and the GPU execute the same one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "types/request.h"

namespace coalcheck::ptx {
struct Module;
}

namespace coalcheck::launch {

class PtxText;

// One compilation, shared by the launches that use it.
struct Code {
  std::shared_ptr<const ptx::Module> module;
  std::string cubin;  // With line tables. Empty unless it was compiled for a GPU.
  // Turns a file name in the line tables into the one to report, or into "" if it isn't the user's own.
  std::function<std::string(const std::string&)> reported_file;
  std::shared_ptr<const PtxText> text;     // For asking ptxas: see compile/ptxas.h. May be null.
  std::set<std::string> filled_variables;  // Those that --data filled, by their names in the PTX.
};

// Writes the bytes that a buffer holds from `offset` on. Any offset and length may be asked for, on any
// thread.
using Contents = std::function<void(uint64_t offset, std::span<std::byte> bytes)>;

// Global memory, 256 B-aligned.
struct Buffer {
  std::string name;
  std::optional<uint64_t> size_bytes;  // Unset: as large as the kernel needs, which the CPU pass finds out.
  Contents contents;                   // Unset: zeros.
  bool given = false;  // False if the contents are only a placeholder for data that the user didn't give.
  // If set, simulated kernels read and write these host bytes, in place of `contents`. Needs `size_bytes`.
  std::shared_ptr<std::byte> storage;
  // Kernels can also reach managed and pinned memory at the host address of `storage`.
  enum class Home : uint8_t { device, managed, pinned_host };
  Home home = Home::device;

  // The rest are for a buffer of a recorded launch.
  uint64_t recorded_address = 0;
  bool holds_pointers = false;  // Its contents have recorded addresses in them. See relocate.h.
  std::string variable;         // If set, the buffer is the module's variable of this name in the PTX.
};

// The texels of a one-dimensional texture object over a buffer, read as they are.
enum class Texel { u8, u32, f32 };

// Eight bytes of the parameters, which hold an address in a buffer or a texture object over it.
struct BufferArgument {
  uint32_t parameter_offset = 0;
  uint32_t buffer = 0;  // Index in Launch::buffers.
  int64_t offset_bytes = 0;
  std::optional<Texel> texture;
};

struct Launch {
  std::shared_ptr<const Code> code;
  std::string symbol;  // The kernel's name in the PTX.
  Dim3 grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  // Packed as the kernel reads them, without `buffer_arguments`.
  std::vector<BufferArgument> buffer_arguments;
  std::vector<Buffer> buffers;
  Dim3 cluster;  // In blocks. A cluster size compiled into the kernel takes precedence.
};

}  // namespace coalcheck::launch
