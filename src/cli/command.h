// A command is plain data, from which the parser, --help, the man page and the completions are all made.
// Each file in commands/ builds one and registers it:
//
//   Command greet_command() {
//     auto loud = std::make_shared<bool>();
//     return {.name = "greet",
//             .summary = "Say hello",
//             .operands = {"NAME", 1, 1},
//             .options = {flag("--loud", *loud, "Shout")},
//             .run = [loud](const Invocation& call) { return greet(call.operands[0], *loud); }};
//   }
//   const Registration kGreetCommand(greet_command);
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace coalcheck::cli {

struct Option {
  std::string name;   // "--json", or "-I".
  std::string value;  // Its name in the help. Empty for a flag.
  std::string help;
  std::function<void(const std::string&)> take;  // Called for each occurrence. Throws BadInput.
  std::vector<std::string> choices;              // If any, every other value is refused.
  bool repeatable = false;
};

// The words of a command line that are neither options nor their values.
struct Operands {
  static constexpr size_t kAny = std::numeric_limits<size_t>::max();
  enum class Rest {
    refuse,
    // The first operand ends our options: it and all that follows is a program's command line. If it is a .cu
    // file, our options may be mixed with nvcc's until "--". The other words are the operands, the file
    // first.
    is_program,
    pass_on,               // Unknown options and surplus words are for nvcc, unless they look like our typos.
    pass_on_until_dashes,  // The same up to a "--". All of those words follow the operands, as does the rest.
  };

  std::string usage;  // "FILE", "[NAME]", "BEFORE AFTER"
  size_t least = 0;
  size_t most = 0;
  Rest rest = Rest::refuse;
};

struct Invocation {
  std::vector<std::string> words;  // The whole command line, starting with "coalcheck".
  std::vector<std::string> operands;
  std::vector<std::string> passed_on;  // See Operands::Rest::pass_on.
};

struct Command {
  std::string name;         // Empty for the command that runs when none is named.
  std::string summary;      // One line, without a full stop.
  std::string description;  // Paragraphs, separated by a newline. May be empty.
  Operands operands;
  std::vector<Option> options;
  std::vector<std::string> examples;  // Whole command lines.
  std::function<ExitCode(const Invocation&)> run;
};

struct Registration {
  explicit Registration(Command (*make)());
};

// Sorted by name, so the unnamed one is first.
std::vector<Command> registered_commands();

// Options that store into `target`, which must outlive them.
Option flag(std::string name, bool& target, std::string help);
Option text(std::string name, std::string value, std::optional<std::string>& target, std::string help);
Option texts(std::string name, std::string value, std::vector<std::string>& target, std::string help);
Option choice(std::string name, std::vector<std::string> choices, std::string& target, std::string help);

// The value `text` of the option `name`. Throws BadInput unless it is a number from `least` to `most`.
uint64_t whole_number(std::string_view name, std::string_view text, uint64_t least, uint64_t most);
double real_number(std::string_view name, std::string_view text, double least, double most);
double percentage(std::string_view name, std::string_view text);  // "25" or "25%"

// `target` is an unsigned or signed integer that can hold `most`, or an optional one.
template <class Target>
Option number(const std::string& name, std::string value, Target& target, uint64_t least, uint64_t most,
              std::string help) {
  return {name, std::move(value), std::move(help), [name, &target, least, most](const std::string& given) {
            target = whole_number(name, given, least, most);
          }};
}

// Those of these names.
std::vector<Option> only(std::vector<Option> options, std::initializer_list<std::string_view> names);

// Joins lists of options: `.options = own + output_options(outputs)`.
std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second);

}  // namespace coalcheck::cli
