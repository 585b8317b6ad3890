// A ledger with a journal of its own, and counts to book in it.
#pragma once

#include "inject/common/ledger.h"
#include "inject/journal/reader.h"
#include "support/files.h"

namespace coalcheck::inject {

inline const Shape kShape{{8, 1, 1}, {128, 1, 1}};

// One request of a full warp of 4 B loads, `spacing_bytes` apart from `start`.
Counts loads(uint64_t spacing_bytes, uint64_t start = 0, uint64_t offset = 0x40);

struct Books {
  TemporaryFolder folder;
  Ledger ledger;

  explicit Books(const Selection& selection = {}) : ledger({folder.path(), "", selection}, true) {}

  // Counts the launch if the ledger wants it, and tells whether it did.
  bool launch(const Counts& counts, const std::string& range = "", const Shape& shape = kShape,
              const std::string& symbol = "kernel");
  Ledger::Launch book(Ledger::Launch launch, const Counts& counts, const std::string& range = "");
  Ledger::Series& series(const std::string& symbol = "kernel", const Shape& shape = kShape,
                         bool resized = false);

  // As they are now, with the ledger still open.
  std::string bytes() const;
  Journal journal() const { return read_journal(bytes()); }
};

}  // namespace coalcheck::inject
