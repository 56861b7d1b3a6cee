// A device's worker threads, and how many of them are on duty.
//
// A worker on duty stands in a oneTBB arena, where it steals tasks and spins between them, so it joins a job within a
// microsecond. One that is off duty sleeps, and costs nothing until it is woken, which takes tens of microseconds. Work
// pays for both: each job's running time is credited to an account, and waking and spinning are charged to it. So a
// busy device keeps all of its workers on duty, and one that draws a small frame now and then wakes few or none.
//
// The threads are the device's own. oneTBB's would belong to the whole process: the application's settings would decide
// their number and their stacks, a forked child would have none, and one that cannot start ends the process.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

#include "util/function_ref.hpp"
#include "util/thread.hpp"

namespace pumice::rast {

/// Every member may be called from several threads at once. Times are in nanoseconds.
class Workers {
 public:
  /// `threads` counts the thread that brings a job. None starts until it is needed. With `startsNone`, all decisions
  /// are made as usual, but no thread ever starts.
  Workers(uint32_t threads, bool startsNone);
  ~Workers();

  /// The places in the arena: one for each worker, and for each queue.
  uint32_t slots() const { return slots_; }
  /// Runs `body` on this thread, in a slot of the arena that no other thread has meanwhile.
  void enter(FunctionRef<void(uint32_t slot)> body);

  /// These two bracket a job that is worth sharing. `work` is how long it should take, and took, over all of its
  /// `width` threads.
  void beginJob(double work);
  void endJob(double work, uint32_t width);
  /// Wakes as many of the `wanted` workers as the account and the job's expected `work` pay for, and gives how many
  /// are on duty for it.
  uint32_t enlist(uint32_t wanted, double work);

  /// For how long the account can keep the workers on duty with nothing to do.
  uint64_t patience() const;
  /// Sends them all to sleep, unless a job is running.
  void dismiss();

 private:
  /// These two need the lock.
  void setOnDuty(uint32_t count);
  void startThreads(uint32_t count);
  void serve();

  uint32_t threads_;
  uint32_t slots_;
  bool startsNone_;
  tbb::task_arena arena_;

  mutable std::mutex mutex_;
  std::condition_variable wakeUp_;
  bool stopping_ = false;
  uint32_t onDuty_ = 0;  ///< With those that are still waking.
  uint32_t runningJobs_ = 0;
  double credit_ = 0;
  uint64_t lastJobEnd_ = 0;
  /// One task for each worker on duty, which never runs. The worker steals other tasks while it waits for that one, so
  /// dropping the task ends its duty.
  std::vector<tbb::task_handle> duties_;
  std::list<Thread> started_;
};

}  // namespace pumice::rast
