#include "cli/manual.h"

#include "api/version.h"
#include "cli/help.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

// A line of text that troff won't take for a request.
std::string line(std::string_view text) {
  std::string troff = "\\&";
  for (const char byte : text) {
    troff += byte == '\\' ? "\\e" : byte == '-' ? "\\-" : byte == '\'' ? "\\(aq" : std::string(1, byte);
  }
  return troff + "\n";
}

std::string item(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n.B\n{}{}", line(term), line(meaning));
}

std::string section(const Command& command) {
  std::string troff = ".B\n" + line(usage(command)) + ".PP\n" + line(command.summary + ".");
  for (const std::string_view paragraph : split(command.description, '\n')) {
    if (!paragraph.empty()) troff += ".PP\n" + line(paragraph);
  }
  for (const Option& option : command.options) troff += item(usage(option), option.help);
  if (command.examples.empty()) return troff;
  troff += ".PP\nExamples:\n.RS\n.EX\n";
  for (const std::string& example : command.examples) troff += line(example);
  return troff + ".EE\n.RE\n";
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string troff = fmt::format(
      ".\\\" -*- coding: UTF-8 -*-\n.TH COALCHECK 1 \"\" \"coalcheck {}\"\n.nh\n.ad l\n", api::version());
  troff += ".SH NAME\ncoalcheck \\- find uncoalesced memory accesses in CUDA kernels\n.SH SYNOPSIS\n.nf\n";
  for (const Command& command : commands) troff += line(usage(command));
  troff += ".fi\n";
  for (const Command& command : commands) {
    troff += command.name.empty() ? ".SH DESCRIPTION\n" : fmt::format(".SH \"COMMAND: {}\"\n", command.name);
    troff += section(command);
  }
  troff += ".SH \"EXIT STATUS\"\n";
  for (const ExitMeaning& exit : kExitMeanings) {
    troff += item(std::to_string(static_cast<int>(exit.code)), exit.meaning);
  }
  return troff + ".SH ENVIRONMENT\n" +
         item("COALCHECK_CUDA_ROOT", "The folders of the CUDA toolkit to use, separated by colons") +
         item("NO_COLOR", "Print no colour");
}

}  // namespace coalcheck::cli
