#include "support/symbols.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <regex>

#include "support/text.h"

namespace coalcheck {

namespace {

// nvcc makes a static symbol unique as __nv_static_N_, N characters, _ and the symbol itself.
std::string without_static_prefix(const std::string& symbol) {
  constexpr std::string_view kPrefix = "__nv_static_";
  if (!symbol.starts_with(kPrefix)) return symbol;
  const size_t end = symbol.find('_', kPrefix.size());
  if (end == std::string::npos) return symbol;
  const auto length = parse_number<uint16_t>(symbol.substr(kPrefix.size(), end - kPrefix.size()));
  return length && end + *length + 2 < symbol.size() ? symbol.substr(end + *length + 2) : symbol;
}

// An anonymous namespace is the identifier _GLOBAL__N_ and the id, and what is static lies in a namespace
// _INTERNAL and the id. An id is _HASH_LENGTH_FILE_ and a few characters more.
std::string with_plain_scopes(std::string_view symbol) {
  // Never destroyed: a profiled program may launch kernels from its own destructors.
  static const std::regex& kScope =
      *new std::regex(R"((\d{2,3})(_GLOBAL__N_|_INTERNAL)_[0-9a-f]{8}_(\d{1,3})_)");
  const bool has_any = symbol.find("_GLOBAL__N__") != std::string_view::npos ||
                       symbol.find("_INTERNAL_") != std::string_view::npos;
  std::string plain;
  for (std::cmatch scope; has_any && std::regex_search(symbol.begin(), symbol.end(), scope, kScope);) {
    // An identifier follows its length, which in turn may follow a name that ends in a digit.
    const size_t start = scope.position(2);
    const size_t least = scope.length() - scope.length(1) + std::stoul(scope[3]);
    const size_t digits = std::stoul(std::string(symbol.substr(start - 2, 2))) >= least ? 2 : scope.length(1);
    plain += symbol.substr(0, start - digits);
    plain += scope[2] == "_INTERNAL" ? "9_INTERNAL" : "12_GLOBAL__N_1";
    const size_t length = std::stoul(std::string(symbol.substr(start - digits, digits)));
    symbol.remove_prefix(std::min(start + length, symbol.size()));
  }
  return plain.append(symbol);
}

// Where the last pair of parentheses opens, or the end if there is none.
size_t start_of_parameters(std::string_view signature) {
  int depth = 0;
  for (size_t at = signature.size(); at-- > 0;) {
    if (signature[at] == ')') ++depth;
    if (signature[at] == '(' && --depth == 0) return at;
  }
  return signature.size();
}

}  // namespace

std::string stable_symbol(const std::string& symbol) {
  return with_plain_scopes(without_static_prefix(symbol));
}

std::string demangle(const std::string& name) {
  std::string symbol = stable_symbol(name);
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return symbol;
  static const std::regex& kStatic = *new std::regex(R"(\b_INTERNAL::)");
  return symbol.find("9_INTERNAL") == std::string::npos ? demangled.get()
                                                        : std::regex_replace(demangled.get(), kStatic, "");
}

std::string kernel_name(const std::string& symbol) {
  // Never destroyed: a profiled program may launch kernels from its own destructors.
  static const std::regex& kNoise = *new std::regex(R"(\(anonymous namespace\)::|^void )");
  std::string name = std::regex_replace(demangle(symbol), kNoise, "");
  return name.ends_with(')') ? name.substr(0, start_of_parameters(name)) : name;
}

std::string parameters_of(const std::string& symbol) {
  const std::string signature = demangle(symbol);
  return signature.substr(start_of_parameters(signature));
}

std::string variable_name(const std::string& symbol) {
  const std::string name = demangle(symbol);
  return name.substr(name.rfind(':') + 1);
}

}  // namespace coalcheck
