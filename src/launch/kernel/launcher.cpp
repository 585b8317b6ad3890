#include "launch/kernel/launcher.h"

#include <algorithm>
#include <utility>

#include "launch/element_types.h"
#include "launch/embedded_files.h"
#include "launch/shape.h"
#include "launch/syntax/expression.h"
#include "ptx/blank.h"
#include "support/error.h"
#include "support/lists.h"

namespace coalcheck::launch {
namespace {

constexpr std::string_view kSymbolPrefix = "coalcheck_launcher_";
constexpr int64_t kTextureOffset = int64_t{1} << 38;

// As in kernels/launcher.cuh.
struct BufferUse {
  uint32_t element_bytes;
  uint32_t scalar_bits;
  uint32_t scalar_kind;
};

Pointee pointee_of(const BufferUse& use) {
  using enum ptx::Type::Kind;
  if (use.scalar_bits == 0) return {use.element_bytes};
  const auto kind = use.scalar_kind == 'i'   ? signed_int
                    : use.scalar_kind == 'u' ? unsigned_int
                    : use.scalar_kind == 'f' ? ieee
                                             : bfloat;
  return {use.element_bytes, ptx::Type{kind, static_cast<uint8_t>(use.scalar_bits)}};
}

// Whether a name stands where a pointer could: alone, after a cast, or before an offset.
bool may_be_buffer(const Tokens& tokens, size_t index) {
  if (!tokens.is_name(index) || is_keyword_value(tokens[index].text) ||
      !tokens[index + 1].is_any({",", ")", "}", "+", "-", "["})) {
    return false;
  }
  if (tokens.is(index - 1, "(") &&
      (tokens.is(index - 2, "sizeof") || find_element_type(tokens[index].text))) {
    return false;
  }
  const bool is_cast = tokens.is(index - 1, "(") && tokens.is(index + 1, ")") &&
                       (tokens.is_name(index + 2) || tokens[index + 2].kind == Token::Kind::number);
  if (is_cast) return false;
  return tokens[index - 1].is_any({"(", ",", "{", "=", "&"}) ||
         (tokens.is(index - 1, ")") && tokens.is(index - 2, "*"));
}

// A Buffer becomes a pointer by conversion, which reinterpret_cast would refuse.
std::string statement_of(const LaunchLine& line) {
  const Tokens& tokens = line.tokens;
  std::string arguments = tokens.text(line.arguments);
  for (size_t index = line.arguments.end; index-- > line.arguments.begin;) {
    if (!tokens.is(index, "reinterpret_cast")) continue;
    arguments.replace(tokens[index].offset - tokens[line.arguments.begin].offset, tokens[index].text.size(),
                      "static_cast");
  }
  return fmt::format("{}>>>({});", tokens.text({0, line.configuration.back().end}), arguments);
}

}  // namespace

Launcher::Launcher(const LaunchLine& line, size_t number, size_t line_number)
    : symbol_(fmt::format("{}{}", kSymbolPrefix, number)), line_number_(line_number) {
  for (size_t index = line.arguments.begin; index < line.arguments.end; ++index) {
    if (may_be_buffer(line.tokens, index)) add_if_new(candidates_, line.tokens[index].text);
  }
  const bool hides_kernel = std::ranges::count(candidates_, line.tokens[0].text) != 0;
  statement_ = (hides_kernel ? "::" : "") + statement_of(line);
}

std::string Launcher::source(const BareNames& names) const {
  std::string parameters = "coalcheck_launcher::BufferUse* coalcheck_uses";
  std::string declarations =
      std::ranges::count(candidates_, "texture") != 0 ? "" : "  using coalcheck_launcher::texture;\n";
  for (size_t n = 0; n < candidates_.size(); ++n) {
    const std::string& name = candidates_[n];
    parameters += fmt::format(", char* coalcheck_buffer_{}", n);
    const std::string declaration = fmt::format(
        "  const coalcheck_launcher::Buffer {0}{{coalcheck_buffer_{1}, coalcheck_uses + {1}, 0}};\n", name,
        n);
    switch (names.of(name)) {
      case BareNames::Guess::undeclared:
        declarations += fmt::format("#ifndef {}\n{}#endif\n", name, declaration);
        break;
      case BareNames::Guess::buffer: declarations += declaration; break;
      case BareNames::Guess::constant: break;
    }
  }
  return fmt::format(
      "#line 1 \"--launcher\"\nextern \"C\" __global__ void {}({}) {{\n{}#line {} \"--launch\"\n{}\n}}\n",
      symbol_, parameters, declarations, line_number_, statement_);
}

std::string Launcher::prelude() {
  const std::string header = *embedded_file("launcher.cuh");
  std::string code = header.substr(header.find("struct "));
  // It follows the user's file, whose macros may have any of its names, such as T.
  const Tokens tokens(code, "");
  std::set<std::string> names;
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens.is_name(index) && !tokens[index].text.starts_with("__")) names.insert(tokens[index].text);
  }
  for (const std::string& name : names) {
    code =
        fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n{1}#pragma pop_macro(\"{0}\")\n", name, code);
  }
  return code;
}

