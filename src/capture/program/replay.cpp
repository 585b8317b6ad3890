#include "capture/program/replay.h"

#include "launch/recorded/bind.h"
#include "simulate/program.h"
#include "snapshot/taker.h"
#include "support/error.h"

namespace coalcheck::capture {
namespace {

using snapshot::Memory;
using snapshot::Snapshot;

constexpr uint64_t kBufferAlignment = 256;
constexpr size_t kMostCutsTried = 16;

bool follows_pointers(const simulate::Program& program) {
  return std::ranges::any_of(program.global_uses, [](const auto& use) {
    return std::ranges::any_of(use.second.origins, &simulate::PointerOrigin::may_point_anywhere);
  });
}

// Such a variable is better left to the source, where its initializer may be edited.
bool is_as_initialized(const Memory& piece, const ptx::Module& module) {
  const auto variable = std::ranges::find(module.variables, piece.name, &ptx::Variable::name);
  if (variable == module.variables.end() || variable->initial.empty()) return false;
  std::string initial(reinterpret_cast<const char*>(variable->initial.data()), variable->initial.size());
  initial.resize(piece.size_bytes);
  return initial == piece.contents.view;
}

// If the kernel loads no pointers, words that look like them are only data.
Snapshot pruned(Snapshot snapshot, const KernelCode& kernel) {
  const bool follows = follows_pointers(*kernel.program);
  const snapshot::AddressMap map = map_of(snapshot.memory);
  std::set<uint64_t> pointed_to;
  const auto note = [&](size_t, uint64_t, size_t index) {
    pointed_to.insert(snapshot.memory[index].address);
  };
  map.scan(snapshot.parameters, note);
  for (Memory& piece : snapshot.memory) {
    piece.holds_pointers &= follows;
    if (piece.holds_pointers) map.scan(piece.contents.view, note);
  }
  std::erase_if(snapshot.memory, [&](const Memory& piece) {
    return !pointed_to.contains(piece.address) &&
           (!piece.is_variable || is_as_initialized(piece, *kernel.code->module));
  });
  return snapshot;
}

// The arguments that may be the start of an array within an allocation.
std::set<uint64_t> possible_cuts(const Snapshot& snapshot) {
  std::set<uint64_t> cuts;
  map_of(snapshot.memory).scan(snapshot.parameters, [&](size_t, uint64_t pointer, size_t index) {
    const Memory& piece = snapshot.memory[index];
    const uint64_t offset = pointer - piece.address;
    if (!piece.is_variable && offset != 0 && offset < piece.size_bytes && pointer % kBufferAlignment == 0) {
      cuts.insert(pointer);
    }
  });
  return cuts;
}

Snapshot cut(Snapshot snapshot, const std::set<uint64_t>& cuts) {
  for (const uint64_t address : cuts) {
    Memory& head = snapshot.memory[map_of(snapshot.memory).find(address).value()];
    const uint64_t offset = address - head.address;
    const std::string_view contents = head.contents.view;
    // A label with a '#' gives way to the name of a parameter.
    if (head.name.find('#') == std::string::npos) head.name += "#1";
    Memory tail = head;
    tail.name += fmt::format("+{}", offset);
    tail.address = address;
    tail.size_bytes -= offset;
    tail.contents.view = contents.substr(std::min(offset, contents.size()));
    head.size_bytes = offset;
    head.contents.view = contents.substr(0, offset);
    snapshot.memory.push_back(std::move(tail));
  }
  return snapshot;
}

void execute(Replay& replay, const KernelCode& kernel, const simulate::Options& options) {
  const Snapshot whole = replay.snapshot;
  const auto works_with = [&](const std::set<uint64_t>& cuts) {
    try {
      Snapshot parts = pruned(cut(whole, cuts), kernel);
      launch::Launch launch = launch::bind_snapshot(kernel.code, parts, replay.file).first;
      simulate::Outcome outcome = simulate::run(*kernel.program, launch, options);
      if (!cuts.empty() && lacks_data(outcome.result)) return false;
      replay = {std::move(parts), replay.file, &kernel, std::move(launch), std::move(outcome.result)};
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const std::set<uint64_t> cuts = possible_cuts(whole);
  if (works_with(cuts) || cuts.empty() || !works_with({}) || cuts.size() > kMostCutsTried) return;
  std::set<uint64_t> kept;
  for (const uint64_t address : cuts) {
    kept.insert(address);
    if (kept == cuts || !works_with(kept)) kept.erase(address);
  }
}

double ratio(uint64_t one, uint64_t other) {
  return static_cast<double>(std::max(one, other) + 1) / static_cast<double>(std::min(one, other) + 1);
}

}  // namespace

bool lacks_data(const MeasuredLaunch& counts) {
  return !counts.branches_depend_on.empty() || std::ranges::any_of(counts.accesses, [](const auto& access) {
    return !access.missing_data.empty();
  });
}

double unlikeness(const Traffic& one, const Traffic& other) {
  return std::max(ratio(one.sectors, other.sectors), ratio(one.ideal_sectors, other.ideal_sectors));
}

std::optional<Replay> replay_like(const Likeness& wanted, ProgramCode& code, const simulate::Options& options,
                                  const std::set<std::filesystem::path>& taken) {
  constexpr double kCloseEnough = 1.02;
  std::optional<Replay> best;
  double least = std::numeric_limits<double>::max();
  for (size_t number = 0; number < snapshot::kMaxSnapshotsOfShape && least > kCloseEnough; ++number) {
    const std::filesystem::path file = code.folder.file_of(wanted.symbol, wanted.grid, wanted.block, number);
    if (taken.contains(file) || !std::filesystem::exists(file)) continue;
    Replay replay{snapshot::decode(map_file(file), file), file};
    if (const KernelCode* kernel = code.find(replay.snapshot.symbol)) execute(replay, *kernel, options);
    if (replay.kernel == nullptr) return best ? best : replay;
    const Traffic traffic = traffic_of_launch(replay.counts.accesses, replay.counts.coverage);
    const double distance =
        unlikeness(traffic, wanted.traffic) * ratio(traffic.wavefronts, wanted.traffic.wavefronts);
    if (distance >= least) continue;
    least = distance;
    best = std::move(replay);
  }
  return best;
}

}  // namespace coalcheck::capture
