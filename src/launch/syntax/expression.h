// C's constant expressions, for recipes and for launches of PTX, where no compiler evaluates them.
// Integers have 64 bits, and overflow is an error. There are casts, sizeof(TYPE), min, max and ceil_div.
#pragma once

#include <map>
#include <variant>

#include "launch/syntax/tokens.h"
#include "types/request.h"

namespace coalcheck::launch {

using Number = std::variant<int64_t, double>;
using Variables = std::map<std::string, int64_t, std::less<>>;

double as_real(Number number);

// true, false, nullptr or NULL.
bool is_keyword_value(std::string_view name);

// These throw BadInput.
Number evaluate(const Tokens& tokens, Range range, const Variables& variables);
int64_t evaluate_integer(const Tokens& tokens, Range range, const Variables& variables,
                         int64_t least = INT64_MIN, int64_t most = INT64_MAX);
// `N`, `dim3(X, Y)` or `{X, Y, Z}`.
Dim3 evaluate_extent(const Tokens& tokens, Range range, const Variables& variables);

}  // namespace coalcheck::launch
