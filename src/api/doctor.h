// Tries each thing that coalcheck needs by using it, as a file that is there may still not work.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace coalcheck::api {

struct Capability {
  std::string_view purpose;  // "To measure on a GPU". Those of one purpose follow one another.
  std::string name;
  bool works = false;
  std::string found;  // A version and a path, or why it failed and what to do.
};

// Is told of each capability as soon as it has been tried, as some trials take seconds.
using OnCapability = std::function<void(const Capability&)>;

// Returns whether patterns and kernels can be analysed, for which no GPU is needed.
bool examine_machine(const OnCapability& on_capability);

}  // namespace coalcheck::api
