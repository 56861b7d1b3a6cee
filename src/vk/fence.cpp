#include "vk/fence.hpp"

#include <algorithm>

#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {

void api::createFence(Device& device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                      VkFence* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyFence(Device& device, Fence* fence, const VkAllocationCallbacks* callbacks) {
  device.destroy(fence, callbacks);
}

void api::resetFences(Device& /*device*/, uint32_t count, const VkFence* fences) {
  for (VkFence fence : spanOf(fences, count)) from(fence)->signaled = false;
}

VkResult api::getFenceStatus(Device& device, Fence* fence) {
  const bool signaled = fence->signaled;
  device.failIfLost();
  return signaled ? VK_SUCCESS : VK_NOT_READY;
}

VkResult api::waitForFences(Device& device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  const auto isSignaled = [](VkFence fence) { return from(fence)->signaled.load(); };
  return device.wait([&] { return std::count_if(fences, fences + count, isSignaled) >= (all != VK_FALSE ? count : 1); },
                     timeout);
}

void api::getPhysicalDeviceExternalFenceProperties(PhysicalDevice& /*device*/,
                                                   const VkPhysicalDeviceExternalFenceInfo* /*info*/,
                                                   VkExternalFenceProperties* properties) {
  *properties = {properties->sType, properties->pNext};
}

}  // namespace pumice::vk
