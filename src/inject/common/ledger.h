// Tracks a process's launches, decides which to count or time, and records ("books") the results in its
// journal. Thread-safe. Nothing in here calls CUDA or Python.
//
// Launches are sorted into series by kernel and shape, a series into groups by NVTX range and by the line of
// PyTorch that called, and a group's counted launches into variants by their pattern of accesses. Each level
// has a limit, so that memory stays bounded in a program that never repeats itself. Launches past a limit
// share one entry, and the report says so.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "inject/common/arguments.h"
#include "inject/common/schedule.h"
#include "inject/common/timeline.h"
#include "inject/common/variants.h"

namespace coalcheck::inject {

class Ledger {
 public:
  struct Kernel;
  struct Series;

  struct Group {
    Series* series = nullptr;
    const pytorch::Caller* caller = nullptr;
    GroupRecord* record = nullptr;
    uint64_t restarts = 0;   // The group is stale unless this equals the ledger's `restarts_`.
    bool may_change = true;  // Its addresses can change while its caller and arguments stay the same.
    uint64_t planned = 0;    // Launches that are or were to be counted.
    TimingPace timing;
    Variants variants;
  };

  // The launches of one kernel at one shape. Other classes may use only the first three fields, all fixed.
  struct Series {
    const Kernel* kernel = nullptr;
    Shape shape;
    bool grids_vary = false;
    Resources resources;

    struct History {
      Pace pace;
      uint64_t times_tried = 0;  // In all groups.
      ArgumentHistory arguments;
      std::map<std::pair<const std::string*, const pytorch::Caller*>, Group*> groups;  // By range and caller.
      // The callers seen since the process last had a new one. guess_caller cycles through them.
      std::vector<const pytorch::Caller*> callers;
      uint64_t callers_known = 0;  // How many callers the process had when `callers` was started.
      bool callers_vary = false;
      uint64_t guesses = 0;
    } history;
  };

  struct Kernel {
    const void* module = nullptr;
    std::string symbol;
    bool selected = false;
    std::map<Shape, Series> by_shape;
    std::map<std::pair<Dim3, uint64_t>, Series> by_size;  // The block, and the grid's order of magnitude.
  };

  // One launch, from the plan for it until it is booked.
  struct Launch {
    // How `caller` was found.
    enum class Blamed {
      by_operator,  // `caller` was seen, or the process has no PyTorch.
      by_frames,    // From Python's stack alone, as operators weren't being followed.
      by_guess,
    };
    Series* series = nullptr;
    const pytorch::Caller* caller = nullptr;
    Blamed blamed = Blamed::by_operator;
    const Arguments* arguments = nullptr;            // Null if unknown.
    std::optional<Clock::duration> cost_of_looking;  // Set if new arguments alone woke pytorch::Blame.

    bool is_tuning() const { return caller != nullptr && caller->call.is_tuning; }

    // The plan.
    Group* group = nullptr;  // Null for a kernel that isn't selected.
    Reason reason = Reason::none;
    bool is_first = false;             // Of its group.
    bool among_first = false;          // Few launches of the series have been counted.
    bool time_wanted = false;          // It should be timed, if it runs uninstrumented.
    bool time_needed = false;          // It has so few timings that unpatching its module is worthwhile.
    std::optional<uint64_t> requests;  // The requests of an earlier launch of the series, if one was counted.
    Clock::duration time_limit{};      // For counting it.

    // What became of it.
    bool made = false;
    bool counted = false;  // Its counts will follow.
    bool timed = false;    // Its time will follow, if the timing succeeds.
    bool spared = false;   // It was wanted, but counting it would have endangered a graph.
    uint32_t caveats = 0;

    bool wanted() const { return reason != Reason::none; }
  };

  // With `samples_blocks`, only some blocks of a large launch will be counted.
  explicit Ledger(const Options& options, bool samples_blocks = false);

  // Kernels, series and groups live as long as the ledger. `resized` says that the shape is one of many that
  // come from a varying batch size, so it shares a series with grids of about its size.
  Kernel& kernel(const void* module, std::string_view symbol);
  Series& series(Kernel& kernel, const Shape& shape, const Resources& resources = {}, bool resized = false);

  // While operators aren't followed, guess_caller assigns one of the series's known callers, and says what is
  // new about the launch. Anything but `none` means that the real caller should be looked up.
  enum class News {
    none,
    kind,       // Its kernel, its shape or its NVTX range is new.
    arguments,  // Only its arguments are new, and the budget allows following them up.
  };
  News guess_caller(Launch& launch, std::string_view range);

  // Each launch that is planned must then be booked, whether or not it was made.
  void plan(std::span<Launch> launches, std::string_view range, Clock::time_point now = Clock::now());
  void book(std::span<const Launch> launches);
  void book_hidden();  // Books a graph's launches that the driver hides from us, as a single launch.

  // What booking takes for launches that are like an earlier one, and neither counted nor timed.
  struct Habit {
    Series* series = nullptr;
    std::vector<Group*> groups;  // They take turns. Empty for a kernel that isn't selected.
    uint64_t restarts = 0;
    bool has_operator = false;  // Then new arguments seldom mean a new access pattern.
  };
  Habit habit_of(const Launch& booked, std::string_view range);

  // Books one more launch without a plan, unless the habit is stale or `arguments`, if given, are new. Then
  // returns null. Otherwise `untally` takes the result, if the launch fails.
  uint64_t* tally(const Habit& habit, const Arguments* arguments);
  void untally(uint64_t* launches);

  void add(Group& group, const Counts& counts);
  void withdraw(Group& group);  // A launch that was booked as counted, and wasn't after all.
  void add_time(const Group& group, double ns);
  void add_device(const GpuIdentity& device);

  // These go to the Timeline. `waits` says that the host may have waited for the GPU in the call.
  void add_call(const CallTimes& times, std::span<const Launch> launches, bool waits, bool is_watched);
  uint32_t* add_invocation(const pytorch::Call& call, const pytorch::Invocation& invocation);
  void add_interpreter(const pytorch::Interpreter& interpreter);

  void note_patching(Clock::duration cost);

  // These two forward to the Schedule.
  void expect_autotuner();
  bool spares_trials();

  // Duplicates are dropped, as is a problem that can't be written.
  void add_problem(std::string_view problem) noexcept;

  // Forgets all launches so far, as a `coalcheck.profile()` block starts. With no selection, books no more.
  void restart(const std::optional<Selection>& selection);

 private:
  const std::string* known_range(std::string_view range);
  static Group* guessed_group(Series::History& history, const std::string* range, uint64_t turn);
  void remember_caller(const Launch& launch);
  Group& group_of(const Launch& launch, const std::string* range);
  static void take_back(Group& group);
  void plan(Launch& launch, const std::string* range, Clock::time_point now);

  std::mutex mutex_;
  JournalWriter journal_;
  Timeline timeline_{journal_};
  bool samples_blocks_;
  Selection selection_;
  std::optional<KernelFilter> filter_;  // Unset between `coalcheck.profile()` blocks.
  Schedule schedule_;
  bool has_autotuner_ = false;
  uint64_t restarts_ = 0;
  std::map<const void*, std::map<std::string, Kernel, std::less<>>> kernels_;  // By module and symbol.
  std::deque<Group> groups_;
  GroupRecord* hidden_ = nullptr;
  uint64_t unselected_ = 0;  // Where `tally` counts the launches that have no group.
  std::map<const pytorch::Caller*, RecordId> callers_;
  std::set<std::string, std::less<>> ranges_;
  std::set<std::string, std::less<>> problems_;
};

}  // namespace coalcheck::inject
