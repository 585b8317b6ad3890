#include "simulate/ptxas/unrolling.h"

#include "simulate/ptxas/counted_loop.h"

namespace coalcheck::simulate {
namespace {

using Kind = ptx::Operand::Kind;

ptx::Operand number(int64_t value) { return {.kind = Kind::integer, .value = value}; }

ptx::Operand label(size_t index) { return {.kind = Kind::label, .index = static_cast<uint32_t>(index)}; }

// Appends one loop to a function, in this form:
//
//   for (mask = ~3, again = true; again; mask >>= 1) {
//     if (trips = trips_left(counter) & mask) {
//       stop = counter + trips * step;
//       do body while (counter != stop);
//       again = the loop's own test;
//     }
//   }
class Regrouper {
 public:
  Regrouper(const ptx::Function& source, const CountedLoop& loop, ptx::Function& target)
      : source_(source),
        loop_(loop),
        target_(target),
        test_(source.body[loop.test]),
        bits_(test_.modifiers.back().substr(1)),
        again_(test_.operands[0]),
        flag_(new_register(ptx::kPredicate)),
        mask_(new_register(*ptx::parse_type("b" + bits_))),
        trips_(new_register(*ptx::parse_type("b" + bits_))) {}

  void run() {
    add("mov", {"pred"}, {again_, number(1)}).has_label = true;
    add("mov", {"b" + bits_}, {mask_, number(-4)});
    const size_t stage = next();
    count_trips_left();
    target_.body[stage].has_label = true;
    add("and", {"b" + bits_}, {trips_, trips_, mask_});
    add("setp", {"eq", "u" + bits_}, {flag_, trips_, number(0)});
    const size_t skip = next();
    add("bra", {}, {label(0)}).guard = flag_;
    add("mad", {"lo", "s" + bits_}, {trips_, trips_, number(loop_.step), loop_.counter});
    copy_body_until(trips_);
    add(test_.opcode, test_.modifiers, test_.operands);
    target_.body[skip].operands = {label(next())};
    add("shr", {"s" + bits_}, {mask_, mask_, number(1)}).has_label = true;
    add("bra", {}, {label(stage)}).guard = again_;
  }

 private:
  // Never overestimates, even if the counter wraps around or steps over its bound.
  void count_trips_left() {
    const std::string type = "u" + bits_;
    const bool rises = loop_.step > 0;
    add(test_.opcode, test_.modifiers, {flag_, test_.operands[1], test_.operands[2]});
    add("sub", {type}, {trips_, rises ? loop_.bound : loop_.counter, rises ? loop_.counter : loop_.bound});
    add("sub", {type}, {trips_, trips_, number(loop_.includes_bound ? 0 : 1)});
    add("div", {type}, {trips_, trips_, number(std::abs(loop_.step))});
    add("add", {type}, {trips_, trips_, number(1)});
    add("selp", {type}, {trips_, trips_, number(1), flag_});
  }

  void copy_body_until(const ptx::Operand& stop) {
    const size_t first = next();
    for (uint32_t index = loop_.first; index < loop_.branch; ++index) {
      if (index != loop_.test) target_.body.push_back(source_.body[index]);
      if (index == loop_.test) {
        add("setp", {"ne", "u" + bits_}, {flag_, loop_.counter, stop}).invented = false;
      }
    }
    ptx::Instruction& back = add("bra", {}, {label(first)});
    back.guard = flag_;
    back.ptx_line = source_.body[loop_.branch].ptx_line;
    back.invented = false;  // This and the test stand for the loop's own.
  }

  size_t next() const { return target_.body.size(); }

  ptx::Operand new_register(ptx::Type type) {
    target_.registers.push_back(type);
    return {.kind = Kind::reg, .index = static_cast<uint32_t>(target_.registers.size() - 1)};
  }

  ptx::Instruction& add(std::string opcode, std::vector<std::string> modifiers,
                        std::vector<ptx::Operand> operands) {
    return target_.body.emplace_back(ptx::Instruction{.opcode = std::move(opcode),
                                                      .modifiers = std::move(modifiers),
                                                      .operands = std::move(operands),
                                                      .ptx_line = test_.ptx_line,
                                                      .location = test_.location,
                                                      .invented = true});
  }

  const ptx::Function& source_;
  const CountedLoop& loop_;
  ptx::Function& target_;
  const ptx::Instruction& test_;
  const std::string bits_;
  const ptx::Operand again_, flag_, mask_, trips_;
};

void move_labels(ptx::Operand& operand, const std::vector<uint32_t>& new_index) {
  if (operand.kind == Kind::label) operand.index = new_index[operand.index];
  for (ptx::Operand& part : operand.parts) move_labels(part, new_index);
}

}  // namespace

ptx::Function with_loops_regrouped(const ptx::Function& function) {
  std::map<uint32_t, CountedLoop> loops;
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    if (const auto loop = find_unrolled_loop(function, index)) loops.emplace(loop->first, *loop);
  }
  ptx::Function result = function;
  result.body.clear();
  std::vector<uint32_t> new_index(function.body.size() + 1);
  std::vector<uint32_t> unchanged;
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    new_index[index] = static_cast<uint32_t>(result.body.size());
    if (const auto loop = loops.find(index); loop != loops.end()) {
      Regrouper(function, loop->second, result).run();
      index = loop->second.branch;
    } else {
      unchanged.push_back(new_index[index]);
      result.body.push_back(function.body[index]);
    }
  }
  new_index.back() = static_cast<uint32_t>(result.body.size());
  for (const uint32_t index : unchanged) {
    for (ptx::Operand& operand : result.body[index].operands) move_labels(operand, new_index);
  }
  return result;
}

}  // namespace coalcheck::simulate
