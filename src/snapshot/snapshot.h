// A launch as its program made it, with the memory that it could reach just before it ran. It has the
// program's own addresses, and no code.
//
// Its encoding is also the payload of a recording, so a change to it needs a new version there. See
// docs/recordings.md.
#pragma once

#include <string>
#include <vector>

#include "snapshot/address_map.h"
#include "support/private_files.h"
#include "types/request.h"

namespace coalcheck::snapshot {

inline constexpr uint64_t kMaxContentsBytes = uint64_t{1} << 30;  // Of all its memory together.
inline constexpr size_t kMaxPieces = 1 << 16;

// An allocation, a part of one, or a variable of the kernel's module.
struct Memory {
  std::string name;  // A variable's symbol, or else a label. The label of an allocation has a '#' in it.
  uint64_t address = 0;
  uint64_t size_bytes = 0;
  bool is_variable = false;
  bool holds_pointers = false;  // Some of its words point into the snapshot's memory.
  SharedBytes contents;         // All of them, or none if they were left out.
};

struct Snapshot {
  std::string symbol;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<uint32_t> argument_bytes;  // The size of each.
  std::string parameters;                // The arguments, packed as the kernel reads them.
  std::vector<Memory> memory;
};

AddressMap map_of(const std::vector<Memory>& memory);

// The encoding is this description, followed by the contents of each piece of memory.
std::string describe(const Snapshot& snapshot);

// The result shares `bytes`. Throws BadInput, which calls them `name`, if they are damaged.
Snapshot decode(const SharedBytes& bytes, const std::string& name);

}  // namespace coalcheck::snapshot
