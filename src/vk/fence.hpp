// A fence is a flag that a queue sets. The host waits for it on the device's monitor.
#pragma once

#include <atomic>

#include "vk/object.hpp"

namespace pumice::vk {

struct Fence : Object {
  explicit Fence(const VkFenceCreateInfo& info) : signaled((info.flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0) {}

  std::atomic<bool> signaled;
};

}  // namespace pumice::vk
