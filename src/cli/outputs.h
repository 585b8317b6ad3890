// What every command that ends in a Report shares: where the report goes, and the limits of its gate.
// A command calls check_outputs() before its work, and returns finish() after it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "api/gate.h"
#include "cli/command.h"
#include "report/formats.h"
#include "types/result.h"

namespace coalcheck::cli {

struct Outputs {
  std::map<std::string, std::string> files;  // By flag, such as "--json". "-" is stdout.
  std::string format = "text";
  std::optional<size_t> top;
  bool verbose = false;
  api::Limits limits;
  bool text_on_stderr = false;  // For `run`, where stdout is the program's.

  // Whether a file format goes to stdout, which must then carry nothing else.
  bool claims_stdout() const;
};

// --json, --csv, --html, --sarif, --format, --top, --verbose, --fail-above, --fail-slowdown and
// --accept-unjudged.
std::vector<Option> output_options(Outputs& outputs);

// Throws BadInput if two outputs go to one place, or if one is among `inputs`, can't be written, or
// would replace a file that isn't an earlier report: see replacing.h.
void check_outputs(const Outputs& outputs, const std::vector<std::string>& inputs = {});

// Writes the files that `outputs` name. One that fails doesn't cost the others, and is then thrown as
// BadInput.
void write_files(const Report& report, const Outputs& outputs);

// Writes every output, prints the reasons of `conclusion` and returns its code.
ExitCode finish(const Report& report, const Outputs& outputs, const api::Conclusion& conclusion);

}  // namespace coalcheck::cli
