#include "util/activity.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

namespace pumice {
namespace {

constinit thread_local Activity ownActivity;

}  // namespace

/// A list through the threads' own storage, so that joining it cannot fail.
struct Activity::Threads {
  static void add(Activity& activity) {
    static const pthread_key_t kKey = [] {
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, keepOnlyThisThread);
      pthread_key_t key{};
      pthread_key_create(&key, remove);
      return key;
    }();
    pthread_setspecific(kKey, &activity);
    const std::lock_guard lock(mutex);
    pthread_getcpuclockid(pthread_self(), &activity.cpuClock);
    activity.next_ = std::exchange(first, &activity);
    activity.isListed_ = true;
  }

  static void remove(void* ended) {
    const std::lock_guard lock(mutex);
    Activity** link = &first;
    while (*link != nullptr && *link != ended) link = &(*link)->next_;
    if (*link != nullptr) *link = (*link)->next_;
    static_cast<Activity*>(ended)->isListed_ = false;
  }

  static void keepOnlyThisThread() {
    first = nullptr;
    ownActivity.isListed_ = false;
    mutex.unlock();
  }

  static inline std::mutex mutex;
  static inline Activity* first = nullptr;
};

Activity& Activity::ofThread() {
  Activity& activity = ownActivity;
  if (!activity.isListed_) Threads::add(activity);
  return activity;
}

void Activity::forEach(FunctionRef<void(const Activity&)> visit) {
  const std::lock_guard lock(Threads::mutex);
  for (const Activity* activity = Threads::first; activity != nullptr; activity = activity->next_) visit(*activity);
}

void Activity::count(std::atomic<uint64_t>& counter, uint64_t amount) {
  PendingCount& pending = pending_[reinterpret_cast<uintptr_t>(&counter) / sizeof counter % pending_.size()];
  if (pending.counter != &counter) pending.flush();
  pending = {&counter, pending.amount + amount};
  hasPending_ = true;
}

void Activity::flushCounts() {
  if (!std::exchange(hasPending_, false)) return;
  for (PendingCount& pending : pending_) pending.flush();
}

void Activity::PendingCount::flush() {
  if (amount != 0) counter->fetch_add(std::exchange(amount, 0), std::memory_order_relaxed);
}

}  // namespace pumice
