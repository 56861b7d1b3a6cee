#pragma once

#include <atomic>

#include "vk/object.hpp"

namespace pumice::vk {

struct Fence : Object {
  explicit Fence(const VkFenceCreateInfo& info) : signaled((info.flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0) {}

  std::atomic<bool> signaled;
};

}  // namespace pumice::vk
