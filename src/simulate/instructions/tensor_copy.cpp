// cp.async.bulk.tensor and its reducing form, which move a box of a tensor to or from shared memory.
#include <algorithm>

#include "ptx/small_float.h"
#include "simulate/instructions/bulk.h"
#include "simulate/instructions/tensor_box.h"

namespace coalcheck::simulate {
namespace {

using Element = TensorMap::Element;

constexpr uint32_t kMapAlignmentBytes = 64;
constexpr uint32_t kBoxAlignmentBytes = 128;
constexpr uint32_t kPickedRows = 4;
constexpr std::array kFillNan = {std::byte{0xf7},
                                 std::byte{0x7f}};  // Repeated, it is a NaN of any float type.

// The op's extra inputs are the coordinates.
struct TensorCopy {
  BulkForm form;
  uint32_t rank;
  bool picks_rows;  // .gather4 and .scatter4, which have a column and then four rows.
};

ptx::Type type_of(const TensorMap& map) {
  using Kind = ptx::Type::Kind;
  const auto bits = static_cast<uint8_t>(map.element_bits());
  if (map.element == Element::bf16) return ptx::kBf16;
  if (map.element == Element::s32 || map.element == Element::s64) return {Kind::signed_int, bits};
  return {map.element >= Element::f16 && map.element <= Element::tf32_ftz ? Kind::ieee : Kind::unsigned_int,
          bits};
}

// Adds the map's own sources to those that steer the copy.
TensorMap read_map(Requester& by, const TensorCopy& copy) {
  const bool stores = copy.form.to == ptx::StateSpace::global;
  const Extent extent(by, Op::load, by.input<uint64_t>(stores ? BulkForm::kTo : BulkForm::kFrom),
                      sizeof(EncodedTensorMap), kMapAlignmentBytes);
  EncodedTensorMap bytes;
  extent.read(bytes);
  by.steering |= extent.sources() & kMissingData;
  if (bytes == EncodedTensorMap{} && by.warp.block.options.host == nullptr) {
    by.fault(
        "needs a tensor map, which only host code can make. Run the program: coalcheck run --via cpu -- "
        "PROGRAM",
        ExitCode::cannot_measure);
  }
  const TensorMap map = decode_tensor_map(bytes);
  // A kernel may make a map of an empty tensor, though host code may not.
  TensorMap filled = map;
  std::ranges::replace(filled.sizes, 0U, 2U);
  if (const auto flaw = find_flaw(filled)) by.fault("uses a tensor map that isn't valid: " + *flaw);
  if (map.rank != copy.rank) {
    by.fault(fmt::format("copies in {} dimensions, but its tensor map has {}", copy.rank, map.rank));
  }
  if (copy.picks_rows && map.box[1] != 1) {
    by.fault("picks four rows, but its tensor map's box is not one row");
  }
  if (copy.form.update && map.element_bits() < 16) by.fault("reduces elements of fewer than 16 bits");
  if (map.interleave != TensorMap::Interleave::none) {
    by.fault("copies an interleaved tensor, which is unsupported on the CPU", ExitCode::cannot_measure);
  }
  if (stores && map.element >= Element::u4_padded) {
    by.fault("stores padded 4- or 6-bit elements, which is unsupported on the CPU", ExitCode::cannot_measure);
  }
  return map;
}

void round_to_tf32(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &bytes[at], sizeof value);
    const uint32_t bits = ptx::encode(value, ptx::Type::Kind::tf32, ptx::Rounding::nearest_even, false);
    std::memcpy(&bytes[at], &bits, sizeof bits);
  }
}

// One lane's copy.
class Transfer {
 public:
  Transfer(const Requester& by, const TensorCopy& copy)
      : by_(by),
        copy_(copy),
        map_(read_map(by_, copy)),
        box_(map_),
        count_(copy.picks_rows ? kPickedRows : box_.row_count) {
    for (uint32_t axis = 0; axis < map_.rank; ++axis) origin_[axis] = coordinate(axis);
    if (int64_t{origin_[0]} * map_.element_bits() % (8 * kBulkUnitBytes) != 0) {
      if ((by_.steering & kMissingData) == 0) {
        by_.fault(fmt::format("copies a box from element {} of a row, which is not at a multiple of {} B",
                              origin_[0], kBulkUnitBytes));
      }
      origin_[0] = 0;
    }
    if (const uint64_t limit_bytes = by_.warp.block.shared.size_bytes(); shared_bytes() > limit_bytes) {
      by_.fault(
          fmt::format("copies a box of {} B, but has {} B of shared memory", shared_bytes(), limit_bytes));
    }
    rows_.resize(count_ * box_.row_bytes);
  }

