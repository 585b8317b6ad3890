#include "launch/kernel/launcher.h"

#include <algorithm>
#include <utility>

#include "launch/element_types.h"
#include "launch/embedded_files.h"
#include "launch/syntax/expression.h"
#include "ptx/module.h"
#include "support/error.h"

namespace coalcheck::launch {
namespace {

constexpr std::string_view kSymbolPrefix = "coalcheck_launcher_";
constexpr int64_t kTextureOffset = int64_t{1} << 38;

struct Note {
  uint32_t element_bytes;
  uint32_t scalar_bits;
  uint32_t scalar_kind;
};

Pointee pointee_of(const Note& note) {
  using enum ptx::Type::Kind;
  if (note.scalar_bits == 0) return {note.element_bytes};
  const auto kind = note.scalar_kind == 'i'   ? signed_int
                    : note.scalar_kind == 'u' ? unsigned_int
                    : note.scalar_kind == 'f' ? ieee
                                              : bfloat;
  return {note.element_bytes, ptx::Type{kind, static_cast<uint8_t>(note.scalar_bits)}};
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

Launcher::Launcher(const LaunchLine& line, size_t number, const SourceScan& scan)
    : symbol_(fmt::format("{}{}", kSymbolPrefix, number)) {
  std::string parameters = "coalcheck_launcher::Note* coalcheck_notes";
  std::string declarations;
  for (size_t index = line.arguments.begin; index < line.arguments.end; ++index) {
    const std::string& name = line.tokens[index].text;
    if (!may_be_buffer(line.tokens, index) || scan.constants.contains(name) ||
        std::ranges::count(candidates_, name) != 0) {
      continue;
    }
    parameters += fmt::format(", char* coalcheck_buffer_{}", candidates_.size());
    const std::string declaration = fmt::format(
        "  const coalcheck_launcher::Buffer {0}{{coalcheck_buffer_{1}, coalcheck_notes + {1}, 0}};\n", name,
        candidates_.size());
    // A matrix A often comes with a macro A(row, column).
    declarations += scan.function_macros.contains(name)
                        ? declaration
                        : fmt::format("#ifndef {}\n{}#endif\n", name, declaration);
    candidates_.push_back(name);
  }
  const bool names_texture = std::ranges::count(candidates_, "texture") != 0;
  const bool hides_kernel = std::ranges::count(candidates_, line.tokens[0].text) != 0;
  source_ = fmt::format(
      "#line 1 \"--launch\"\nextern \"C\" __global__ void {}({}) {{\n{}{}#line 1 \"--launch\"\n{}\n}}\n",
      symbol_, parameters, names_texture ? "" : "  using coalcheck_launcher::texture;\n", declarations,
      (hides_kernel ? "::" : "") + statement_of(line));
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
    launcher.buffers.push_back({.name = buffer == 0 ? "notes" : candidates_[buffer - 1], .given = true});
  }
  launcher.parameters.resize(sizeof(uint64_t) * launcher.buffers.size());
  LauncherOutput output = run(launcher);
  if (output.launches.size() != 1) throw BadInput("the launch line must launch exactly one kernel");
  std::vector<Note> notes(candidates_.size());
  std::copy_n(output.notes.begin(), std::min(output.notes.size(), notes.size() * sizeof(Note)),
              std::as_writable_bytes(std::span(notes)).begin());

  Launch launch = std::move(output.launches.front());
  launch.code = code;
  std::vector<Pointee> pointees;
  for (BufferArgument& argument : launch.buffer_arguments) {
    const uint32_t candidate = argument.buffer - 1;
    const std::string& name = candidates_.at(candidate);
    argument.buffer = static_cast<uint32_t>(std::ranges::find(launch.buffers, name, &Buffer::name) -
                                            launch.buffers.begin());
    if (argument.buffer == launch.buffers.size()) {
      launch.buffers.push_back({name});
      pointees.push_back(pointee_of(notes[candidate]));
    }
    if (argument.offset_bytes >= kTextureOffset && argument.offset_bytes <= kTextureOffset + 2) {
      argument.texture = static_cast<Texel>(std::exchange(argument.offset_bytes, 0) - kTextureOffset);
    }
  }
  return {std::move(launch), std::move(pointees)};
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
    std::replace_if(
        ptx.begin() + function.text.begin, ptx.begin() + function.text.end, [](char c) { return c != '\n'; },
        ' ');
  }
  return ptx;
}

}  // namespace coalcheck::launch
