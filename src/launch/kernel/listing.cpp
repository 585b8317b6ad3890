#include "launch/kernel/listing.h"

#include <algorithm>
#include <regex>

#include "launch/kernel/example_line.h"
#include "launch/syntax/bind.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

struct Attempt {
  std::string line;
  std::optional<std::string> obstacle;  // Unset until it is tried, and empty if it ran.

  void fail(std::string_view reason) { obstacle = reason.substr(0, reason.find('\n')); }
  bool ran() const { return obstacle && obstacle->empty(); }
};

struct Candidate {
  Candidate(ListedKernel kernel, const std::vector<std::string>& lines, bool in_ptx = true)
      : listed(std::move(kernel)), is_compiled(in_ptx) {
    attempts.reserve(lines.size());
    for (const std::string& line : lines) attempts.push_back({line});
  }

  bool has_run() const { return std::ranges::any_of(attempts, &Attempt::ran); }

  ListedKernel listed;
  bool is_compiled;  // Otherwise only the source shows it, where an #if may leave it out.
  std::vector<Attempt> attempts;
};

// Attempts that are yet to be made, each with its kernel.
using Batch = std::vector<std::pair<const Candidate*, Attempt*>>;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// `cub::CUB_300001_SM_900::detail::for_each::static_kernel` without the namespaces that say nothing.
std::string without_inner_namespaces(const std::string& name) {
  static const std::regex kInner(R"((CUB|THRUST|_V)_\w+::|detail::)");
  return std::regex_replace(name, kInner, "");
}

std::vector<Candidate> candidates_of(const UserFile& file, const Target& target) {
  NvccOutput output = file.compile({}, "", target);
  Declarations declarations;
  for (const std::string& source : users_sources(output)) declarations.read(source);
  const std::shared_ptr<Code> code = file.parse(file.require_ptx(std::move(output)));

  std::vector<Candidate> candidates;
  std::set<std::string> seen;
  for (const ptx::Function& kernel : code->module->functions) {
    if (!kernel.is_kernel || !kernel.defined) continue;
    const std::string full_name = kernel_name(kernel.name);
    const std::string name = full_name.substr(0, full_name.find('<'));
    const bool is_first = seen.insert(name).second;
    const bool is_librarys = (name.starts_with("cub::") || name.starts_with("thrust::")) &&
                             std::ranges::count(declarations.kernels, name, &DeclaredKernel::name) == 0;
    const bool has_lambda = contains(full_name, "{lambda") || contains(full_name, "dl_wrapper_t<");
    if (file.is_ptx() || (!is_librarys && !has_lambda)) {
      candidates.push_back(
          {{name}, example_lines(*code->module, kernel, file.is_ptx() ? nullptr : &declarations)});
    } else if (is_first && !name.ends_with("::EmptyKernel")) {  // Which comes with every header of CUB.
      const char* obstacle = is_librarys ? "the library builds its arguments in host code"
                                         : "it takes a lambda, whose type has no name";
      candidates.push_back({{without_inner_namespaces(name), "", obstacle}, {}});
    }
  }
  for (const DeclaredKernel& kernel : declarations.kernels) {
    if (kernel.template_parameters.empty() || !seen.insert(kernel.name).second) continue;
    candidates.push_back({{kernel.name}, example_lines(kernel, declarations), false});
  }
  return candidates;
}

// The first error that the launcher on this line caused, also by instantiating a template.
std::optional<std::string> error_of_line(std::string_view messages, size_t line) {
  constexpr std::string_view kMark = "): error: ";
  std::string_view error;
  for (const std::string_view message : split(messages, '\n')) {
    if (contains(message, "): warning")) error = "";
    if (contains(message, kMark)) error = message.substr(message.find(kMark) + kMark.size());
    const bool is_its = message.starts_with(fmt::format("--launch({})", line)) ||
                        contains(message, fmt::format("at line {} of --launch", line));
    if (is_its && !error.empty()) return std::string(error);
  }
  return std::nullopt;
}

void blame(const Batch& batch, std::string_view messages) {
  bool found = false;
  for (size_t n = 0; n < batch.size(); ++n) {
    const std::optional<std::string> error = error_of_line(messages, n + 1);
    if (error) batch[n].second->fail("it doesn't compile: " + *error);
    found |= error.has_value();
  }
  for (size_t n = 0; n < batch.size() && !found; ++n) {
    batch[n].second->fail(fmt::format("it doesn't compile: {}", trim(messages)));
  }
}

// Compiles the batch at once. If that fails, only the attempts that are to blame count as made.
void attempt(const Batch& batch, const UserFile& file, const Target& target, const RunLauncher& run,
             const TryLaunch& try_launch) {
  std::vector<Launcher> launchers;
  for (size_t n = 0; n < batch.size() && !file.is_ptx(); ++n) {
    launchers.emplace_back(LaunchLine(batch[n].second->line, "--launch"), n, n + 1);
  }
  const NvccOutput output = compile_launchers(file, {}, launchers, target);
  if (!output.ptx) return blame(batch, output.messages);
  const std::shared_ptr<Code> code = file.parse(*output.ptx);
  for (size_t n = 0; n < batch.size(); ++n) {
    const auto [kernel, each] = batch[n];
    if (kernel->has_run()) continue;
    try {
      const auto [launch, pointees] = file.is_ptx() ? bind_line(code, LaunchLine(each->line, "--launch"))
                                                    : launchers[n].evaluate(code, run);
      try_launch(launch);
      each->obstacle = "";
    } catch (const Error& error) {
      throw_if_interrupted();
      each->fail(error.what());
    }
  }
}

// Most kernels run with their first line, so their other lines are compiled only once that has failed.
Batch next_batch(std::vector<Candidate>& candidates) {
  Batch batch;
  for (Candidate& kernel : candidates) {
    if (kernel.has_run()) continue;
    for (Attempt& each : kernel.attempts) {
      if (!each.obstacle) batch.emplace_back(&kernel, &each);
      if (!kernel.attempts.front().obstacle) break;
    }
  }
  return batch;
}

bool is_left_out_by_preprocessor(const Candidate& kernel) {
  const auto& [name, line, obstacle] = kernel.listed;
  const std::string quoted = fmt::format("\"{}\"", name.substr(name.rfind(':') + 1));
  return !kernel.is_compiled &&
         (contains(obstacle, quoted + " is undefined") || contains(obstacle, "no member " + quoted));
}

}  // namespace

std::vector<ListedKernel> list_kernels(const UserFile& file, const Target& target, const RunLauncher& run,
                                       const TryLaunch& try_launch) {
  std::vector<Candidate> candidates = candidates_of(file, target);
  for (Batch batch = next_batch(candidates); !batch.empty(); batch = next_batch(candidates)) {
    attempt(batch, file, target, run, try_launch);
  }
  std::vector<ListedKernel> kernels;
  for (Candidate& kernel : candidates) {
    if (!kernel.attempts.empty()) {
      const Attempt& shown =
          kernel.has_run() ? *std::ranges::find_if(kernel.attempts, &Attempt::ran) : kernel.attempts.front();
      kernel.listed = {kernel.listed.name, shown.line, *shown.obstacle};
    }
    if (!is_left_out_by_preprocessor(kernel)) kernels.push_back(std::move(kernel.listed));
  }
  return kernels;
}

}  // namespace coalcheck::launch
