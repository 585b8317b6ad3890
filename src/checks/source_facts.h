// What the diagnosis may ask about a kernel's source. It works without any of it, as it must for a program
// that ships none, but its advice is then less exact.
#pragma once

#include <functional>
#include <span>

#include "types/declaration.h"
#include "types/measured.h"

namespace coalcheck {
class SourceFiles;
struct Access;
struct Finding;
struct Situation;
}  // namespace coalcheck

namespace coalcheck::checks {

struct SourceFacts {
  // Of the buffer that an access touches.
  std::function<Declaration(const MeasuredAccess&)> declaration = [](const MeasuredAccess&) {
    return Declaration{};
  };
  // For their accept comments. May be null.
  const SourceFiles* files = nullptr;
  // Set for a kernel that isn't C++. It gives a finding, whose remedies are yet to be tried, the words and
  // the remedies of that language. It also gets all rows of the result, and may reword the finding's own.
  std::function<void(const Situation&, Finding&, std::span<Access>)> translate;
};

}  // namespace coalcheck::checks
