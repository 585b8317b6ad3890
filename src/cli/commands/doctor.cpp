#include "api/doctor.h"

#include "api/version.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

ExitCode doctor(const Invocation&) {
  print(stdout, fmt::format("coalcheck {}\n", api::version()));
  std::string_view purpose;
  const bool works = api::examine_machine([&](const api::Capability& capability) {
    if (capability.purpose != purpose) print(stdout, fmt::format("\n{}\n", capability.purpose));
    purpose = capability.purpose;
    print(stdout, fmt::format("{:4}{:24}{}\n", capability.works ? "ok" : "NO", capability.name,
                              printable(capability.found, true)));
  });
  return works ? ExitCode::ok : ExitCode::cannot_measure;
}

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Try the compilers, the driver, each GPU and its counters",
          .description =
              "Prints the paths and versions found, and the remedy for what doesn't work. Exits 3 if a "
              "compiler doesn't. A GPU is not needed.",
          .examples = {"coalcheck doctor"},
          .run = doctor};
}

const Registration kDoctorCommand(doctor_command);

}  // namespace
}  // namespace coalcheck::cli