std::pair<Launch, std::vector<Pointee>> Launcher::evaluate(const std::shared_ptr<const Code>& code,
                                                           const RunLauncher& run) const {
  Launch launcher{.code = code, .symbol = symbol_};
  for (uint32_t buffer = 0; buffer <= candidates_.size(); ++buffer) {
    launcher.buffer_arguments.push_back({static_cast<uint32_t>(sizeof(uint64_t)) * buffer, buffer});
    launcher.buffers.push_back({.name = buffer == 0 ? "uses" : candidates_[buffer - 1], .given = true});
  }
  launcher.parameters.resize(sizeof(uint64_t) * launcher.buffers.size());
  LauncherOutput output = run(launcher);
  if (output.launches.size() != 1) throw BadInput("the launch line must launch exactly one kernel");
  std::vector<BufferUse> uses(candidates_.size());
  std::copy_n(output.uses.begin(), std::min(output.uses.size(), uses.size() * sizeof(BufferUse)),
              std::as_writable_bytes(std::span(uses)).begin());

  Launch launch = std::move(output.launches.front());
  launch.code = code;
  check_shape(launch.grid, launch.block);
  std::vector<Pointee> pointees;
  for (BufferArgument& argument : launch.buffer_arguments) {
    const uint32_t candidate = argument.buffer - 1;
    const std::string& name = candidates_.at(candidate);
    argument.buffer = static_cast<uint32_t>(std::ranges::find(launch.buffers, name, &Buffer::name) -
                                            launch.buffers.begin());
    if (argument.buffer == launch.buffers.size()) {
      launch.buffers.push_back({name});
      pointees.push_back(pointee_of(uses[candidate]));
    }
    if (argument.offset_bytes >= kTextureOffset && argument.offset_bytes <= kTextureOffset + 2) {
      argument.texture = static_cast<Texel>(std::exchange(argument.offset_bytes, 0) - kTextureOffset);
    }
  }
  return {std::move(launch), std::move(pointees)};
}

NvccOutput compile_launchers(const UserFile& file, const Macros& macros,
                             const std::vector<Launcher>& launchers, const Target& target,
                             const std::string& more) {
  std::set<std::string> candidates;
  for (const Launcher& launcher : launchers) {
    candidates.insert(launcher.candidates().begin(), launcher.candidates().end());
  }
  BareNames names(candidates);
  for (;;) {
    std::string appendix = more + Launcher::prelude() + names.checks();
    for (const Launcher& launcher : launchers) appendix += launcher.source(names);
    NvccOutput output = file.compile(macros, appendix, target);
    if (output.ptx || !names.revise(output.messages)) return output;
  }
}

std::string without_launchers(std::string ptx, const ptx::Module& module) {
  std::set<uint32_t> called;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == ptx::Operand::Kind::function && !function.name.starts_with(kSymbolPrefix)) {
          called.insert(operand.index);
        }
      }
    }
  }
  for (uint32_t index = 0; index < module.functions.size(); ++index) {
    const ptx::Function& function = module.functions[index];
    if (!function.name.starts_with(kSymbolPrefix) && (function.defined || called.contains(index))) continue;
    ptx::blank_out(ptx, function);
  }
  return ptx;
}

}  // namespace coalcheck::launch
