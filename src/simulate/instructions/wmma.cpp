// wmma. Its loads and stores are lowered to the ordinary ones that ptxas makes of them, and counted as those.
#include "simulate/instructions/fragments.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

// The hardware's mma has m > n, so ptxas computes the transposed product for a shape with m < n.
bool is_transposed(MatrixShape shape) { return shape.m < shape.n; }

// `at` has four 16-bit fields: lane 0's line in memory, its position in that line, the step for each group of
// four lanes, and the step for each lane in a group. A step has lines in its high byte, elements in its low.
uint32_t element_index(uint32_t lane, uint32_t stride, uint64_t at) {
  const auto field = [&](int n) { return static_cast<uint32_t>(at >> 16 * n & 0xffff); };
  const auto move = [&](int n) { return (field(n) >> 8) * stride + (field(n) & 0xff); };
  return field(0) * stride + field(1) + lane / 4 * move(2) + lane % 4 * move(3);
}

uint64_t element_offset(uint32_t index, uint32_t bits) { return uint64_t{index} * bits / 8; }

// Moves one fragment between registers and memory.
class FragmentTransfer {
 public:
  FragmentTransfer(Emitter& e, size_t address_at)
      : e_(e), address_(e.address(e.operand(address_at), e.space())) {
    enum Matrix : size_t { a, b };
    const size_t matrix = e.required_choice({"a", "b", "c", "d"});
    MatrixShape shape = take_shape(e);
    const bool holds_transpose = matrix == b || (matrix != a && is_transposed(shape));
    if (matrix > b && holds_transpose) std::swap(shape.m, shape.n);
    fragment_ = (matrix == a   ? Fragment::of_a
                 : matrix == b ? Fragment::of_b
                               : Fragment::of_accumulator)(shape, e.type());
    along_rows_ = (e.required_choice({"row", "col"}) == 0) != holds_transpose;
    stride_ = e.operand_count() > 2 ? e.read(2, ptx::kU32)
                                    : e.word(along_rows_ ? fragment_.columns : fragment_.rows);
    if (!along_rows_ && fragment_.type.bits() < 8) {
      throw Unsupported{"elements under a byte can't be transposed"};
    }
  }

  std::vector<Value> load() {
    std::vector<Value> registers;
    for (uint32_t element = 0; element < fragment_.elements(); element += elements_per_access()) {
      const Address address = address_of(element);
      const MemoryOperand operand = make_matrix_operand(e_, address, access_bytes());
      for (const Value value : emit_load(e_, address.base, operand, registers_per_access())) {
        registers.push_back(by_tiles() ? emit_transpose(e_, value) : value);
      }
    }
    if (registers.size() == fragment_.registers()) return registers;
    std::vector<Value> packed;  // Bytes were loaded one by one.
    for (size_t first = 0; first < registers.size(); first += 4) {
      packed.push_back(pack(e_, std::span(registers).subspan(first, 4), 8));
    }
    return packed;
  }

  void store(const ptx::Operand& source) {
    if (fragment_.type.bits() < 16) throw Unsupported{"only accumulators can be stored"};
    std::vector<Value> registers;
    fragment_.append_inputs(e_, source, registers);
    for (Value& value : registers) value = by_tiles() ? emit_transpose(e_, value) : value;
    for (uint32_t element = 0; element < fragment_.elements(); element += elements_per_access()) {
      const Address address = address_of(element);
      emit_store(e_, address.base, make_operand(e_, address, Op::store, access_bytes()),
                 std::span(registers).subspan(element / fragment_.per_register(), registers_per_access()));
    }
  }

 private:
  // In a transposed layout, 16-bit elements still move in pairs, and each tile is transposed in registers.
  bool by_tiles() const { return !along_rows_ && fragment_.type.bits() == 16; }
  uint32_t elements_per_access() const { return along_rows_ || by_tiles() ? fragment_.run : 1; }
  uint32_t access_bytes() const { return elements_per_access() * fragment_.type.bits() / 8; }
  uint32_t registers_per_access() const {
    return std::max(1U, elements_per_access() / fragment_.per_register());
  }

  Address address_of(uint32_t element) {
    constexpr uint64_t kLine = 1 << 8;
    const auto [row, column] = fragment_.position(0, element);
    const bool lanes_along_line = along_rows_ || by_tiles();
    const uint64_t moves =
        lanes_along_line ? kLine | uint64_t{fragment_.run} << 16 : 1 | kLine * fragment_.run << 16;
    const uint64_t at = (along_rows_ ? row | column << 16 : column | row << 16) | moves << 32;
    const Value index = e_.compute<element_index>(e_.builder.special("%laneid"), stride_, e_.wide(at));
    Address address = address_;
    const Value offset = e_.compute<element_offset>(index, e_.word(fragment_.type.bits()));
    address.base = e_.compute(kFormula<displace>.as(Arithmetic::add), {address_.base, offset});
    return address;
  }

  Emitter& e_;
  Address address_;
  Fragment fragment_;
  bool along_rows_;  // Whether neighbours in a row of the fragment are neighbours in memory.
  Value stride_;
};

void lower_fragment_load(Emitter& e) {
  const std::vector<Value> registers = FragmentTransfer(e, 1).load();
  // A fragment of halves has eight registers, and repeats itself to fill them.
  const std::span<const ptx::Operand> targets = Emitter::parts(e.operand(0));
  for (size_t n = 0; n < targets.size(); ++n) {
    e.write(targets[n],
            n < registers.size() ? registers[n] : e.read(targets[n - registers.size()], ptx::kU32));
  }
}

void lower_product(Emitter& e) {
  e.ignore({"row", "col", "rn"});  // Loading has undone the layouts.
  const MatrixShape shape = take_shape(e);
  const auto types = std::ranges::count_if(
      e.instruction.modifiers, [](const std::string& name) { return ptx::parse_type(name).has_value(); });
  emit_matrix_product(e, shape,
                      types == 2 ? std::array{e.type(0), ptx::kF16, ptx::kF16, e.type(1)}
                                 : std::array{e.type(0), e.type(1), e.type(2), e.type(3)},
                      is_transposed(shape));
}

void lower_wmma(Emitter& e) {
  e.ignore({"sync", "aligned"});
  if (e.has("load")) return lower_fragment_load(e);
  if (e.has("store")) return FragmentTransfer(e, 0).store(e.operand(1));
  e.required_choice({"mma"});
  lower_product(e);
}

constexpr auto kWmmaOpcodes = std::to_array<Opcode>({{"wmma", lower_wmma}});

}  // namespace

std::span<const Opcode> wmma_opcodes() { return kWmmaOpcodes; }

}  // namespace coalcheck::simulate
