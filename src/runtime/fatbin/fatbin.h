// Finds the PTX in a fatbin, the container in which nvcc puts a file's device code for each architecture.
//
// NVIDIA doesn't document the format. A fatbin is a header and a list of entries, each a header and a
// payload. The fields that are read here are those that nvcc 12.6 and 13.0 were seen to write.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/traffic.h"

namespace coalcheck::runtime {

inline constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";

// What nvcc's code registers a fatbin by, as fatbinary_section.h has it.
struct FatbinWrapper {
  static constexpr std::string_view kMagic = "\xb1\x43\x62\x46";
  static constexpr int kLinkedVersion = 2;
  int magic;
  int version;
  const void* fatbin;
  const void* const* linked_fatbins;  // Until a null one.
};

struct PtxEntry {
  enum class Packing { none, lz4, zstd };
  Arch arch;
  bool is_specific = false;  // For this architecture alone, as sm_90a is.
  Packing packing = Packing::none;
  std::string_view payload;
  uint64_t unpacked_bytes = 0;

  std::string text() const;  // Throws BadInput if it is damaged.
};

// The whole of a fatbin that a program has loaded, by the size in its header.
std::string_view fatbin_at(const void* start);

// The fatbins that a linker has put one after another, in a binary's section .nv_fatbin.
std::vector<std::string_view> fatbins_in(std::string_view section);

// The entries point into `fatbin`. Throws BadInput if it is damaged.
std::vector<PtxEntry> ptx_entries(std::string_view fatbin);

// The entry that a GPU of `arch` would run: the newest that isn't newer than `arch`, or else the oldest.
std::optional<PtxEntry> choose_entry(const std::vector<PtxEntry>& entries, Arch arch);

}  // namespace coalcheck::runtime
