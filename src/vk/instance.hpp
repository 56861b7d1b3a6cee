#pragma once

#include "util/settings.hpp"
#include "vk/object.hpp"
#include "vk/tables/capabilities.hpp"

namespace pumice::vk {

inline constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);
inline constexpr uint32_t kQueueCount = 4;

/// The CPU. It has one queue family, one heap and one type of memory.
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
};

}  // namespace pumice::vk
