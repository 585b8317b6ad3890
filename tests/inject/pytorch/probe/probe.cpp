// Lets Python ask what a launch at this moment would be blamed on, so that a PyTorch without a GPU can test
// it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

#include <deque>
#include <ranges>

#include "inject/pytorch/blame.h"
#include "trials/pytorch/measuring.h"

namespace {

using namespace coalcheck::pytorch;

struct Tape {
  struct Run {
    size_t line;
    Invocation invocation;
    uint32_t is_differentiated = 0;
  };

  Interpreter interpreter;
  std::map<const Call*, size_t> lines;
  std::vector<Call> calls;
  std::deque<Run> runs;
  size_t first = 0;  // The earlier ones stay, as Blame may still set their flags.
};

Tape& tape() {
  static Tape only;
  return only;
}

Blame& blame() {
  const auto on_problem = [](std::string_view problem) { fmt::print(stderr, "{}\n", problem); };
  const auto on_interpreter = [](const Interpreter& found) { tape().interpreter = found; };
  const auto on_invocation = [](const Call& call, const Invocation& invocation) {
    Tape& known = tape();
    const auto [line, is_new] = known.lines.try_emplace(&call, known.calls.size());
    if (is_new) known.calls.push_back(call);
    return &known.runs.emplace_back(Tape::Run{line->second, invocation}).is_differentiated;
  };
  return *Blame::attach({on_problem, on_interpreter, on_invocation}, DeviceType::cpu);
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

void set_awake(bool awake) {
  if (awake) tape().first = tape().runs.size();
  awake ? blame().start_afresh() : blame().sleep();
}

// Tries changes to the operators since waking, each of which is taken to launch kernels unless it is among
// `views`. Each line of the answer is a change: its kind, role, padded size, line, and the operators that it
// reached.
const char* try_changes(const char* views, uint64_t seconds) {
  const Tape& known = tape();
  coalcheck::trials::Recorded recorded{.interpreter = known.interpreter, .calls = known.calls};
  recorded.interpreter.device = -1;
  recorded.lines_ns.resize(known.calls.size());
  for (const Tape::Run& run : known.runs | std::views::drop(known.first)) {
    recorded.invocations.push_back({run.line, &run.invocation, run.is_differentiated != 0});
    const bool is_view = std::string_view(views).find(fmt::format(" {} ", run.invocation.name.substr(6))) !=
                         std::string_view::npos;
    recorded.lines_ns[run.line] += is_view ? 0 : 1;
  }
  for (const double ns : recorded.lines_ns) recorded.repeats.push_back(ns > 2);
  const coalcheck::trials::Trials trials = coalcheck::trials::try_changes(recorded, seconds);
  thread_local std::string text;
  text = trials.failure;
  for (const coalcheck::trials::Trial& trial : trials.all) {
    std::map<std::string, uint64_t> reached;
    for (const auto& [line, times] : trial.times) reached[known.calls[line].written.name] += times.calls;
    text += fmt::format("{}|{}|{}|{}|{}|{}|{}\n", name_of(trial.change.kind), trial.change.role,
                        trial.change.padded, known.calls[trial.blamed_line].frames.front().line, reached,
                        trial.broken_views.size(), trial.timed_share == 1 && !trial.failed_line);
  }
  return text.c_str();
}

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
