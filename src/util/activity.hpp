// What each thread is doing at this moment, for the profiler and the timeout to look at from another thread.
//
// A profiler usually interrupts threads with a signal, but signal handlers belong to the host. So while such a tool is
// on, each thread keeps a few words up to date with plain stores, and the tool's own thread reads them now and then.
// It may find some old and some new, which misplaces one sample and no more.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <string>

#include "util/function_ref.hpp"

namespace pumice {

/// What work is done for, such as a pipeline under a label. It is never destroyed.
struct Subject {
  std::string json;  ///< What the timeline shows of it: members of an object, each with a comma before it.
};

/// Only its own thread writes it.
class Activity {
 public:
  /// One call of a kernel. The kernel itself writes `span`; see compiler/backend/watched_kernel.hpp.
  struct KernelRun {
    std::atomic<uint32_t> span = 0;
    std::atomic<uint32_t> number = 0;  ///< Changes with each call.
    void* work = nullptr;
  };
  /// Kernels call each other in a ray pipeline. Those below this depth are not seen.
  static constexpr uint32_t kMaxDepth = 64;

  /// From now on, and for good, threads keep their activities. Until then each place that would costs one test.
  static void startWatching() { watched.store(true, std::memory_order_relaxed); }
  static bool isWatched() { return watched.load(std::memory_order_relaxed); }

  static Activity& ofThread();
  /// Visits every thread that has called `ofThread`. None ends meanwhile.
  static void forEach(FunctionRef<void(const Activity&)> visit);

  /// Adds to a counter that threads share, by the end of the current TraceSpan at the latest.
  void count(std::atomic<uint64_t>& counter, uint64_t amount);
  void flushCounts();

  std::atomic<const char*> task = nullptr;  ///< The name of the innermost TraceSpan. Null if the thread is idle.
  std::atomic<const Subject*> subject = nullptr;
  std::atomic<uint32_t> depth = 0;  ///< How many of `runs` are under way.
  clockid_t cpuClock = 0;
  std::array<KernelRun, kMaxDepth> runs;

 private:
  struct Threads;
  struct PendingCount {
    std::atomic<uint64_t>* counter = nullptr;
    uint64_t amount = 0;

    void flush();
  };

  static inline std::atomic<bool> watched = false;

  std::array<PendingCount, 8> pending_;
  bool hasPending_ = false;
  bool isListed_ = false;
  Activity* next_ = nullptr;
};

}  // namespace pumice
