// The messengers of VK_EXT_debug_utils. The driver writes its own messages to standard error, so these hear only what
// the application submits, and only if it loads the driver itself: the loader serves its messengers on its own.
#include <algorithm>
#include <mutex>
#include <vector>

#include "vk/instance.hpp"

namespace pumice::vk {

struct DebugUtilsMessenger : Object {
  explicit DebugUtilsMessenger(const VkDebugUtilsMessengerCreateInfoEXT& createInfo) : info(createInfo) {}

  VkDebugUtilsMessengerCreateInfoEXT info;
};

void api::createDebugUtilsMessenger(Instance& instance, const VkDebugUtilsMessengerCreateInfoEXT* info,
                                    const VkAllocationCallbacks* callbacks, VkDebugUtilsMessengerEXT* handle) {
  const std::lock_guard lock(instance.messengersMutex);
  instance.messengers.reserve(instance.messengers.size() + 1);
  instance.allocator.overriddenBy(callbacks).create(handle, *info);
  instance.messengers.push_back(from(*handle));
}

void api::destroyDebugUtilsMessenger(Instance& instance, DebugUtilsMessenger* messenger,
                                     const VkAllocationCallbacks* callbacks) {
  const std::lock_guard lock(instance.messengersMutex);
  std::erase(instance.messengers, messenger);
  instance.allocator.overriddenBy(callbacks).destroy(messenger);
}

void api::submitDebugUtilsMessage(Instance& instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                  VkDebugUtilsMessageTypeFlagsEXT types,
                                  const VkDebugUtilsMessengerCallbackDataEXT* data) {
  const std::lock_guard lock(instance.messengersMutex);
  for (const DebugUtilsMessenger* messenger : instance.messengers) {
    const VkDebugUtilsMessengerCreateInfoEXT& info = messenger->info;
    if ((info.messageSeverity & severity) != 0 && (info.messageType & types) != 0)
      info.pfnUserCallback(severity, types, data, info.pUserData);
  }
}

}  // namespace pumice::vk
