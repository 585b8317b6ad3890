// A row of a result: the measured accesses of one line that are alike, with the verdict on them.
//
// Its sentences come from src/wording, or from a saved report. They are only ever printed: whatever code
// needs to know is in a typed field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/cause.h"
#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck {

// The verdicts on global memory come first, from best to worst.
COALCHECK_NAMED_ENUM(Verdict, not_judged, coalesced, depends_on_data, uncoalesced, conflict_free,
                     bank_conflict);

// The numbers in an access's advice, for scripts. Applied together, they make it coalesced.
struct Fix {
  std::optional<uint32_t> shift_bytes;    // Move the start this far up.
  std::optional<uint64_t> pitch_bytes;    // The distance to put between rows.
  std::optional<uint32_t> block_x;        // The blockDim.x to use.
  std::optional<uint32_t> padding_bytes;  // Shared memory: what to add to each row.

  bool operator==(const Fix&) const = default;
};

struct Access {
  SourceLine source;  // The line that the access belongs to. For a small helper, that is its caller's.
  // Where calls were inlined, all of their lines, innermost first. `source` is one of them. Otherwise empty.
  std::vector<SourceLine> stack;
  std::optional<uint64_t> instruction_offset;  // In the kernel's machine code, where a GPU counted.
  std::string buffer;                          // Empty if unknown.
  Op op = Op::load;
  Space space = Space::global;
  uint32_t width_bytes = 0;
  Traffic traffic;
  std::vector<std::string> missing_data;  // Buffers that the address derives from, which weren't given.
  bool pinned_host = false;               // The buffer is in host memory.
  std::vector<Request> samples;           // The one request that shows the cause, where addresses are known.

  Verdict verdict = Verdict::not_judged;
  std::optional<Cause> cause;
  // Whole sentences, and empty where there is nothing to say.
  std::string evidence;  // "Lanes are 4 B apart and take 1 B each."
  std::string advice;    // "Pack the data …"
  std::string reuse;     // Who else uses the bytes that a request moves in vain.
  Fix fix;

  // The reason in a `coalcheck: accept` comment that covers the row. Gates pass it; reports list it.
  std::optional<std::string> accepted;

  // What the row sums, as rising indices into the accesses of the MeasuredLaunch. Not saved.
  std::vector<uint32_t> measured;

  bool operator==(const Access&) const = default;
};

}  // namespace coalcheck
