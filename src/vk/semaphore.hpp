// Both kinds of semaphore are timelines. A binary one numbers its signals as they are submitted, and a wait is for
// the latest, so that each wait meets its own signal however the queues overtake each other.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "vk/object.hpp"
#include "vk/shared_memory.hpp"

namespace pumice::vk {

struct Timeline {
  struct Counters {
    std::atomic<uint64_t> value;
    std::atomic<uint64_t> signalsSubmitted;
    std::atomic<bool> abandoned;  ///< A device was lost before it could signal.
  };

  Counters& counters() { return shared ? *reinterpret_cast<Counters*>(shared->data()) : own; }

  /// Fails with VK_ERROR_DEVICE_LOST if it never will, so that a waiter on another device does not hang.
  bool hasReached(uint64_t value);

  Counters own;
  std::optional<SharedMemory> shared;  ///< Holds the counters of one that is imported or can be exported.
};

/// What a submission waits for, or signals.
struct TimePoint {
  bool reached() const { return timeline->hasReached(value); }
  /// The device's monitor must be notified afterwards.
  void signal() const;

  std::shared_ptr<Timeline> timeline;
  uint64_t value;
};

struct Semaphore : Object {
  Semaphore(Device& device, const VkSemaphoreCreateInfo& info);

  /// Each is called once for an operation, as it is submitted. A binary semaphore ignores `value`.
  TimePoint pointToWait(uint64_t value = 0);
  TimePoint pointToSignal(uint64_t value = 0) const;

  const std::shared_ptr<Timeline>& current() const { return temporary ? temporary : permanent; }

  bool binary = true;
  std::shared_ptr<Timeline> permanent = std::make_shared<Timeline>();
  std::shared_ptr<Timeline> temporary;  ///< Imported, until the next wait.
};

}  // namespace pumice::vk
