// Lets Python ask what a launch at this moment would be blamed on, so that a PyTorch without a GPU can test
// it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

#include "inject/pytorch/blame.h"

namespace {

using namespace coalcheck::pytorch;

Blame& blame() {
  return *Blame::attach([](std::string_view problem) { fmt::print(stderr, "{}\n", problem); });
}

std::string describe(const Operator& op) {
  std::string text = op.name;
  for (const Operand& operand : op.operands) {
    text += fmt::format(" {}{}{}", operand.dtype(), operand.shape(), operand.strides());
  }
  return text;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void set_awake(bool awake) { awake ? blame().start_afresh() : blame().sleep(); }

const char* sight() {
  thread_local std::string text;
  const Caller& caller = *blame().sight().caller;
  text = fmt::format("{}|{}|{}|{} {}|{}", describe(caller.call.written), caller.backward,
                     describe(caller.launching), caller.call.module_path, caller.call.module_class,
                     caller.call.frames.empty() ? 0 : caller.call.frames.front().line);
  return text.c_str();
}
}
#pragma GCC visibility pop
