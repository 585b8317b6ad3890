#include "pipeline/compare/program_on_gpu.h"

#include <algorithm>
#include <cstring>

#include "capture/program/child.h"
#include "capture/program/injection.h"
#include "capture/program/merge_journals.h"
#include "capture/program/replay.h"
#include "launch/recorded/bind.h"
#include "pipeline/compare/verdict.h"
#include "pipeline/program/collect.h"
#include "pipeline/source_facts.h"
#include "simulate/program.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;
using compare::Observed;
using Written = KernelSamples::Written;

capture::Ending run_injected(const Command& command, const capture::Injection& injection,
                             const inject::Options& options) {
  const capture::Ending ending = capture::run_child(
      {.command = command, .environment = environment_for(injection, options), .is_silent = true});
  if (ending.interrupted) throw Interrupted("interrupted");
  return ending;
}

std::vector<inject::Journal::Group> traced(const Command& command, inject::Options options) {
  const capture::Injection injection = capture::find_injection(Via::trace, capture::executable_folder());
  options.sanitizer_library = injection.sanitizer_library;
  run_injected(command, injection, options);
  return capture::merge_journals(read_journals(options.folder)).groups;
}

// From the code and not from a sample, which could miss a rare store.
void add_written(const simulate::Program& program, const launch::Launch& launch,
                 const compare::Watch::DeclaredType& declared, std::vector<Written>& written) {
  using Kind = simulate::PointerOrigin::Kind;
  for (const auto& [op, use] : program.global_uses) {
    if (!use.writes) continue;
    for (const simulate::PointerOrigin& origin : use.origins) {
      if (origin.may_point_anywhere()) written.emplace_back();
      if (origin.kind == Kind::variable) {
        written.push_back({.size_bytes = program.module->variables[origin.index].size_bytes});
      }
      for (const launch::BufferArgument& argument : launch.buffer_arguments) {
        if (origin.kind != Kind::parameter || argument.parameter_offset != origin.index) continue;
        const launch::Buffer& buffer = launch.buffers[argument.buffer];
        const std::optional<ptx::Type> type = declared(buffer.name);
        written.push_back(
            {buffer.name, buffer.size_bytes.value(), type ? compare::kind_of(*type) : compare::kU8});
      }
    }
  }
}

// Unset if the CPU can't follow the launch. A fault says no more than that, since a snapshot lacks textures
// and some kinds of memory.
std::optional<Observed> hazards_of(const simulate::Program& program, const launch::Launch& launch,
                                   const compare::Watch::DeclaredType& declared, Arch arch) {
  compare::Watch watch;
  simulate::Options options = capture::quick_sample(arch);
  watch.prepare(program, launch.block, declared, options);
  try {
    if (!capture::lacks_data(simulate::run(program, launch, options).result)) return watch.observed();
  } catch (const Error& error) {
    if (error.code() == ExitCode::interrupted) throw;
  }
  return std::nullopt;
}

}  // namespace

void add_failure(const std::optional<std::string>& failure, Observed& observed) {
  if (failure) add_if_new(observed.hazards, {HazardKind::fault, "the program " + *failure});
}

double kernel_ns(const Command& command) {
  const TemporaryFolder folder;
  double total = 0;
  for (inject::Journal::Group& group : traced(
           command, {.folder = folder.path(), .selection = {.skip = inject::kAllLaunches, .launches = 1}})) {
    if (group.times_ns.empty()) return 0;
    std::ranges::sort(group.times_ns);
    total += group.times_ns[group.times_ns.size() / 2] * static_cast<double>(group.record.launches);
  }
  return total;
}

Observed read_backs_on_gpu(const Command& command) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "outputs";
  write_file(file, "");
  capture::Injection injection = capture::find_injection(Via::trace, capture::executable_folder());
  injection.library = capture::our_library("read_backs", capture::executable_folder());
  Observed observed;
  add_failure(
      run_injected(
          command, injection,
          {.folder = folder.path(), .sanitizer_library = injection.sanitizer_library, .outputs_file = file})
          .failure,
      observed);
  const std::string saved = read_file(file, kMaxOutputsFileBytes);
  for (std::span rest = std::as_bytes(std::span(saved)); rest.size() >= sizeof(uint64_t);) {
    uint64_t size_bytes = 0;
    std::memcpy(&size_bytes, rest.data(), sizeof size_bytes);
    rest = rest.subspan(sizeof size_bytes);
    if (size_bytes > rest.size()) {
      observed.truncated = true;
      continue;
    }
    observed.outputs.push_back({.name = fmt::format("copy {}", observed.outputs.size() + 1),
                                .bytes = {rest.data(), rest.data() + size_bytes}});
    rest = rest.subspan(size_bytes);
  }
  return observed;
}

KernelSamples::KernelSamples(const Command& command, Arch arch) {
  const TemporaryFolder folder;
  capture::ProgramCode code(folder.path());
  const std::jthread answering = code.answer_questions();
  const SourceFiles files;
  std::set<std::string> all;
  std::set<std::string> done;
  for (const inject::Journal::Group& group :
       traced(command, {.folder = folder.path(), .snapshots = inject::Snapshots::for_estimates})) {
    all.insert(group.symbol);
    const fs::path file =
        code.folder.file_of(group.symbol, group.record.shape.grid, group.record.shape.block, 0);
    const capture::KernelCode* kernel = fs::exists(file) ? code.find(group.symbol) : nullptr;
    if (kernel == nullptr) {
      written_.emplace_back();
      continue;
    }
    const launch::Launch launch =
        launch::bind_snapshot(kernel->code, snapshot::decode(map_file(file), file), file).first;
    const compare::Watch::DeclaredType declared = declared_types(source_facts(launch, files));
    add_written(*kernel->program, launch, declared, written_);
    if (done.contains(group.symbol)) continue;
    if (const std::optional<Observed> found = hazards_of(*kernel->program, launch, declared, arch)) {
      done.insert(group.symbol);
      add_each_new(observed.hazards, found->hazards);
      observed.races_unchecked |= found->races_unchecked;
      observed.has_barrier |= found->has_barrier;
    }
  }
  kernels = all.size();
  executed = done.size();
}

void KernelSamples::give_types(Observed& copies) const {
  for (compare::Output& copy : copies.outputs) {
    std::set<compare::Kind> kinds;
    std::set<std::string> names;
    for (const Written& buffer : written_) {
      if (buffer.size_bytes < copy.bytes.size()) continue;
      kinds.insert(buffer.kind);
      names.insert(buffer.name);
    }
    if (kinds.size() != 1 || kinds.contains(compare::kU8)) continue;
    copy.kinds.assign(copy.bytes.size(), *kinds.begin());
    if (names.size() == 1) copy.name = *names.begin();
  }
}

}  // namespace coalcheck::pipeline
