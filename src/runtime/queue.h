// The work that a program has issued, and the threads that run it. The lock must be held.
//
// Tasks run one at a time, and the call that issues one normally returns only once it has ended. So a run
// repeats exactly. But a task that waits for something else, as a kernel that polls memory does, is left in
// the background. Only then is anything pending: the tasks that depend on it are held back, and all others go
// on.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace coalcheck::runtime {

struct Task;
// Stands for a task's end. A null one has passed.
using Mark = std::shared_ptr<Task>;
using Marks = std::vector<Mark>;

bool has_passed(const Mark& mark);

class Queue {
 public:
  // Threads that have nothing to do call `when_idle` now and then.
  explicit Queue(std::function<void()> when_idle) : when_idle_(std::move(when_idle)) {}

  // Nothing runs until `settle`. `work` must not throw. It needs a thread if it may wait or use much stack.
  Mark add(std::function<void()> work, bool needs_thread, const Marks& after);
  // Runs tasks until all that are left are waiting. Once `own` has passed, it leaves the rest to other
  // callers.
  void settle(const Mark& own = nullptr);
  // Says on stderr what holds it up, if that takes long.
  void wait(const Marks& marks);
  // Returns false if some work is still pending after that time.
  bool wait_for_all(std::chrono::milliseconds most);

  // For a task that waits, as `what` says: lets others run for a moment. Returns false if all of the
  // program's threads are themselves waiting for work.
  bool pause(const std::string& what);
  bool has_paused_task() const { return paused_ != 0; }
  // For a task: calls a function of the program's, without the lock.
  void call_program(const std::function<void()>& function);
  static bool is_in_host_function();

 private:
  void start_next();
  void serve();
  void run(const Mark& task);
  void move_to_background();
  void announce_change();
  // Gives the lock up for a moment, and returns whether anything has changed.
  bool spin();

  std::function<void()> when_idle_;
  std::atomic<uint64_t> changes_ = 0;
  std::condition_variable_any changed_;
  std::condition_variable_any handed_over_;
  std::deque<Mark> ready_;
  std::deque<Mark> for_threads_;
  Mark foreground_;
  std::map<const Task*, std::string> waits_;  // What each running task is waiting for, if anything.
  // For a host function, before it is taken to be waiting. Halved each time, so that no program loses much.
  std::chrono::microseconds patience_ = std::chrono::milliseconds(200);
  size_t pending_ = 0;
  size_t paused_ = 0;
  size_t host_functions_ = 0;  // That are running.
  size_t threads_ = 0;
  size_t idle_threads_ = 0;
  size_t waiting_threads_ = 0;  // The program's.
};

}  // namespace coalcheck::runtime
