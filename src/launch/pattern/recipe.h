// A pattern's recipe: its kernel, its parameters, and how they make a launch. docs/patterns.md has the
// format.
#pragma once

#include <map>
#include <optional>

#include "launch/compile/nvrtc.h"
#include "launch/syntax/expression.h"
#include "launch/syntax/launch_line.h"
#include "ptx/type.h"

namespace coalcheck::launch {

// A whole number, as an expression over the parameters.
struct Formula {
  Tokens tokens;

  int64_t operator()(const Variables& variables, int64_t least = INT64_MIN) const {
    return evaluate_integer(tokens, {0, tokens.size()}, variables, least);
  }
};

using Formulas = std::vector<std::pair<std::string, Formula>>;

struct ParameterRule {
  enum class Kind { integer, flag, type };
  std::string name;
  std::string help;
  Kind kind = Kind::integer;
  Formula initial;  // The default, which for a type is its name.
  int64_t least = 0;
  int64_t most = INT32_MAX;
  int64_t multiple_of = 1;
  std::optional<Formula> timed;  // Its value in the launch that is timed.
  bool always_shown = true;      // Otherwise reports name it only if the user set it.
};

struct BufferRule {
  std::optional<Formula> size_bytes;
  std::string fill;  // Empty, "zeros", "iota" or "random".
  ptx::Type type = ptx::kS32;
  std::optional<Formula> max;
  std::optional<Formula> seed;
};

struct Variant {
  std::string name;  // Empty in a pattern without variants.
  std::string summary;
  LaunchLine launch;
  Formulas derived;
  std::map<std::string, BufferRule> buffers;
  std::string needs_data;  // The buffer that --data must give, if any.
};

struct Recipe {
  std::string name;
  std::string question;
  KernelSource source;
  std::vector<std::string> files;  // The user's own, if any.
  std::vector<ParameterRule> parameters;
  Formulas requirements;  // Each with the error to show if it comes to zero.
  Formulas macros;
  std::vector<Variant> variants;  // At least one.
  std::optional<Formula> useful_bytes;
  // The settings that do the same work in the best way, for comparison.
  std::vector<std::pair<std::string, std::string>> baseline;

  const ParameterRule* find(std::string_view parameter) const;
  bool has_variants() const { return !variants.front().name.empty(); }
};

std::vector<std::string> builtin_pattern_names();

// A built-in pattern by its name, or a user's by its path. Throws BadInput.
Recipe load_recipe(const std::string& name_or_path);

// The pattern `out[i] = in[i]`, where i is a CUDA expression.
Recipe index_recipe(const std::string& expression);

}  // namespace coalcheck::launch
