#include "runtime/queue.h"

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include "runtime/call.h"
#include "runtime/console.h"
#include "support/parallel.h"
#include "support/process.h"

namespace coalcheck::runtime {

using namespace std::chrono_literals;

struct Task {
  std::function<void()> work;
  bool needs_thread = false;
  bool has_ended = false;
  size_t missing = 0;  // The tasks that must end first.
  Marks followers;
};

namespace {

thread_local const Task* running = nullptr;
thread_local bool in_host_function = false;

size_t count_threads() {
  std::error_code unknown;
  const size_t count = std::distance(std::filesystem::directory_iterator("/proc/self/task", unknown), {});
  return unknown ? SIZE_MAX : count;
}

}  // namespace

bool has_passed(const Mark& mark) { return mark == nullptr || mark->has_ended; }

Mark Queue::add(std::function<void()> work, bool needs_thread, const Marks& after) {
  Mark task = std::make_shared<Task>(Task{std::move(work), needs_thread});
  for (const Mark& earlier : after) {
    if (has_passed(earlier)) continue;
    earlier->followers.push_back(task);
    ++task->missing;
  }
  if (task->missing == 0) ready_.push_back(task);
  ++pending_;
  return task;
}

void Queue::run(const Mark& task) {
  if (task->work) std::exchange(task->work, {})();
  task->has_ended = true;
  --pending_;
  for (Mark& follower : std::exchange(task->followers, {})) {
    if (--follower->missing == 0) ready_.push_back(std::move(follower));
  }
  announce_change();
}

void Queue::settle(const Mark& own) {
  while (!ready_.empty() || (foreground_ != nullptr && (own == nullptr || !own->has_ended))) {
    if (const Mark task = foreground_; task != nullptr && waits_.contains(task.get())) {
      if (changed_.wait_for(state_mutex(), patience_, [&] { return foreground_ != task; })) continue;
      patience_ /= 2;
      move_to_background();
    } else if (task != nullptr) {
      if (!spin()) changed_.wait(state_mutex());
    } else {
      start_next();
    }
  }
}

void Queue::start_next() {
  const Mark task = std::move(ready_.front());
  ready_.pop_front();
  if (!task->needs_thread) return run(task);
  for_threads_.push_back(foreground_ = task);
  if (idle_threads_ < for_threads_.size()) {
    std::thread(&Queue::serve, this).detach();
    ++threads_;
    ++idle_threads_;
  }
  ++changes_;
  handed_over_.notify_one();
}

void Queue::serve() {
  block_signals();
  const Lock lock;
  for (;;) {
    if (for_threads_.empty()) spin();
    while (!handed_over_.wait_for(state_mutex(), 200ms, [&] { return !for_threads_.empty(); })) when_idle_();
    const Mark task = std::move(for_threads_.front());
    for_threads_.pop_front();
    --idle_threads_;
    running = task.get();
    run(task);
    waits_.erase(task.get());
    if (foreground_ == task) {
      foreground_ = nullptr;
    } else {
      settle();  // Whoever issued the tasks that follow has long gone on.
    }
    ++idle_threads_;
  }
}

// A short task ends sooner than a thread can sleep and wake.
bool Queue::spin() {
  const uint64_t seen = changes_;
  static const auto kLongest = available_cores() > 1 ? 50us : 0us;
  const auto end = std::chrono::steady_clock::now() + kLongest;
  state_mutex().unlock();
  while (std::chrono::steady_clock::now() < end) {
    if (changes_ != seen && state_mutex().try_lock()) return true;
  }
  state_mutex().lock();
  return changes_ != seen;
}

void Queue::announce_change() {
  ++changes_;
  changed_.notify_all();
}

void Queue::move_to_background() {
  foreground_ = nullptr;
  announce_change();
}

void Queue::wait(const Marks& marks) {
  const auto have_passed = [&] { return std::ranges::all_of(marks, has_passed); };
  ++waiting_threads_;
  while (!changed_.wait_for(state_mutex(), 10s, have_passed) && waits_.empty()) continue;
  if (!have_passed()) say("The program has waited for 10 s, as " + waits_.begin()->second);
  changed_.wait(state_mutex(), have_passed);
  --waiting_threads_;
}

bool Queue::wait_for_all(std::chrono::milliseconds most) {
  return changed_.wait_for(state_mutex(), most, [&] { return pending_ == 0; });
}

bool Queue::pause(const std::string& what) {
  const bool was_in_foreground = foreground_.get() == running;
  if (was_in_foreground) move_to_background();
  waits_[running] = what;
  ++paused_;
  changed_.wait_for(state_mutex(), 1ms);
  --paused_;
  return was_in_foreground || host_functions_ != 0 || waiting_threads_ == 0 ||
         count_threads() > threads_ + waiting_threads_;
}

void Queue::call_program(const std::function<void()>& function) {
  waits_[running] = "a host function has not returned. It may need a lock that the waiting thread holds";
  ++host_functions_;
  announce_change();
  in_host_function = true;
  {
    const Unlock unlock;
    function();
  }
  in_host_function = false;
  --host_functions_;
}

bool Queue::is_in_host_function() { return in_host_function; }

}  // namespace coalcheck::runtime
