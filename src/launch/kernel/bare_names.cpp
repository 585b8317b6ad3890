#include "launch/kernel/bare_names.h"

#include <fmt/format.h>

namespace coalcheck::launch {
namespace {

// Argument-dependent lookup finds our own function of this name, unless the name is visible as something that
// isn't a function. A function-like macro is recognized by not expanding without arguments.
constexpr std::string_view kUndeclaredCheck = R"(#ifdef {0}
#line 1 "--macro {0}"
static_assert(!coalcheck_launcher::same_text(COALCHECK_EXPANDED({0}), "{0}"), "");
#else
#line 1 "--name {0}"
namespace coalcheck_names {{ coalcheck_tag {0}(coalcheck_tag); }} typedef decltype({0}(coalcheck_names::coalcheck_tag()))::coalcheck_found coalcheck_check_{0};
#endif
)";

constexpr std::string_view kConstantCheck = R"(#line 1 "--name {0}"
static_assert(coalcheck_launcher::IsConstant<decltype({0}), decltype(({0}))>::value, "");
)";

}  // namespace

BareNames::BareNames(const std::set<std::string>& names, Guess first) {
  for (const std::string& name : names) guesses_[name] = first;
}

std::string BareNames::checks() const {
  std::string code;
  for (const auto& [name, guess] : guesses_) {
    if (guess == Guess::buffer) continue;
    code += fmt::format(fmt::runtime(guess == Guess::undeclared ? kUndeclaredCheck : kConstantCheck), name);
  }
  return code;
}

bool BareNames::revise(std::string_view messages) {
  bool revised = false;
  for (auto& [name, guess] : guesses_) {
    const bool is_macro = messages.find(fmt::format("--macro {}(1): error", name)) != std::string_view::npos;
    const bool is_wrong = messages.find(fmt::format("--name {}(1): error", name)) != std::string_view::npos;
    if (guess == Guess::buffer || (!is_macro && !is_wrong)) continue;
    guess = guess == Guess::undeclared && !is_macro ? Guess::constant : Guess::buffer;
    revised = true;
  }
  return revised;
}

}  // namespace coalcheck::launch
