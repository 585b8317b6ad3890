#include "ptx/blank.h"

#include <algorithm>

namespace coalcheck::ptx {

void blank_out(std::string& text, const Function& function) {
  std::replace_if(
      text.begin() + function.text.begin, text.begin() + function.text.end, [](char c) { return c != '\n'; },
      ' ');
}

}  // namespace coalcheck::ptx
