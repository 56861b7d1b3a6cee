// With few cores, Linux often wakes a worker on the core of the thread that wants its help, because the application's
// thread still holds the other one. It then leaves the two there for some ten milliseconds, even once that other core
// is idle, and short frames take twice as long. So a thread that keeps working alone moves to another core.
#pragma once

#include <atomic>
#include <cstdint>

namespace pumice::rast {

/// Watches one job from its caller's thread.
class CoreSharingWatch {
 public:
  CoreSharingWatch();

  /// A helper calls this as it joins.
  void noteHelper();
  /// The caller calls this after each of its tasks.
  void check() {
    if (!helped_.load(std::memory_order_relaxed)) noteTimeAlone();
  }
  /// The caller calls this after its last.
  void finish() const;

 private:
  void noteTimeAlone();

  std::atomic<int> core_;
  uint64_t lastCheck_;
  std::atomic<bool> helped_ = false;
};

}  // namespace pumice::rast
