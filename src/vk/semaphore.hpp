// Both kinds of semaphore are timelines. A binary one numbers its signals as they are submitted, and a wait is for
// the latest, so that each wait meets its own signal however the queues overtake each other.
#pragma once

#include "vk/timeline.hpp"

namespace pumice::vk {

struct Semaphore : Object {
  Semaphore(Device& device, const VkSemaphoreCreateInfo& info);

  /// Each is called once for an operation, as it is submitted. A binary semaphore ignores `value`.
  TimePoint pointToWait(uint64_t value = 0);
  TimePoint pointToSignal(uint64_t value = 0) const;

  bool binary;
  Payload payload;  ///< A temporary one lasts until the next wait.
};

}  // namespace pumice::vk