  void load() {
    for (size_t at = 0; map_.fill == TensorMap::Fill::nan && at < rows_.size(); ++at) {
      rows_[at] = kFillNan[at % 2];
    }
    Sources sources = 0;
    for_each_row([&](uint64_t address, std::span<std::byte> bytes) {
      const Extent source(by_, Op::load, address, bytes.size());
      source.announce(Op::load);
      source.read(bytes);
      sources |= source.sources();
      if (map_.element == Element::tf32 || map_.element == Element::tf32_ftz) round_to_tf32(bytes);
    });
    copy_.form.deliver(by_, static_cast<uint32_t>(rows_.size()), [&](uint64_t address) {
      Extent target(by_, Op::store, address, shared_bytes(), kBoxAlignmentBytes);
      if (!target.shared_bytes().empty()) box_.put(rows_, target.shared_bytes(), address);
      target.mark(sources);
    });
  }

  void store() {
    const auto start = by_.input<uint64_t>(BulkForm::kFrom);
    const Extent source(by_, Op::load, start, shared_bytes(), kBoxAlignmentBytes);
    if (source.shared_bytes().empty()) return;
    box_.take(rows_, source.shared_bytes(), start);
    const Sources sources = source.sources();
    for_each_row([&](uint64_t address, std::span<std::byte> bytes) {
      copy_.form.store(by_, address, bytes, sources, type_of(map_), 1);
    });
  }

 private:
  int32_t coordinate(size_t n) const { return by_.input<int32_t>(BulkForm::kFirstExtra + n); }
  uint64_t shared_bytes() const { return count_ * box_.pitch_bytes; }

  // Calls `each` for the part of each row that lies within the tensor.
  template <class Each>
  void for_each_row(Each each) {
    const bool stores = copy_.form.to == ptx::StateSpace::global;
    for (uint64_t index = 0; index < count_; ++index) {
      const BoxRow row = copy_.picks_rows ? box_.row({origin_[0], coordinate(1 + index)}, 0, stores)
                                          : box_.row(origin_, index, stores);
      if (row.size_bytes == 0) continue;
      each(row.address, std::span(rows_).subspan(index * box_.row_bytes + row.skipped_bytes, row.size_bytes));
    }
  }

  Requester by_;
  const TensorCopy& copy_;
  const TensorMap map_;
  const TensorBox box_;
  const uint64_t count_;
  TensorCoordinates origin_{};
  std::vector<std::byte> rows_;
};

void run_tensor_copy(Warp& warp, const MicroOp& op, LaneMask active) {
  warp.block.log.unjudged[op.place] = OmissionKind::bulk_copy;
  const auto& copy = op.detail<TensorCopy>();
  for (const uint32_t lane : EachLane{active}) {
    Transfer transfer({warp, op, lane}, copy);
    if (copy.form.to == ptx::StateSpace::global) {
      transfer.store();
    } else {
      transfer.load();
    }
  }
}

}  // namespace

void lower_tensor_copy(Emitter& e) {
  if (e.starting_with("im2col")) throw Unsupported{"its mode im2col is not implemented"};
  e.ignore({"tile", "cta_group::1"});
  const TensorCopy copy{BulkForm(e),
                        static_cast<uint32_t>(1 + e.required_choice({"1d", "2d", "3d", "4d", "5d"})),
                        e.choice({"tile::gather4", "tile::scatter4"}).has_value()};
  const ptx::Operand& tensor = e.operand(copy.form.to == ptx::StateSpace::global ? 0 : 1);
  if (copy.form.to == copy.form.from || tensor.kind != ptx::Operand::Kind::address ||
      tensor.parts.size() != 2) {
    throw Unsupported{"it names no tensor map and coordinates"};
  }
  std::vector<Value> coordinates;
  for (const ptx::Operand& part : Emitter::parts(tensor.parts[1])) {
    coordinates.push_back(e.read(part, ptx::kS32));
  }
  if (coordinates.size() != (copy.picks_rows ? 1 + kPickedRows : copy.rank) ||
      (copy.picks_rows && copy.rank != 2)) {
    throw Unsupported{"it has the wrong number of coordinates"};
  }
  copy.form.emit(e, run_tensor_copy, 2, coordinates).erased_detail = std::make_shared<const TensorCopy>(copy);
}

}  // namespace coalcheck::simulate
