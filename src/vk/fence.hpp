// A fence is a timeline that goes from zero to one, and back when it is reset. The host waits for it on the device's
// monitor.
#pragma once

#include "vk/timeline.hpp"

namespace pumice::vk {

struct Fence : Object {
  Fence(Device& device, const VkFenceCreateInfo& info);

  TimePoint pointToSignal() const { return {payload.current(), 1}; }
  bool isSignaled() const { return payload.current()->hasReached(1); }
  void reset();

  Payload payload;  ///< A temporary one lasts until the next reset.
};

}  // namespace pumice::vk
