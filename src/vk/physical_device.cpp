// What an application can ask of the physical device, formats aside.
#include <algorithm>

#include "util/machine.hpp"
#include "vk/device_memory.hpp"
#include "vk/host_image_copy.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/limits.hpp"
#include "vk/properties/device.hpp"

namespace pumice::vk {

PhysicalDevice::PhysicalDevice(Instance& owner) : instance(owner), properties(describeDevice(owner.settings)) {}

VkResult api::enumerateDeviceExtensionProperties(PhysicalDevice& /*device*/, const char* layer, uint32_t* count,
                                                 VkExtensionProperties* properties) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerateExtensions(ExtensionLevel::Device, count, properties);
}

void api::getPhysicalDeviceFeatures2(PhysicalDevice& /*device*/, VkPhysicalDeviceFeatures2* features) {
  reportFeatures(*features);
}

void api::getPhysicalDeviceProperties2(PhysicalDevice& device, VkPhysicalDeviceProperties2* properties) {
  reportProperties(device.properties, *properties);
  reportHostCopyLayouts(*properties);
}

void api::getPhysicalDeviceQueueFamilyProperties2(PhysicalDevice& /*device*/, uint32_t* count,
                                                  VkQueueFamilyProperties2* families) {
  enumerate(kQueueFamilies, count, families, [](VkQueueFamilyProperties2& out, VkQueueFlags flags) {
    out.queueFamilyProperties = {.queueFlags = flags | VK_QUEUE_SPARSE_BINDING_BIT,
                                 .queueCount = kQueuesPerFamily,
                                 .timestampValidBits = 64,
                                 .minImageTransferGranularity = {1, 1, 1}};
    // A priority is a hint. All are granted, and the system's scheduler treats every queue's thread alike.
    if (auto* global = findOutput<VkQueueFamilyGlobalPriorityProperties>(out)) {
      constexpr std::array kPriorities{VK_QUEUE_GLOBAL_PRIORITY_LOW, VK_QUEUE_GLOBAL_PRIORITY_MEDIUM,
                                       VK_QUEUE_GLOBAL_PRIORITY_HIGH, VK_QUEUE_GLOBAL_PRIORITY_REALTIME};
      global->priorityCount = kPriorities.size();
      std::ranges::copy(kPriorities, global->priorities);
    }
  });
}

void api::getPhysicalDeviceMemoryProperties2(PhysicalDevice& /*device*/,
                                             VkPhysicalDeviceMemoryProperties2* properties) {
  constexpr VkMemoryPropertyFlags kFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  properties->memoryProperties = {1, {{kFlags, 0}}, 1, {{usableMemoryBytes(), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
  if (auto* budget = findOutput<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(*properties)) {
    const uint64_t used = allocatedBytes();
    *budget = {budget->sType, budget->pNext, {std::min(usableMemoryBytes(), used + freeMemoryBytes())}, {used}};
  }
}

void api::getPhysicalDeviceMultisampleProperties(PhysicalDevice& device, VkSampleCountFlagBits samples,
                                                 VkMultisamplePropertiesEXT* properties) {
  const bool supported = (device.properties.sampleLocationSampleCounts & samples) != 0;
  properties->maxSampleLocationGridSize = supported ? device.properties.maxSampleLocationGridSize : VkExtent2D{};
}

VkResult api::getPhysicalDeviceToolProperties(PhysicalDevice& /*device*/, uint32_t* count,
                                              VkPhysicalDeviceToolProperties* /*tools*/) {
  *count = 0;
  return VK_SUCCESS;
}

}  // namespace pumice::vk
