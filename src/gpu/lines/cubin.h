// The parts of a cubin's ELF structure that tie its line table and its instructions to its functions.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::gpu {

// A place in machine code. Each kernel has a section of its own, and all sections start at address zero.
struct CodeAddress {
  uint32_t section = 0;
  uint64_t offset = 0;

  auto operator<=>(const CodeAddress&) const = default;
};

struct Cubin {
  std::map<std::string, CodeAddress, std::less<>> functions;  // By mangled name.
  std::vector<std::string> variables;  // The __device__ and __constant__ ones, without the compiler's own.
  std::string_view debug_line;         // Empty without line information.
  // By offset in `debug_line`: the address that the eight bytes there stand for.
  std::map<uint64_t, CodeAddress> debug_line_addresses;
};

// The sections that say which line of source, and which line of PTX, each instruction was made from.
inline constexpr std::string_view kSourceLines = ".debug_line";
inline constexpr std::string_view kPtxLines = ".nv_debug_line_sass";

// The result points into `image`. Throws CannotMeasure if that is no 64-bit ELF file, or is damaged.
Cubin read_cubin(std::string_view image, std::string_view line_section = kSourceLines);

}  // namespace coalcheck::gpu
