#include "trials/pytorch/measuring.h"

#include <chrono>
#include <nlohmann/json.hpp>

#include "support/embedded.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/text.h"
#include "trials/steps/repeats.h"

namespace coalcheck {
std::span<const EmbeddedFile> embedded_pytorch_scripts();
}

namespace coalcheck::trials {
namespace {

using nlohmann::json;

constexpr size_t kMostInvocations = 20'000;
constexpr size_t kMostLoops = 4;

struct Loop {
  Stretch steps;  // Two like ones in a row, from which Python cuts one where it really starts.
  size_t period = 0;
};

std::optional<Loop> loop_of(const Recorded& recorded, const std::vector<bool>& may_mark) {
  const std::vector<Stretch> steps = find_repeats(transformed(recorded.invocations, [&](const auto& each) {
    return Token{may_mark[each.line] ? each.line + 1 : 0};
  }));
  std::multimap<size_t, Loop> by_difference;
  for (size_t later = 1; later < steps.size(); ++later) {
    const auto [begin, middle] = steps[later - 1];
    if (middle != steps[later].begin) continue;
    const size_t period = middle - begin;
    const size_t length = steps[later].end - middle;
    by_difference.emplace(std::max(length, period) - std::min(length, period),
                          Loop{{begin, steps[later].end}, period});
  }
  return by_difference.empty() ? std::nullopt : std::optional(by_difference.begin()->second);
}

// A graph launches again what was called only once. Each such call stands alone, with the views before it.
void add_lone_calls(const Recorded& recorded, std::vector<bool> is_left, std::vector<Loop>& loops) {
  for (size_t end = recorded.invocations.size(); end > 0; --end) {
    const size_t line = recorded.invocations[end - 1].line;
    if (!is_left[line]) continue;
    is_left[line] = false;
    size_t begin = end - 1;
    while (begin > 0 && recorded.lines_ns[recorded.invocations[begin - 1].line] == 0) --begin;
    loops.push_back({{begin, end}, end - begin});
  }
}

// A program without one step may have several loops. If it has none, the end of the run stands for one.
std::vector<Loop> loops_of(const Recorded& recorded) {
  std::vector<bool> is_left = recorded.repeats;
  std::vector<Loop> loops;
  while (loops.size() < (recorded.has_step ? 1 : kMostLoops)) {
    const std::optional<Loop> loop = loop_of(recorded, is_left);
    if (!loop) break;
    loops.push_back(*loop);
    for (size_t index = loop->steps.begin; index < loop->steps.end; ++index) {
      is_left[recorded.invocations[index].line] = false;
    }
  }
  const size_t all = recorded.invocations.size();
  const size_t count = std::min(all, kMostInvocations);
  if (loops.empty()) return {{{all - count, all}, count}};
  if (!recorded.has_step) add_lone_calls(recorded, std::move(is_left), loops);
  return loops;
}

json job_for(const Recorded& recorded, uint64_t seconds) {
  // The backward pass of some steps went unseen.
  std::vector<bool> is_differentiated(recorded.calls.size());
  for (const auto& each : recorded.invocations) {
    if (each.is_differentiated) is_differentiated[each.line] = true;
  }
  const auto described = [&](const Recorded::Invocation& each) {
    return json{{"line", each.line},
                {"name", each.operation->name},
                {"overload", each.operation->overload},
                {"words", each.operation->words},
                {"autocast", each.operation->autocast_type},
                {"records", each.operation->records_gradients},
                {"differentiated", each.operation->records_gradients && is_differentiated[each.line]}};
  };
  const auto with_invocations = [&](const Loop& loop) {
    const auto [begin, end] = loop.steps;
    return json{
        {"invocations", transformed(std::span(recorded.invocations).subspan(begin, end - begin), described)},
        {"period", loop.period}};
  };
  std::map<SourceLine, size_t> places;
  const auto place_of = [&](const pytorch::Call& call) {
    return places.try_emplace(call.frames.empty() ? SourceLine{} : call.frames.front(), places.size())
        .first->second;
  };
  const pytorch::Interpreter& python = recorded.interpreter;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return {{"loops", transformed(loops_of(recorded), with_invocations)},
          {"lines_ns", recorded.lines_ns},
          {"places", transformed(recorded.calls, place_of)},
          {"uses_tf32", recorded.uses_tf32},
          {"device", python.device},
          {"visible_devices", python.visible_devices ? json(*python.visible_devices) : json()},
          {"deadline", now.count() + static_cast<double>(seconds)}};
}

Trial proposed(const json& facts) {
  using Sizes = std::vector<uint64_t>;
  return {
      .change = {from_name<ChangeKind>(facts.at("kind").get<std::string>()).value(), facts.value("role", ""),
                 facts.value("size", uint64_t{0}), facts.value("padded", uint64_t{0}),
                 facts.value("shape", Sizes{}), facts.value("strides", Sizes{})},
      .blamed_line = facts.at("line")};
}

void add_answer(const json& answer, Trials& trials) {
  trials.other_processes += answer.value("processes", 0);
  if (answer.contains("proposed")) trials.all = transformed(answer["proposed"], proposed);
  if (!answer.contains("tried")) return;
  Trial& trial = trials.all.at(answer["tried"]);
  trial.timed_share = answer.at("share");
  trial.times.clear();
  for (const json& row : answer.at("times")) {
    trial.times[row.at(0)] = {row.at(1), row.at(2), row.at(3), row.at(4), row.at(5), row.at(6)};
  }
  answer.at("broken_views").get_to(trial.broken_views);
  if (!answer.at("failed").is_null()) trial.failed_line = answer["failed"].get<size_t>();
}

}  // namespace

Trials try_changes(const Recorded& recorded, uint64_t seconds) {
  const TemporaryFolder folder;
  for (const EmbeddedFile& script : embedded_pytorch_scripts()) {
    write_file(folder.path() / script.name, script.content);
  }
  const std::filesystem::path job = folder.path() / "job.json";
  const std::filesystem::path answers = folder.path() / "answers.json";
  write_file(job, job_for(recorded, seconds).dump());
  write_file(answers, "");
  const pytorch::Interpreter& python = recorded.interpreter;
  const ToolRun run =
      run_tool({python.executable, folder.path() / "measure.py", python.torch_file, job, answers});
  Trials trials;
  const std::string lines = read_file(answers, uint64_t{1} << 30);
  for (const std::string_view line : split(lines, '\n')) {
    // The last may have been cut short.
    if (const json answer = json::parse(line, nullptr, false); answer.is_object()) add_answer(answer, trials);
  }
  if (run.succeeded) return trials;
  const std::vector<std::string_view> output = split(trim(run.output), '\n');
  const auto error = std::ranges::find_if(output, [](std::string_view line) {
    return line.find("Error") != std::string_view::npos && !line.starts_with(' ');
  });
  if (error != output.end()) trials.failure = *error;
  trials.ran_out_of_time = trials.failure.empty();
  return trials;
}

}  // namespace coalcheck::trials
