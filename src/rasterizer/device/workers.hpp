// A device's worker threads, and how many of them are on duty.
//
// A worker on duty stands in a oneTBB arena, where it steals tasks and spins between them, so it joins a job within a
// microsecond. One that is off duty sleeps, and costs nothing until it is woken, which takes tens of microseconds. Work
// pays for both: each job's running time is credited to an account, and waking and spinning are charged to it. So a
// busy device keeps all of its workers on duty, and one that draws a small frame now and then wakes few or none.
// Nor does one that shares its cores with other busy processes.
//
// The threads are the device's own. oneTBB's would belong to the whole process: the application's settings would decide
// their number and their stacks, a forked child would have none, and one that cannot start ends the process.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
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
  /// `width` threads. `duration` is how long its own thread waited for it.
  void beginJob(double work);
  void endJob(double work, uint32_t width, double duration);
  /// Wakes as many of the `wanted` workers as the account and the job's expected `work` pay for, and gives how many
  /// are on duty for it.
  uint32_t enlist(uint32_t wanted, double work);
  /// How many threads, with the caller's, so much work would get now.
  uint32_t threadsFor(double work) const;

  /// For how long the account can keep the workers on duty with nothing to do.
  uint64_t patience() const;
  /// Sends them all to sleep, unless a job is running.
  void dismiss();

 private:
  struct Worker {
    std::condition_variable wakeUp;
    /// While it is on duty, a task that never runs. It steals other tasks while it waits for this one, so dropping the
    /// task ends its duty.
    tbb::task_handle duty;
    std::optional<Thread> thread;
  };

  /// These five need the lock.
  bool isCrowded() const;
  double creditNow() const;
  uint32_t affordable(uint32_t most, double credit) const;
  void setOnDuty(uint32_t count);
  void startThreads(uint32_t count);
  void serve(uint32_t index);

  uint32_t threads_;
  uint32_t slots_;
  bool startsNone_;
  tbb::task_arena arena_;

  mutable std::mutex mutex_;
  bool stopping_ = false;
  /// With those that are still waking. They are always the first ones, whose memory is still in some cache.
  uint32_t onDuty_ = 0;
  uint32_t called_ = 0;  ///< Those of them that have been told so far.
  uint32_t runningJobs_ = 0;
  double credit_ = 0;
  uint64_t lastJobEnd_ = 0;
  double recentDuration_ = 0;  ///< Sums over jobs, in which older ones fade.
  double recentWork_ = 0;
  uint32_t started_ = 0;
  std::vector<Worker> workers_;
};

}  // namespace pumice::rast
