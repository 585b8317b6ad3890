// The values of a pattern's parameters at one point.
#pragma once

#include "launch/pattern/recipe.h"
#include "types/parameter.h"

namespace coalcheck::launch {

// What the user chose, by the names that the recipe uses, and "variant" and "arch".
using Choices = std::map<std::string, ParameterValue>;

// The recipe's own name for a key: `block` and `block_x` stand for each other, as do `grid` and `grid_x`, and
// `element_size` for `type`. Throws BadInput for an unknown one.
std::string resolve_key(const Recipe& recipe, const std::string& key);

// The value of `key`, as the user spelled both. Throws BadInput if it is not one that the recipe allows.
ParameterValue parse_value(const Recipe& recipe, const std::string& key, std::string_view text);

// Every parameter with its value, and the variant that they choose. The recipe must outlive it.
struct PatternValues {
  // Defaults fill in what `choices` leaves open. `lengths` has BUFFER_length for each buffer that a variant
  // needs data for. Throws BadInput if a requirement of the recipe is not met.
  PatternValues(const Recipe& recipe, const Choices& choices, Variables lengths);

  // The launch line's kernel, with values in place of the parameters among its template arguments.
  std::string kernel() const;

  const Variant* variant;
  std::string type;  // Empty if the pattern has none.
  Variables variables;
  std::vector<Parameter> reported;
};

}  // namespace coalcheck::launch
