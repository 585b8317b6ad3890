#include <exception>
#include <new>

#include "api/version.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/terminal.h"
#include "support/interrupt.h"

namespace coalcheck::cli {
namespace {

ExitCode run(const std::vector<std::string>& arguments) {
  const std::vector<Command> commands = registered_commands();
  const Parsed parsed = parse(commands, arguments);
  switch (parsed.action) {
    case Parsed::Action::run: return parsed.command->run(parsed.invocation);
    case Parsed::Action::show_help: print(stdout, help(*parsed.command, commands)); break;
    case Parsed::Action::show_version: print(stdout, fmt::format("coalcheck {}\n", api::version())); break;
  }
  return ExitCode::ok;
}

int fail(ExitCode code, std::string_view message) {
  complain(message);
  return static_cast<int>(code);
}

}  // namespace
}  // namespace coalcheck::cli

int main(int argc, char** argv) {
  using coalcheck::ExitCode;
  using coalcheck::cli::fail;
  try {
    coalcheck::catch_interrupts();
    return static_cast<int>(coalcheck::cli::run({argv + 1, argv + argc}));
  } catch (const coalcheck::Error& error) {
    return fail(coalcheck::interrupted() ? ExitCode::interrupted : error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::cannot_measure, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitCode::cannot_measure, error.what());
  }
}
