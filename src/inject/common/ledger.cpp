#include "inject/common/ledger.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cctype>

namespace coalcheck::inject {
namespace {

constexpr size_t kMaxNumberedRanges = 64;
constexpr size_t kMaxRanges = 256;
constexpr size_t kMaxCallersInTurn = 1024;
constexpr uint64_t kTimesNeeded = 3;  // Enough for a median to ignore a slow first launch.
constexpr size_t kMaxProblems = 16;
// A grid with four times as many blocks or more is sampled, down to about this many.
constexpr uint64_t kSampledBlocks = 4096;
constexpr uint64_t kSampledLikeBlocks = 128;  // For an operator that no data steers.

// "step #" for "step 117".
std::string without_numbers(std::string_view name) {
  std::string result;
  for (const char character : name) {
    if (std::isdigit(static_cast<unsigned char>(character)) == 0) {
      result += character;
    } else if (!result.ends_with('#')) {
      result += '#';
    }
  }
  return result;
}

bool is_of_operator(const pytorch::Caller* caller) {
  return caller != nullptr && caller->launching.name.starts_with("aten::");
}

// With the same operands, an operator's addresses can change only through indices.
bool may_change_unseen(const pytorch::Caller* caller) {
  if (!is_of_operator(caller)) return true;
  const pytorch::Operator& op = caller->launching;
  const auto is_index = [](const pytorch::Operand& operand) { return operand.dtype().starts_with("int"); };
  return op.name.find("index") != std::string::npos || std::ranges::any_of(op.operands, is_index);
}

uint64_t one_block_in(const Dim3& grid, const pytorch::Caller* caller) {
  constexpr uint64_t kMost = 1 << 16;
  const uint64_t times = grid.volume() / (may_change_unseen(caller) ? kSampledBlocks : kSampledLikeBlocks);
  return times < 4 ? 1 : std::min(std::bit_floor(times), kMost);
}

}  // namespace

Ledger::Ledger(const Options& options, bool samples_blocks)
    : journal_(options.folder),
      samples_blocks_(samples_blocks),
      selection_(options.selection),
      filter_(options.selection.kernel),
      schedule_(options.selection) {}

Ledger::Kernel& Ledger::kernel(const void* module, std::string_view symbol) {
  const std::lock_guard lock(mutex_);
  auto& kernels = kernels_[module];
  if (const auto found = kernels.find(symbol); found != kernels.end()) return found->second;
  const std::string name(symbol);
  return kernels[name] = {module, name, filter_ && filter_->matches(name)};
}

Ledger::Series& Ledger::series(Kernel& kernel, const Shape& shape, const Resources& resources, bool resized) {
  const std::lock_guard lock(mutex_);
  const std::pair size(shape.block, std::bit_width(shape.grid.volume()));
  const auto known = kernel.by_shape.find(shape);
  const bool own = !resized && kernel.by_shape.size() < kMaxShapes && !kernel.by_size.contains(size);
  Series& series = known != kernel.by_shape.end() ? known->second
                   : own                          ? kernel.by_shape[shape]
                                                  : kernel.by_size[size];
  if (series.kernel == nullptr) series = {&kernel, shape, !own};
  if (series.resources == Resources{}) series.resources = resources;
  return series;
}

const std::string* Ledger::known_range(std::string_view range) {
  const auto found = ranges_.find(range);
  if (found != ranges_.end()) return &*found;
  std::string name = ranges_.size() < kMaxNumberedRanges ? std::string(range) : without_numbers(range);
  if (ranges_.size() >= kMaxRanges && !name.empty() && !ranges_.contains(name)) name = "(other ranges)";
  return &*ranges_.insert(std::move(name)).first;
}

// Null if the series has had no launch in the range.
Ledger::Group* Ledger::guessed_group(Series::History& history, const std::string* range, uint64_t turn) {
  const pytorch::Caller* const caller =
      history.callers.empty() ? nullptr : history.callers[turn % history.callers.size()];
  auto found = history.groups.find({range, caller});
  if (found == history.groups.end()) found = history.groups.lower_bound({range, nullptr});
  return found != history.groups.end() && found->first.first == range ? found->second : nullptr;
}

Ledger::News Ledger::guess_caller(Launch& launch, std::string_view range) {
  const std::lock_guard lock(mutex_);
  launch.blamed = Launch::Blamed::by_guess;
  if (!launch.series->kernel->selected) return News::none;
  Series::History& history = launch.series->history;
  if (history.callers.empty()) return News::kind;
  const Group* const group = guessed_group(history, known_range(range), history.guesses++);
  if (group == nullptr) return News::kind;
  launch.caller = group->caller;
  // The kernels for lists of tensors, as an optimizer's are, take other parts of them in each launch.
  const bool takes_lists = launch.caller != nullptr && !launch.caller->launching.name.empty() &&
                           launch.caller->launching.operands.empty();
  if (launch.arguments == nullptr || takes_lists || history.arguments.knows(*launch.arguments)) {
    return News::none;
  }
  // PyTorch passes structs with uninitialised parts, which change once operators are no longer announced.
  if (history.guesses <= history.callers.size()) {
    history.arguments.learn(*launch.arguments);
    return News::none;
  }
  return schedule_.can_follow_up(Clock::now()) ? News::arguments : News::none;
}

// Callers seen before the process's latest new caller are often one-off setup code, so they are dropped.
void Ledger::remember_caller(const Launch& launch) {
  Series::History& history = launch.series->history;
  if (launch.is_tuning() || (launch.blamed != Launch::Blamed::by_operator && !history.callers.empty())) {
    return;
  }
  if (history.callers_known != callers_.size()) {
    history.callers.clear();
    history.callers_vary = false;
  }
  history.callers_known = launch.blamed == Launch::Blamed::by_operator ? callers_.size() : 0;
  if (history.callers.size() < kMaxCallersInTurn) history.callers.push_back(launch.caller);
  history.callers_vary |= launch.caller != history.callers.front();
}

Ledger::Group& Ledger::group_of(const Launch& launch, const std::string* range) {
  Series& series = *launch.series;
  const std::pair key(range, launch.caller);
  if (const auto found = series.history.groups.find(key); found != series.history.groups.end()) {
    return *found->second;
  }
  if (launch.caller != nullptr && !callers_.contains(launch.caller)) {
    callers_.emplace(launch.caller, journal_.append(*launch.caller));
  }
  const bool samples = samples_blocks_ && !selection_.is_exact();
  const GroupRecord record{.shape = series.shape,
                           .resources = series.resources,
                           .caveats = series.grids_vary ? kGridsVary : 0U,
                           .one_block_in = samples ? one_block_in(series.shape.grid, launch.caller) : 1,
                           .caller = launch.caller != nullptr ? callers_.at(launch.caller) : 0};
  groups_.push_back({&series, launch.caller, &journal_.append(record, {series.kernel->symbol, *range}),
                     restarts_, may_change_unseen(launch.caller)});
  return *(series.history.groups[key] = &groups_.back());
}

void Ledger::plan(Launch& launch, const std::string* range, Clock::time_point now) {
  Series::History& history = launch.series->history;
  Group& group = *(launch.group = &group_of(launch, range));
  if (launch.caller != nullptr) remember_caller(launch);
  const bool guessed = launch.blamed == Launch::Blamed::by_guess;
  // An ATen operator's operands already identify its access pattern, so one count is enough.
  const bool has_operator = is_of_operator(launch.caller);
  const bool judge_arguments = launch.arguments != nullptr && !guessed && !has_operator;
  launch.is_first = group.record->launches == 0 && group.planned == 0;
  launch.among_first = history.pace.counted < kFirstFew || group.planned == 0;
  launch.requests = history.pace.requests;
  launch.time_limit = selection_.is_exact() ? kExactTimeLimit : kTimeLimit;
  if (schedule_.spares_trials()) launch.caveats |= kAutotuned;
  launch.reason = schedule_.next(
      history.pace,
      {.first_few = has_operator || launch.blamed != Launch::Blamed::by_operator ? 1 : kFirstFew,
       .new_group = group.planned == 0 && !launch.cost_of_looking,
       .new_arguments = judge_arguments && !history.arguments.knows(*launch.arguments),
       .may_recount = group.may_change && (!guessed || !history.callers_vary)},
      now);
  if (launch.cost_of_looking) schedule_.charge(*launch.cost_of_looking);
  if (launch.blamed == Launch::Blamed::by_frames) launch.caveats |= kOperatorMissed;
  group.planned += launch.wanted() ? 1 : 0;
  if (launch.arguments != nullptr && !guessed && (launch.wanted() || has_operator)) {
    history.arguments.learn(*launch.arguments);
  }
  launch.time_wanted = !guessed && !launch.wanted() && group.timing.wants(group.record->launches);
  launch.time_needed = launch.time_wanted &&
                       (launch.caller != nullptr ? group.timing.tried : history.times_tried) < kTimesNeeded;
}

void Ledger::plan(std::span<Launch> launches, std::string_view range, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const std::string* name = known_range(range);
  for (Launch& launch : launches) {
    if (launch.series->kernel->selected) plan(launch, name, now);
  }
}

void Ledger::take_back(Group& group) {
  Schedule::take_back(group.series->history.pace);
  --group.planned;
}

void Ledger::book(std::span<const Launch> launches) {
  const std::lock_guard lock(mutex_);
  if (!filter_) return;
  Header& header = journal_.header();
  for (const Launch& launch : launches) {
    header.launches_seen += launch.made ? 1 : 0;
    if (launch.group == nullptr || launch.group->restarts != restarts_) continue;
    Group& group = *launch.group;
    const bool missed = launch.wanted() && !launch.counted;
    if (missed) take_back(group);
    if (!launch.made) continue;
    if (missed) group.record->caveats |= kMissed;
    ++group.record->launches;
    group.record->started += launch.counted ? 1 : 0;
    group.record->caveats |= launch.caveats;
    header.launches_spared += launch.spared ? 1 : 0;
    header.launches_budgeted += launch.counted && launch.reason == Reason::budgeted ? 1 : 0;
    if (launch.timed) group.timing.advance(group.record->launches);
    group.series->history.times_tried += launch.timed ? 1 : 0;
  }
}

Ledger::Habit Ledger::habit_of(const Launch& booked, std::string_view range) {
  const std::lock_guard lock(mutex_);
  Habit habit{booked.series, {}, restarts_, is_of_operator(booked.caller)};
  if (!booked.series->kernel->selected) return habit;
  Series::History& history = booked.series->history;
  const std::string* name = known_range(range);
  for (uint64_t turn = 0; turn < (history.callers_vary ? history.callers.size() : 1); ++turn) {
    Group* const group = guessed_group(history, name, turn);
    if (group == nullptr) return {};
    habit.groups.push_back(group);
  }
  return habit;
}

uint64_t* Ledger::tally(const Habit& habit, const Arguments* arguments) {
  const std::lock_guard lock(mutex_);
  if (habit.series == nullptr || habit.restarts != restarts_) return nullptr;
  uint64_t* launches = &unselected_;
  if (!habit.groups.empty()) {
    Series::History& history = habit.series->history;
    if (arguments != nullptr && !history.arguments.knows(*arguments)) return nullptr;
    launches = &habit.groups[history.guesses++ % habit.groups.size()]->record->launches;
    ++history.pace.launches;
  }
  ++*launches;
  ++journal_.header().launches_seen;
  return launches;
}

void Ledger::untally(uint64_t* launches) {
  const std::lock_guard lock(mutex_);
  --*launches;
  --journal_.header().launches_seen;
}

void Ledger::book_hidden() {
  const std::lock_guard lock(mutex_);
  if (!filter_) return;
  if (hidden_ == nullptr) hidden_ = &journal_.append(GroupRecord{.caveats = kMissed}, {"(hidden)", ""});
  ++hidden_->launches;
  ++journal_.header().launches_seen;
  ++journal_.header().launches_spared;
}

void Ledger::add(Group& group, const Counts& counts) {
  assert(counts.launches > 0);
  const std::lock_guard lock(mutex_);
  if (group.restarts != restarts_) return;
  group.variants.add(counts, journal_.id_of(group.record), journal_);
  uint64_t requests = 0;
  for (const auto& [place, access] : counts.accesses) requests += access.traffic.requests;
  group.series->history.pace.requests = requests * group.record->one_block_in / counts.launches;
  group.series->history.pace.too_long |= (counts.caveats & kCutShort) != 0;
}

void Ledger::withdraw(Group& group) {
  const std::lock_guard lock(mutex_);
  if (group.restarts != restarts_) return;
  take_back(group);
  --group.record->started;
  group.record->caveats |= kMissed;
}

void Ledger::add_time(const Group& group, double ns) {
  const std::lock_guard lock(mutex_);
  if (group.restarts != restarts_) return;
  journal_.append(TimeRecord{journal_.id_of(group.record), ns});
  group.series->history.pace.ns = ns;
}

void Ledger::add_device(const GpuIdentity& device) {
  const std::lock_guard lock(mutex_);
  journal_.append(DeviceRecord{device.arch}, {device.name});
  journal_.append(SizesRecord{device.sizes});
}

void Ledger::add_call(const CallTimes& times, std::span<const Launch> launches, bool waits, bool is_watched) {
  const std::lock_guard lock(mutex_);
  if (!filter_) return;
  std::vector<RecordId> groups(waits ? 1 : 0);
  auto disturbance = is_watched ? MomentRecord::watched : MomentRecord::none;
  for (const Launch& launch : launches) {
    if (launch.made && launch.group != nullptr) groups.push_back(journal_.id_of(launch.group->record));
    disturbance = std::max(disturbance, launch.counted ? MomentRecord::counted
                                        : launch.timed ? MomentRecord::watched
                                                       : MomentRecord::none);
  }
  timeline_.add_call(times, groups, disturbance);
}

uint32_t* Ledger::add_invocation(const pytorch::Call& call, const pytorch::Invocation& invocation) {
  const std::lock_guard lock(mutex_);
  return timeline_.add_invocation(call, invocation);
}

void Ledger::add_interpreter(const pytorch::Interpreter& interpreter) {
  const std::lock_guard lock(mutex_);
  journal_.append(InterpreterRecord{interpreter.device, interpreter.visible_devices ? 1U : 0U},
                  {interpreter.executable, interpreter.torch_file, interpreter.visible_devices.value_or("")});
}

void Ledger::note_patching(Clock::duration cost) {
  const std::lock_guard lock(mutex_);
  schedule_.note_patching(cost);
}

void Ledger::expect_autotuner() {
  const std::lock_guard lock(mutex_);
  has_autotuner_ = true;
  schedule_.expect_autotuner();
}

bool Ledger::spares_trials() {
  const std::lock_guard lock(mutex_);
  return schedule_.spares_trials();
}

void Ledger::add_problem(std::string_view problem) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    if (problems_.size() < kMaxProblems && problems_.emplace(problem).second) {
      journal_.append(ProblemRecord{}, {problem});
    }
  } catch (const std::exception&) {  // The journal's header says that it is full.
  }
}

void Ledger::restart(const std::optional<Selection>& selection) {
  const std::lock_guard lock(mutex_);
  filter_.reset();
  if (selection) filter_.emplace(selection->kernel);
  selection_ = selection.value_or(Selection{});
  schedule_ = Schedule(selection_);
  if (has_autotuner_) schedule_.expect_autotuner();
  ++restarts_;
  hidden_ = nullptr;
  timeline_ = Timeline(journal_);
  for (auto& [module, kernels] : kernels_) {
    for (auto& [symbol, kernel] : kernels) {
      kernel.selected = filter_ && filter_->matches(symbol);
      for (auto& [shape, series] : kernel.by_shape) series.history = {};
      for (auto& [size, series] : kernel.by_size) series.history = {};
    }
  }
  journal_.append(RestartRecord{});
  Header& header = journal_.header();
  header.launches_seen = header.launches_spared = header.launches_budgeted = 0;
}

}  // namespace coalcheck::inject
