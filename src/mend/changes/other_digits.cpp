// Where `/` and `%` split a flat index into coordinates, splits it in another order. That only permutes the
// items, if they are exactly the combinations of the coordinates.
#include <algorithm>

#include "mend/proposal.h"
#include "mend/spelling.h"
#include "support/lists.h"

namespace coalcheck::mend {
namespace {

using syntax::Kind;

struct IndexDigit {
  std::vector<const Node*> nodes;
  const Node* radix = nullptr;  // Null for a last digit whose size the kernel has no expression for.
  Value symbol = Value::fresh();
};

class Splitter {
 public:
  Splitter(const Kernel& kernel, const Axes& axes) : kernel_(kernel), flow_(axes.flow), axis_(axes.along[0]) {
    std::vector<Value> seen = {0, 1};
    for (const Node* node : syntax::descendants(kernel.function)) {
      const auto value = flow_.values.find(node);
      if (value == flow_.values.end() || !node->is_spelled || !node->type->is(syntax::Type::Kind::integer) ||
          !is_uniform(value->second) || std::ranges::count(seen, value->second) != 0) {
        continue;
      }
      seen.push_back(value->second);
      radices_.push_back(node);
    }
  }

  // The fastest first. `claim` is set to what says that they make up the bound. Empty if they don't.
  std::vector<IndexDigit> split(Value& claim) const {
    constexpr size_t kMostDigits = 6;
    std::vector<IndexDigit> digits;
    for (Value product = 1; digits.size() < kMostDigits;) {
      IndexDigit digit;
      for (const bool is_last : {false, true}) {
        for (const Node* radix : radices_) {
          if (!digit.nodes.empty()) break;
          const Value size = flow_.values.at(radix);
          if (is_last && !kernel_.holds(equal(product * size, axis_.bound))) continue;
          digit.nodes = computing(is_last ? axis_.index / product : axis_.index / product % size);
          digit.radix = radix;
        }
      }
      if (digit.nodes.empty()) {
        claim = equal(axis_.bound % product, 0);
        digits.push_back({computing(axis_.index / product)});
        return digits.back().nodes.empty() || !kernel_.holds(claim) ? std::vector<IndexDigit>{} : digits;
      }
      product = product * flow_.values.at(digit.radix);
      digits.push_back(std::move(digit));
      claim = equal(product, axis_.bound);
      if (kernel_.holds(claim)) return digits;
    }
    return {};
  }

 private:
  std::vector<const Node*> computing(Value wanted) const {
    return innermost_with(kernel_, flow_, [&](const Node& node, Value value) {
      const bool is_computed =
          node.is(Kind::binary) || (node.is(Kind::name) && syntax::ever_changes(kernel_.unit, *node.target) &&
                                    node.target != axis_.variable);
      return is_computed && value != axis_.index && flow::mentions(value, axis_.index) &&
             kernel_.claims.same(value, wanted);
    });
  }

  const Kernel& kernel_;
  const flow::Flow& flow_;
  const Axis& axis_;
  std::vector<const Node*> radices_;
};

}  // namespace

void propose_other_digits(Proposer& proposer) {
  const Kernel& kernel = proposer.kernel;
  const Axis& axis = proposer.axes.along[0];
  const auto divides_index = [&](Value part) {
    return part.is(flow::Op::divide) && flow::mentions(part.operand(0), axis.index);
  };
  if (!axis.bound || axis.variable == nullptr ||
      std::ranges::none_of(flow::parts_of(proposer.axes.flow.effects), divides_index)) {
    return;
  }
  Value claim;
  std::vector<IndexDigit> digits = Splitter(kernel, proposer.axes).split(claim);
  if (digits.size() < 2) return;
  std::map<const Node*, Value> symbols;
  for (const IndexDigit& digit : digits) {
    for (const Node* node : digit.nodes) symbols[node] = digit.symbol;
  }
  const flow::Flow flow = proposer.axes.follow(kernel, symbols);
  const Value fastest = digits[0].symbol;
  std::ranges::stable_sort(
      digits, {}, [&](const IndexDigit& digit) { return cost_of_lanes(kernel, flow, digit.symbol); });
  if (!proposer.is_worth(digits[0].symbol != fastest)) return;

  proposer.attempt(RemedyKind::swap_axes, "split the index in another order", [&](Proposal& proposal) {
    kernel.require_independent_threads();
    proposer.axes.require_elastic(0);
    proposal.assumes = {claim, proposer.axes.cover(0)};
    for (const Value effect : flow.effects) {
      if (flow::mentions(flow::substitute(effect, {{axis.test, 1}}), axis.index)) {
        throw Unfit("'{}' is also used whole", axis.variable->name);
      }
    }
    const Expansion expand{kernel.unit, {}, axis.definition->span.begin};
    const auto radix_of = [&](const IndexDigit& digit) {
      if (digit.radix != nullptr) return operand(expand(*digit.radix));
      const std::vector<const Node*> bounds = innermost_with(
          kernel, proposer.axes.flow,
          [&](const Node& node, Value value) { return node.is_spelled && value == axis.bound; });
      if (bounds.empty()) throw Unfit("the kernel has no expression for its bound");
      std::string text = factor(expand(*bounds.front()));
      for (const IndexDigit& other : digits) {
        text += other.radix != nullptr ? " / " + operand(expand(*other.radix)) : "";
      }
      return operand(text);
    };
    std::string rest = axis.variable->name;
    for (const IndexDigit& digit : digits) {
      const std::string radix = &digit == &digits.back() ? "" : radix_of(digit);
      for (const Node* node : digit.nodes) {
        const auto is_outer = [&](const auto& other) {
          return other.first != node && syntax::contains(*other.first, *node);
        };
        if (std::ranges::none_of(symbols, is_outer)) {
          proposal.edits.replace(*node,
                                 in_place_of(*node, &digit == &digits.back() ? rest : rest + " % " + radix));
        }
      }
      rest += " / " + radix;
    }
  });
}

}  // namespace coalcheck::mend
