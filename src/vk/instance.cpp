#include "vk/instance.hpp"

#include <array>

#include "vk/idioms.hpp"

namespace pumice::vk {

Instance::Instance(const VkInstanceCreateInfo& info, const Allocator& callbacks)
    : allocator(callbacks),
      apiVersion(info.pApplicationInfo != nullptr ? info.pApplicationInfo->apiVersion : VK_API_VERSION_1_0),
      extensions(
          enableExtensions(ExtensionLevel::Instance, {info.ppEnabledExtensionNames, info.enabledExtensionCount})),
      settings(Settings::fromEnvironment()),
      physicalDevice(*this) {}

void api::enumerateInstanceVersion(uint32_t* version) { *version = kApiVersion; }

VkResult api::enumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                                   VkExtensionProperties* properties) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerateExtensions(ExtensionLevel::Instance, count, properties);
}

void api::createInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks, VkInstance* handle) {
  const Allocator allocator(callbacks);
  try {
    allocator.create(handle, *info, allocator);
  } catch (...) {
    failWith(resultOfException(VK_ERROR_INITIALIZATION_FAILED));
  }
}

void api::destroyInstance(Instance& instance, const VkAllocationCallbacks* callbacks) {
  instance.allocator.overriddenBy(callbacks).destroy(&instance);
}

VkResult api::enumeratePhysicalDevices(Instance& instance, uint32_t* count, VkPhysicalDevice* devices) {
  return enumerate(std::array{handleOf(&instance.physicalDevice)}, count, devices);
}

VkResult api::enumeratePhysicalDeviceGroups(Instance& instance, uint32_t* count,
                                            VkPhysicalDeviceGroupProperties* groups) {
  return enumerate(std::array{handleOf(&instance.physicalDevice)}, count, groups,
                   [](VkPhysicalDeviceGroupProperties& group, VkPhysicalDevice device) {
                     group = {group.sType, group.pNext, 1, {device}, VK_FALSE};
                   });
}

}  // namespace pumice::vk
