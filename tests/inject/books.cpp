#include "inject/books.h"

#include "types/rules.h"

namespace coalcheck::inject {

Counts loads(uint64_t spacing_bytes, uint64_t start, uint64_t offset) {
  Request request{.active = kAllLanes};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) request.addresses[lane] = start + lane * spacing_bytes;
  const MeasuredAccess access{
      .buffer = "in",
      .width_bytes = 4,
      .traffic = global_traffic(request.addresses, request.active, 4, Op::load, Arch{}),
      .samples = {request}};
  return {.accesses = {{{"a.cubin", "kernel", offset}, access}}};
}

bool Books::launch(const Counts& counts, const std::string& range, const Shape& shape,
                   const std::string& symbol) {
  return book({&series(symbol, shape)}, counts, range).counted;
}

Ledger::Launch Books::book(Ledger::Launch launch, const Counts& counts, const std::string& range) {
  ledger.plan({&launch, 1}, range);
  launch.made = true;
  launch.counted = launch.wanted();
  launch.timed = launch.time_wanted;
  ledger.book({&launch, 1});
  if (launch.counted) ledger.add(*launch.group, counts);
  return launch;
}

Ledger::Series& Books::series(const std::string& symbol, const Shape& shape, bool resized) {
  return ledger.series(ledger.kernel(nullptr, symbol), shape, {}, resized);
}

std::string Books::bytes() const {
  return read_file(std::filesystem::directory_iterator(folder.path())->path(), kMaxJournalBytes);
}

}  // namespace coalcheck::inject
