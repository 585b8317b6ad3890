// A process's accounts: which launches it made, which of them to count or time, and what was found. They are
// kept in its journal. Any thread may call, and nothing in here calls CUDA or Python.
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
#include "inject/common/variants.h"

namespace coalcheck::inject {

class Ledger {
 public:
  struct Kernel;
  struct Series;

  struct Group {
    Series* series = nullptr;
    GroupRecord* record = nullptr;
    uint64_t restarts = 0;   // Of the ledger, when it was made.
    bool may_change = true;  // Without any change that its caller or its arguments would show.
    uint64_t planned = 0;    // Launches that are or were to be counted.
    TimingPace timing;
    Variants variants;
  };

  // The launches of one kernel at one shape. Only the first three fields are for callers, and never change.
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
      // Its callers since the process last had a new one, which launches that aren't followed take in turn.
      std::vector<const pytorch::Caller*> callers;
      uint64_t callers_known = 0;  // To the process, when that list was started.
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
    enum class Blamed {
      by_operator,  // `caller` was seen, or the process has no PyTorch.
      by_frames,    // Operators weren't being followed.
      by_guess,
    };
    Series* series = nullptr;
    const pytorch::Caller* caller = nullptr;
    Blamed blamed = Blamed::by_operator;
    const Arguments* arguments = nullptr;            // Null if unknown.
    std::optional<Clock::duration> cost_of_looking;  // Set where only its arguments woke the blame.

    // The plan.
    Group* group = nullptr;  // Null for a kernel that isn't selected.
    Reason reason = Reason::none;
    bool is_first = false;             // Of its group.
    bool among_first = false;          // Few launches of the series have been counted.
    bool time_wanted = false;          // It should be timed, if it runs uninstrumented.
    bool time_needed = false;          // There are so few times that it is worth taking instrumentation out.
    std::optional<uint64_t> requests;  // What a launch made, if one was counted.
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

  // Kernels, series and groups live as long as the ledger. With `resized`, the shape is one of many that a
  // batch of varying size brings, and joins others of about its size.
  Kernel& kernel(const void* module, std::string_view symbol);
  Series& series(Kernel& kernel, const Shape& shape, const Resources& resources = {}, bool resized = false);

  // For a launch whose operator wasn't followed: gives it one of its series's callers, unless there is news.
  enum class News {
    none,
    kind,       // Its kernel, its shape or its NVTX range is new.
    arguments,  // Only those are, and the budget has room to look into it.
  };
  News guess_caller(Launch& launch, std::string_view range);

  // Each launch that is planned must then be booked, whether or not it was made.
  void plan(std::span<Launch> launches, std::string_view range, Clock::time_point now = Clock::now());
  void book(std::span<const Launch> launches);
  void book_hidden();  // The launches of a graph that nothing shows. They are taken to be one.

  void add(Group& group, const Counts& counts);
  void withdraw(Group& group);  // A launch that was booked as counted, and wasn't after all.
  void add_time(const Group& group, double ns);
  void add_device(const GpuIdentity& device);
  void note_patching(Clock::duration cost);

  // As Schedule has them.
  void expect_autotuner();
  bool spares_trials();

  // Repeats are dropped, and so is what can't be written.
  void add_problem(std::string_view problem) noexcept;

  // Forgets all launches so far, as a new block of Python starts. Without a selection none is booked at all.
  void restart(const std::optional<Selection>& selection);

 private:
  const std::string* known_range(std::string_view range);
  void remember_caller(const Launch& launch);
  Group& group_of(const Launch& launch, const std::string* range);
  static void take_back(Group& group);
  void plan(Launch& launch, const std::string* range, Clock::time_point now);

  std::mutex mutex_;
  JournalWriter journal_;
  bool samples_blocks_;
  Selection selection_;
  std::optional<KernelFilter> filter_;  // Unset between blocks.
  Schedule schedule_;
  bool has_autotuner_ = false;
  uint64_t restarts_ = 0;
  std::map<const void*, std::map<std::string, Kernel, std::less<>>> kernels_;  // By module and symbol.
  std::deque<Group> groups_;
  GroupRecord* hidden_ = nullptr;
  std::map<const pytorch::Caller*, RecordId> callers_;
  std::set<std::string, std::less<>> ranges_;
  std::set<std::string, std::less<>> problems_;
};

}  // namespace coalcheck::inject
