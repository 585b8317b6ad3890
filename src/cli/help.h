#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/command.h"

namespace coalcheck::cli {

struct ExitMeaning {
  ExitCode code;
  const char* meaning;
};

inline constexpr std::array kExitMeanings = {
    ExitMeaning{ExitCode::ok, "Analysed, whatever the verdict"},
    ExitMeaning{ExitCode::gate_failed,
                "A gate failed, diff found a regression, or compare found a difference"},
    ExitMeaning{ExitCode::bad_input, "Bad usage or input"},
    ExitMeaning{ExitCode::cannot_measure, "Could not measure, counted nothing, or compare can't tell"},
    ExitMeaning{ExitCode::program_failed, "The profiled program failed"},
    ExitMeaning{ExitCode::interrupted, "Interrupted"},
};

std::string full_name(const Command& command);  // "coalcheck diff"
std::string usage(const Command& command);      // "coalcheck diff [OPTIONS] BEFORE AFTER"
std::string usage(const Option& option);        // "--json FILE"

// What --help prints. That of the unnamed command also lists `commands`.
std::string help(const Command& command, const std::vector<Command>& commands);

}  // namespace coalcheck::cli
