#include "pipeline/fix/program.h"

#include "launch/kernel/compile_commands.h"
#include "launch/recorded/file.h"
#include "pipeline/compare/programs.h"
#include "pipeline/fix/proof.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/symbols.h"
#include "support/text.h"
#include "types/result_time.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;

bool builds(const ProgramFix& fix) { return extension_of(fix.command.front()) == ".cu"; }
bool is_input(const launch::Flag& flag) {
  return !flag.value && !flag.name.starts_with('-') && fs::is_regular_file(flag.name);
}

launch::NvccFlags build_flags(const ProgramFix& fix) {
  return launch::NvccFlags({fix.command.begin(), std::ranges::find(fix.command, "--")});
}

std::vector<std::string> words_of(const launch::NvccFlags& flags) {
  std::vector<std::string> words;
  for (const auto& [name, value] : flags.flags) {
    words.push_back(name);
    if (value) words.push_back(*value);
  }
  return words;
}

std::vector<std::string> source_files(const ProgramFix& fix) {
  if (!builds(fix)) return launch::files_in_database(fix.build);
  std::vector<std::string> files;
  for (const launch::Flag& flag : build_flags(fix).flags) {
    if (is_input(flag)) files.push_back(flag.name);
  }
  return files;
}

std::vector<std::string> cuda_files(const ProgramFix& fix) {
  std::vector<std::string> files =
      builds(fix) ? source_files(fix) : launch::cuda_files_in_database(fix.build);
  const bool by_name = builds(fix) && !build_flags(fix).has("-x");
  std::erase_if(files, [&](const std::string& file) {
    return (by_name && extension_of(file) != ".cu") || !fs::is_regular_file(file);
  });
  return files;
}

launch::UserFile as_built(const ProgramFix& fix, const std::string& path) {
  if (!builds(fix)) return launch::UserFile(path, fix.flags).as_built_in(fix.build).front();
  launch::NvccFlags flags = build_flags(fix);
  std::erase_if(flags.flags, is_input);
  return {path, words_of(flags)};
}

// The CUDA file that has the kernel's lines, or else the first that names the kernel or the header with them.
std::optional<std::string> file_of(const Result& result, const std::vector<std::string>& cuda) {
  constexpr uint64_t kMaxSourceBytes = 64 << 20;
  if (cuda.size() == 1) return cuda.front();
  std::string defining;
  for (const Access& access : result.accesses) {
    defining = access.stack.empty() ? access.source.file : access.stack.back().file;
  }
  const std::string name = kernel_name(result.symbol);
  const std::string_view unqualified = split(std::string_view(name).substr(0, name.find('<')), ':').back();
  std::optional<std::string> found;
  for (const std::string& file : cuda) {
    std::error_code missing;
    if (fs::equivalent(file, defining, missing)) return file;
    const std::string text = read_file(file, kMaxSourceBytes);
    const bool includes_it =
        !defining.empty() && text.find(fs::path(defining).filename().string()) != std::string::npos;
    if (!found && (includes_it || !syntax::occurrences(text, std::string(unqualified)).empty())) found = file;
  }
  return found;
}

struct Launches {
  std::vector<std::string> recordings;
  std::vector<double> counts;
};

// A few launches of each kernel that takes a share of the time, by the file that has it.
std::map<std::string, Launches> choose_launches(const Report& report, const fs::path& folder,
                                                const std::vector<std::string>& files, Mending& mending) {
  constexpr double kLeastShare = 0.01;
  constexpr size_t kMostOfKernel = 3;
  std::map<std::string, double> ns_of_kernel;
  double all_ns = 0;
  for (const Result& result : report.results) {
    // No patch saves the overhead of a launch.
    const double ns = working_ns(result) * static_cast<double>(launches_of(result));
    ns_of_kernel[result.symbol] += ns;
    all_ns += ns;
  }
  std::multimap<double, std::pair<const Result*, std::string>, std::greater<>> recorded;
  for (const fs::path& path : files_starting(folder, "")) {
    const snapshot::Snapshot snapshot = launch::load_recording(path);
    const auto result = std::ranges::find_if(report.results, [&](const Result& each) {
      return each.symbol == stable_symbol(snapshot.symbol) && each.grid == snapshot.grid &&
             each.block == snapshot.block;
    });
    if (result != report.results.end()) recorded.emplace(total_ns(*result), std::pair(&*result, path));
  }
  std::map<std::string, Launches> by_file;
  std::map<std::string, size_t> taken;
  for (const auto& [ns, launch] : recorded) {
    const Result& result = *launch.first;
    if (ns_of_kernel[result.symbol] < kLeastShare * all_ns || result.library_kernel ||
        ++taken[result.symbol] > kMostOfKernel) {
      continue;
    }
    if (const std::optional<std::string> file = file_of(result, files)) {
      by_file[*file].recordings.push_back(launch.second);
      by_file[*file].counts.push_back(static_cast<double>(launches_of(result)));
    } else if (taken[result.symbol] == 1) {
      mending.repairs.push_back(
          {.kernel = result.name, .reasons = {"None of the project's CUDA files has it."}});
    }
  }
  return by_file;
}

}  // namespace

void mend_program(const ProgramFix& fix, Search search, Report& report, Mending& mending) {
  search.other_files = source_files(fix);
  const TemporaryFolder folder;
  ProgramSettings run = fix.run;
  run.record = folder.path();
  run.stdout_to_stderr = true;
  report = profile_program(fix.command, run);
  std::erase_if(report.notes, [](const std::string& note) { return note.starts_with("Recorded in "); });
  if (report.interrupted) throw Interrupted("interrupted");
  if (report.program->refusal) throw CannotMeasure("{}", *report.program->refusal);
  if (report.program->failure) {
    throw Error(ExitCode::program_failed,
                "the program " + *report.program->failure + ", so there is nothing to compare a patch with");
  }
  for (const auto& [path, launches] : choose_launches(report, folder.path(), cuda_files(fix), mending)) {
    launch::UserFile file = as_built(fix, path);
    Workbench bench(file, {file, {{launches.recordings}}, {}}, launches.counts, fix.trials);
    mend_file(bench, search, mending);
  }
}

std::string confirm_program(const ProgramFix& fix, Mending& mending) {
  if (!builds(fix)) {
    return "The whole program wasn't run with the patch, as only its own build can make it. Run its tests.";
  }
  if (fix.run.stop_after) return "The whole program wasn't run with the patch, because of --stop-after.";
  const mend::Mirror mirror(mending.patch.after);
  std::vector<std::string> patched = words_of(mirror.flags_for(build_flags(fix)));
  patched.insert(patched.end(), std::ranges::find(fix.command, "--"), fix.command.end());
  std::string objection;
  try {
    const Comparison comparison = compare_programs({fix.command, patched}, fix.trials, {}).comparison.value();
    objection = objection_to(comparison, mending.may_round);
    if (objection.empty() && !comparison.same) {
      return "The whole program ran with the patch, but its results couldn't be compared.";
    }
    if (objection.empty()) {
      return fmt::format("The whole program reads back the same results with the patch{}.",
                         *comparison.same ? "" : ", but for rounding");
    }
  } catch (const BadInput&) {
    objection = "doesn't compile";
  }
  for (Repair& repair : mending.repairs) {
    for (const Repair::Step& step : repair.steps) {
      repair.attempts.insert(repair.attempts.begin(),
                             {step.what, repair.gain, objection + " in the whole program"});
    }
    repair.steps.clear();
  }
  mending.patch = {};
  mending.diff.clear();
  return "";
}

}  // namespace coalcheck::pipeline
