#include "capture/one_thread.h"

namespace coalcheck::capture {

void OneThread::run(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  std::future<void> done = queue_.emplace_back(work).get_future();
  lock.unlock();
  queued_.notify_one();
  done.get();
}

void OneThread::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace coalcheck::capture
