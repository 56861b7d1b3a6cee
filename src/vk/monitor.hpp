// What every wait of the API comes down to: a counter of changes, and a futex to sleep on it.
#pragma once

#include <atomic>
#include <cstdint>

#include "util/function_ref.hpp"

namespace pumice::vk {

inline constexpr uint64_t kForever = UINT64_MAX;

/// Lets threads wait for any condition over atomics. A waiter spins briefly before it sleeps, since waking a thread
/// takes longer than a small submission does.
class Monitor {
 public:
  /// Whether `ready` held before the timeout, in nanoseconds.
  bool wait(FunctionRef<bool()> ready, uint64_t timeout = kForever);
  /// Follows each change that someone may wait for.
  void notify();
  /// From now on sleepers wake often, to see changes that another process made.
  void startPolling();

 private:
  std::atomic<uint32_t> changes_ = 0;
  std::atomic<uint32_t> sleepers_ = 0;
  std::atomic<bool> polling_ = false;
};

}  // namespace pumice::vk
