#include "simulate/instructions/bulk.h"

#include "simulate/instructions/mbarrier.h"
#include "simulate/instructions/memory.h"

namespace coalcheck::simulate {
namespace {

struct BulkCopy {
  BulkForm form;
  ptx::Type type;  // Of a reduction.
};

// The address in the block of this rank that matches one in any block.
uint64_t in_rank(const Requester& by, uint64_t address, uint32_t rank) {
  const size_t ranks = by.warp.block.peers.size();
  if (rank >= ranks) by.fault(fmt::format("copies to the block of rank {} in a cluster of {}", rank, ranks));
  return ranks == 1 ? address
                    : region_address(kSharedWindow) + (rank + 1) * kPeerBytes + address % kPeerBytes;
}

// Its extra input is the size.
void run_bulk_copy(Warp& warp, const MicroOp& op, LaneMask active) {
  warp.block.log.unjudged[op.place] = OmissionKind::bulk_copy;
  const BulkCopy& copy = op.detail<BulkCopy>();
  for (const uint32_t lane : EachLane{active}) {
    const Requester by(warp, op, lane);
    auto size_bytes = by.input<uint32_t>(BulkForm::kFirstExtra);
    if (size_bytes % kBulkUnitBytes != 0 || size_bytes > warp.block.shared.size_bytes()) {
      if ((by.steering & kMissingData) == 0) {
        by.fault(fmt::format(
            "copies {} B in bulk, which must be a multiple of {} and fit in its {} B of shared memory",
            size_bytes, kBulkUnitBytes, warp.block.shared.size_bytes()));
      }
      size_bytes = 0;
    }
    const Extent source(by, Op::load, by.input<uint64_t>(BulkForm::kFrom), size_bytes, kBulkUnitBytes);
    std::vector<std::byte> bytes(size_bytes);
    source.announce(Op::load);
    source.read(bytes);
    copy.form.deliver(by, size_bytes, [&](uint64_t address) {
      copy.form.store(by, address, bytes, source.sources(), copy.type, kBulkUnitBytes);
    });
  }
}

}  // namespace

Value generic_address(Emitter& e, const ptx::Operand& operand, ptx::StateSpace space) {
  const Address address = e.address(operand, space);
  if (address.space == ptx::StateSpace::local) throw Unsupported{"it can't reach local memory"};
  const uint64_t window = address.space == ptx::StateSpace::shared ? region_address(kSharedWindow) : 0;
  const Value base = e.fit(address.base, Width::wide, true);
  return window + address.offset == 0 ? base : e.displaced(base, window + address.offset);
}

BulkForm::BulkForm(Emitter& e)
    : to(e.space()),
      from(e.space()),
      signals(e.has(kCompletesBytes)),
      multicasts(e.has("multicast::cluster")) {
  e.ignore({"bulk_group", "noftz"});
  if (e.has("reduce")) update = take_update(e);
  const bool from_global = from == ptx::StateSpace::global && to == ptx::StateSpace::shared;
  const bool from_shared =
      from == ptx::StateSpace::shared && (to == ptx::StateSpace::shared || to == ptx::StateSpace::global);
  if ((!from_global && !from_shared) || signals != (to == ptx::StateSpace::shared) ||
      (multicasts && !from_global) || (update && (from_global || *update >= Update::exchange))) {
    throw Unsupported{"this form of it is unknown"};
  }
}

MicroOp& BulkForm::emit(Emitter& e, Handler run, size_t barrier, std::span<const Value> extras) const {
  std::vector<Value> ins = {generic_address(e, e.operand(0), to), generic_address(e, e.operand(1), from),
                            signals ? generic_address(e, e.operand(barrier), to) : e.wide(0),
                            multicasts ? e.read(barrier + 1, {ptx::Type::Kind::bits, 16}) : e.word(0)};
  ins.insert(ins.end(), extras.begin(), extras.end());
  MicroOp& op = e.emit(run, Role::memory, {}, ins);
  op.addresses = static_cast<uint8_t>(ins.size());
  op.writes_cells = cells_of({.space = to});
  op.reads_cells = cells_of({.space = from});
  return op;
}

void BulkForm::deliver(const Requester& by, uint32_t size_bytes,
                       const std::function<void(uint64_t address)>& write) const {
  const auto address = by.input<uint64_t>(kTo);
  const auto barrier = by.input<uint64_t>(kBarrier);
  for (Observer* observer : by.warp.block.op_observers) {
    if (signals) observer->delivered(by.warp.index, barrier % kPeerBytes);
  }
  if (!multicasts) {
    write(address);
    if (signals) complete_bytes(by, barrier, size_bytes);
  }
  for (const uint32_t rank : EachLane{by.input<uint32_t>(kRanks)}) {
    write(in_rank(by, address, rank));
    complete_bytes(by, in_rank(by, barrier, rank), size_bytes);
  }
}

void BulkForm::store(const Requester& by, uint64_t address, std::span<const std::byte> bytes, Sources sources,
                     ptx::Type type, uint32_t alignment_bytes) const {
  Extent target(by, update ? Op::atomic : Op::store, address, bytes.size(), alignment_bytes);
  target.announce(update ? Op::atomic : Op::store);
  if (!update) {
    target.write(bytes);
    return target.mark(sources);
  }
  std::vector<std::byte> results(bytes.size());
  const std::lock_guard lock(global_atomics);
  target.read(results);
  for (size_t at = 0; at + type.bytes() <= bytes.size(); at += type.bytes()) {
    uint64_t old = 0;
    uint64_t value = 0;
    std::memcpy(&old, &results[at], type.bytes());
    std::memcpy(&value, &bytes[at], type.bytes());
    const uint64_t result = updated(*update, type, old, value);
    std::memcpy(&results[at], &result, type.bytes());
  }
  target.write(results);
  target.mark(sources | target.sources());
}

void lower_bulk_copy(Emitter& e) {
  BulkCopy copy{BulkForm(e)};
  if (copy.form.update) copy.type = e.type();
  if (copy.type.bits() < 16 || copy.type.bits() > 64) throw Unsupported{"no reduction has this size"};
  copy.form.emit(e, run_bulk_copy, 3, std::array{e.read(2, ptx::kU32)}).erased_detail =
      std::make_shared<const BulkCopy>(copy);
}

}  // namespace coalcheck::simulate
