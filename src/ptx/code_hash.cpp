#include "ptx/code_hash.h"

#include <fmt/format.h>

#include <deque>

#include "support/hash.h"

namespace coalcheck::ptx {
namespace {

class Hasher {
 public:
  Hasher(const Module& module, const Function& kernel) : module_(module) {
    add(kernel);
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const auto [kind, index] = waiting_.front();
      kind == Operand::Kind::function ? add(module_.functions[index]) : add(module_.variables[index]);
    }
  }

  uint64_t value() const { return hash_.value; }

 private:
  using Symbol = std::pair<Operand::Kind, uint32_t>;

  void add(std::string_view text) {
    for (const unsigned char letter : text) hash_.add(letter);
    hash_.add(text.size());
  }

  void add(const Function& function) {
    if (!function.defined) add(function.name);
    for (const uint32_t extent : function.required_block) hash_.add(extent);
    for (const size_t loop : function.rolled_loops) hash_.add(loop);
    hash_.add(function.max_threads.value_or(0)).add(function.body.size());
    for (const Instruction& instruction : function.body) {
      add(instruction.mnemonic());
      if (instruction.guard) add(*instruction.guard);
      for (const Operand& operand : instruction.operands) add(operand);
    }
  }

  // The size of a compiler-made string isn't hashed, as the string may be a file's name.
  void add(const Variable& variable) {
    if (!variable.is_compilers_own()) hash_.add(variable.size_bytes);
    for (const Variable::Pointer& pointer : variable.pointers) add(pointer.target);
  }

  void add(const Operand& operand) {
    const bool is_symbol = operand.kind == Operand::Kind::variable || operand.kind == Operand::Kind::function;
    hash_.add(static_cast<uint64_t>(operand.kind))
        .add(static_cast<uint64_t>(operand.negated))
        .add(is_symbol ? number_of({operand.kind, operand.index}) : operand.index)
        .add(static_cast<uint64_t>(operand.value));
    if (operand.kind == Operand::Kind::special) add(operand.name);
    for (const Operand& part : operand.parts) add(part);
  }

  // In the order in which the code comes to them.
  uint64_t number_of(Symbol symbol) {
    const auto [known, is_new] = numbers_.try_emplace(symbol, numbers_.size());
    if (is_new) waiting_.push_back(symbol);
    return known->second;
  }

  const Module& module_;
  Hash hash_;
  std::map<Symbol, uint64_t> numbers_;
  std::deque<Symbol> waiting_;
};

}  // namespace

std::string code_hash(const Module& module, const Function& kernel) {
  return fmt::format("{:016x}", Hasher(module, kernel).value());
}

}  // namespace coalcheck::ptx
