// Uses the compiler to classify each bare identifier in a launch line: a constant of the file, or a buffer.
//
// C++ has no way to ask whether a name is declared. So each name starts with the guess that it isn't, and the
// file is compiled together with checks that fail for a wrong guess. Their errors tell what to guess next. A
// line with only buffers, numbers and macros compiles at the first try, and no name takes more than three.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace coalcheck::launch {

class BareNames {
 public:
  enum class Guess {
    undeclared,  // A buffer, unless it is a macro. A function of that name, such as `index`, is no obstacle.
    constant,    // A value that is const and no pointer or array, or an enumerator.
    buffer,      // A buffer whose name shadows a type, a variable, or a macro with parameters.
  };

  explicit BareNames(const std::set<std::string>& names, Guess first = Guess::undeclared);

  Guess of(const std::string& name) const { return guesses_.at(name); }
  // C++ for the end of the file, after Launcher::prelude(), which compiles only if every guess is right.
  std::string checks() const;
  // Replaces the guesses whose checks failed, according to the compiler's messages. True if any did.
  bool revise(std::string_view messages);

 private:
  std::map<std::string, Guess> guesses_;
};

}  // namespace coalcheck::launch
