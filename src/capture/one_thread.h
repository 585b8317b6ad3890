#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace coalcheck::capture {

// A thread that does the work of others, one piece at a time.
class OneThread {
 public:
  // Returns once `work` is done, and throws what it throws.
  void run(const std::function<void()>& work) {
    std::unique_lock lock(mutex_);
    std::future<void> done = queue_.emplace_back(work).get_future();
    lock.unlock();
    queued_.notify_one();
    done.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
      std::packaged_task<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<std::packaged_task<void()>> queue_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace coalcheck::capture
