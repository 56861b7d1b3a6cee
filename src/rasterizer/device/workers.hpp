// A device's threads. They are its own, and take their tasks from a oneTBB arena. oneTBB's workers would belong to the
// whole process: the application's settings would decide their number and their stacks, a forked child would have
// none, and one that cannot start ends the process.
#pragma once

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <vector>

#include "util/function_ref.hpp"
#include "util/thread.hpp"

namespace pumice::rast {

class Workers {
 public:
  /// `threads` counts the caller of `run`. None starts until it is needed.
  explicit Workers(uint32_t threads);
  ~Workers();

  /// Runs `work(0)` here and `work(1)` to `work(count - 1)` wherever a thread is free, and waits. It must not throw.
  void run(uint32_t count, FunctionRef<void(uint32_t)> work);

 private:
  void startHelpers(uint32_t count);
  void help();

  tbb::task_arena arena_;
  std::atomic<uint32_t> helperCount_ = 0;
  std::mutex mutex_;
  bool stopping_ = false;
  std::vector<tbb::task_handle> holds_;  ///< Tasks that never run. A helper serves the arena while it waits for one.
  std::list<Thread> helpers_;
};

}  // namespace pumice::rast
