// Recovers from the source the names that PTX has lost: of a kernel's parameters, of a struct's fields, and
// of templates that were never instantiated. It ignores macros and #if, so it can be wrong. That is safe, as
// it only labels buffers and proposes launch lines, each of which is compiled and run before it is shown.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace coalcheck::launch {

// A parameter, a template parameter or a field.
struct Declared {
  std::string type;
  std::string name;  // Empty if it has none.
  bool has_default = false;
};

struct DeclaredKernel {
  std::string name;  // With its namespaces.
  std::vector<Declared> template_parameters;
  std::vector<Declared> parameters;
};

struct Declarations {
  void read(const std::string& source);

  std::vector<DeclaredKernel> kernels;
  std::map<std::string, std::vector<Declared>> fields;  // By the struct's name, without its namespaces.
};

}  // namespace coalcheck::launch
