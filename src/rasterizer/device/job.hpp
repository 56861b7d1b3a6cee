// A job is a number of independent items, such as tiles or workgroups, that the device's threads share.
//
// The thread that brings a job always works on it, and asks for as much help as the job's measured pace justifies.
// Work that is briefer than a hand-over never leaves that thread. It keeps an eye on the clock as it goes, so a job
// that turns out longer than expected gets its help late, but gets it. Helpers arrive as oneTBB tasks, and all take
// items from one counter, which keeps them in order and balances uneven ones.
#pragma once

#include <tbb/task_group.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>

#include "rasterizer/device/core_sharing.hpp"
#include "rasterizer/device/device.hpp"
#include "rasterizer/device/pace.hpp"
#include "util/function_ref.hpp"
#include "util/trace.hpp"

namespace pumice::rast {

/// Runs the items from `first` to `limit`, in the driver's FloatMode. `slot` is below Device::slots(), and no two tasks
/// of one job that run at once share it, so it can index scratch memory.
using RangeTask = FunctionRef<void(uint64_t first, uint64_t limit, uint32_t slot)>;

struct JobInfo {
  Pace& pace;
  double unitsPerItem = 1;  ///< In the pace's units.
  /// Whether a task may get several items. Where a range ends then depends on time and on the number of threads.
  bool takesRanges = false;
  const char* name = TraceSpan::current();  ///< For the timeline.
};

/// Its members are for the thread that made it, but for `stop`.
class Job {
 public:
  /// `task` must outlive the job.
  Job(Device& device, const JobInfo& info, RangeTask task);
  /// Starts no more items, and waits for those that are running.
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Lets other threads start on the items below `count`, while this one goes on to make more.
  void offer(uint64_t count);
  /// Runs the items below `count`, starting them in rising order, and waits. It gives how many were run, which is fewer
  /// if the job was stopped or the device cancelled. The first exception of a task stops it, and is rethrown here.
  uint64_t finish(uint64_t count);
  /// For a task to call. Every item that was handed out still runs, so those that ran are always the first ones.
  void stop() { stopped_.store(true, std::memory_order_relaxed); }

 private:
  /// Raises `width_` to what the remaining items justify, if each takes so many nanoseconds.
  void plan(double itemTime);
  uint32_t missingHelpers() const;
  void spawnHelpers();
  void spawn(uint32_t count);
  /// Works on the caller's thread. Outside the arena it returns as soon as there is help to fetch.
  void lead(uint32_t slot, bool inArena);
  void help();
  uint64_t rangeSize() const;
  /// Takes and runs up to `size` items, and gives how many.
  uint64_t runNext(uint64_t size, uint32_t slot) noexcept;
  void waitForHelpers();
  bool mayFork() const { return !device_.settings().debug(Debug::SerialTasks); }

  Device& device_;
  JobInfo info_;
  RangeTask task_;
  uint64_t traceId_ = TraceSpan::newJob();
  const Subject* subject_ = TraceSpan::currentSubject();
  bool hasAccount_ = false;  ///< Whether Workers has been told of it.
  uint64_t duration_ = 0;
  std::optional<tbb::task_group> helpers_;
  std::optional<CoreSharingWatch> watch_;
  std::exception_ptr error_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint32_t> width_ = 1;  ///< How many threads should work on it.
  std::atomic<float> itemTime_;
  std::atomic<uint64_t> limit_ = 0;

  alignas(64) std::atomic<uint64_t> next_ = 0;
  std::atomic<uint32_t> activeHelpers_ = 0;
  std::atomic<uint64_t> busyTime_ = 0;
};

/// A whole job at once, with one item for each task.
void parallelFor(Device& device, Pace& pace, uint32_t count, FunctionRef<void(uint32_t index, uint32_t slot)> task);
/// A whole job at once, in ranges.
void parallelRanges(Device& device, Pace& pace, uint64_t count, RangeTask task);

}  // namespace pumice::rast
