// The instance, which reads the settings, and its one physical device.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "util/settings.hpp"
#include "vk/object.hpp"
#include "vk/tables/capabilities.hpp"

namespace pumice::vk {

inline constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, 1, 4, VK_HEADER_VERSION);
/// All queues are alike. The narrower families are for applications that look for one to work in the background.
inline constexpr std::array<VkQueueFlags, 3> kQueueFamilies{
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_TRANSFER_BIT};
inline constexpr uint32_t kQueuesPerFamily = 4;

/// The CPU. It has one heap and one type of memory.
struct PhysicalDevice : Object {
  explicit PhysicalDevice(Instance& owner);

  Instance& instance;
  Properties properties;
};

struct Instance : Object {
  Instance(const VkInstanceCreateInfo& info, const Allocator& callbacks);

  Allocator allocator;
  uint32_t apiVersion;  ///< As the application asked.
  ExtensionSet extensions;
  Settings settings;
  PhysicalDevice physicalDevice;
  std::mutex messengersMutex;
  std::vector<const DebugUtilsMessenger*> messengers;
};

}  // namespace pumice::vk
