// What the Python package may ask. Both ship together, so this is no public format.
//
//   open     Starts a Profiler, and replies with its GPU's sizes.
//   start    Chooses the source of counts, and replies with its name.
//   finish   Ends the tracing on a GPU, and keeps its report.
//   untrace  Ends it, drops its report, and leaves the block to the CPU.
//   load     Takes a Compiled, and replies with its number.
//   launch   Runs a Call, and replies with what the kernel printed.
//   try      Estimates a Call, and replies with its time and the number of the estimate.
//   tuned    Notes which of those an autotuner chose.
//   render   Replies with the report in a format, as plain text.
//   check    Replies with the reasons why the report fails its limits, a line each.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace coalcheck::python {

class Profiler;

std::string serve(std::unique_ptr<Profiler>& profiler, std::string_view function, std::string_view request);

}  // namespace coalcheck::python
