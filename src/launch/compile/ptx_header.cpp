#include "launch/compile/ptx_header.h"

#include <fmt/ranges.h>

#include "launch/syntax/tokens.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

// The word after one of the two directives, which only comments may precede. Empty if there is none.
Token value_of(std::string_view ptx, std::string_view directive) {
  constexpr size_t kPreambleBytes = 16 << 10;
  const Tokens tokens(std::string(ptx.substr(0, kPreambleBytes)), "");
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.is(index, ".") && tokens.is(index + 1, directive)) return tokens[index + 2];
  }
  return {};
}

void set_value(std::string& ptx, std::string_view directive, const std::string& value) {
  const Token old = value_of(ptx, directive);
  if (!old.text.empty()) ptx.replace(old.offset, old.text.size(), value);
}

}  // namespace

std::optional<IsaVersion> parse_isa_version(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '.');
  const auto major = parse_number<uint32_t>(parts.front());
  const auto minor = parse_number<uint32_t>(parts.back());
  if (parts.size() != 2 || !major || !minor) return std::nullopt;
  return IsaVersion{*major, *minor};
}

std::optional<IsaVersion> version_of_ptx(std::string_view ptx) {
  return parse_isa_version(value_of(ptx, "version").text);
}

std::optional<CompilerArch> target_of_ptx(std::string_view ptx) {
  try {
    return parse_compiler_arch(value_of(ptx, "target").text);
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

std::string fit_header(std::string& ptx, Arch arch, IsaVersion newest) {
  const CompilerArch own = target_of_ptx(ptx).value_or(CompilerArch{arch});
  // A target with a suffix runs only on one GPU or family, so it is retargeted to this GPU's own "a" suffix.
  const bool moves = own.arch > arch || (own.arch < arch && !own.suffix.empty());
  const std::string suffix = !moves ? own.suffix : !own.suffix.empty() && arch.sm >= 90 ? "a" : "";
  std::string target = fmt::format("sm_{}{}", arch.sm, suffix);
  if (moves) set_value(ptx, "target", target);
  // Each target is known only from some version on.
  if (moves || version_of_ptx(ptx) > newest) {
    set_value(ptx, "version", fmt::format("{}", fmt::join(newest, ".")));
  }
  return target;
}

}  // namespace coalcheck::launch
