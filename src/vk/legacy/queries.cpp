// The Vulkan 1.0 forms of queries and memory binding, forwarded to the extensible ones.
#include "rasterizer/formats/format.hpp"
#include "vk/instance.hpp"

namespace pumice::vk {

void api::getPhysicalDeviceFeatures(PhysicalDevice& device, VkPhysicalDeviceFeatures* features) {
  VkPhysicalDeviceFeatures2 answer{};
  getPhysicalDeviceFeatures2(device, &answer);
  *features = answer.features;
}

void api::getPhysicalDeviceProperties(PhysicalDevice& device, VkPhysicalDeviceProperties* properties) {
  VkPhysicalDeviceProperties2 answer{};
  getPhysicalDeviceProperties2(device, &answer);
  *properties = answer.properties;
}

void api::getPhysicalDeviceMemoryProperties(PhysicalDevice& device, VkPhysicalDeviceMemoryProperties* properties) {
  VkPhysicalDeviceMemoryProperties2 answer{};
  getPhysicalDeviceMemoryProperties2(device, &answer);
  *properties = answer.memoryProperties;
}

void api::getPhysicalDeviceQueueFamilyProperties(PhysicalDevice& device, uint32_t* count,
                                                 VkQueueFamilyProperties* families) {
  std::array<VkQueueFamilyProperties2, kQueueFamilies.size()> answers{};
  getPhysicalDeviceQueueFamilyProperties2(device, count, families != nullptr ? answers.data() : nullptr);
  for (uint32_t index = 0; families != nullptr && index < *count; ++index) {
    families[index] = answers.at(index).queueFamilyProperties;
  }
}

void api::getPhysicalDeviceFormatProperties(PhysicalDevice& device, VkFormat format, VkFormatProperties* properties) {
  VkFormatProperties2 answer{};
  getPhysicalDeviceFormatProperties2(device, format, &answer);
  *properties = answer.formatProperties;
}

void api::getPhysicalDeviceImageFormatProperties(PhysicalDevice& device, VkFormat format, VkImageType type,
                                                 VkImageTiling tiling, VkImageUsageFlags usage,
                                                 VkImageCreateFlags flags, VkImageFormatProperties* properties) {
  const VkPhysicalDeviceImageFormatInfo2 info{
      .format = format, .type = type, .tiling = tiling, .usage = usage, .flags = flags};
  VkImageFormatProperties2 answer{};
  *properties = {};
  getPhysicalDeviceImageFormatProperties2(device, &info, &answer);
  *properties = answer.imageFormatProperties;
}

void api::getPhysicalDeviceSparseImageFormatProperties(PhysicalDevice& device, VkFormat format, VkImageType type,
                                                       VkSampleCountFlagBits samples, VkImageUsageFlags usage,
                                                       VkImageTiling tiling, uint32_t* count,
                                                       VkSparseImageFormatProperties* properties) {
  const VkPhysicalDeviceSparseImageFormatInfo2 info{{}, nullptr, format, type, samples, usage, tiling};
  std::array<VkSparseImageFormatProperties2, rast::kMaxPlanes> answers{};
  getPhysicalDeviceSparseImageFormatProperties2(device, &info, count, properties != nullptr ? answers.data() : nullptr);
  for (uint32_t index = 0; properties != nullptr && index < *count; ++index)
    properties[index] = answers.at(index).properties;
}

void api::getDeviceQueue(Device& device, uint32_t family, uint32_t index, VkQueue* queue) {
  const VkDeviceQueueInfo2 info{.queueFamilyIndex = family, .queueIndex = index};
  getDeviceQueue2(device, &info, queue);
}

void api::getBufferMemoryRequirements(Device& device, Buffer* buffer, VkMemoryRequirements* requirements) {
  const VkBufferMemoryRequirementsInfo2 info{.buffer = handleOf(buffer)};
  VkMemoryRequirements2 answer{};
  getBufferMemoryRequirements2(device, &info, &answer);
  *requirements = answer.memoryRequirements;
}

void api::getImageMemoryRequirements(Device& device, Image* image, VkMemoryRequirements* requirements) {
  const VkImageMemoryRequirementsInfo2 info{.image = handleOf(image)};
  VkMemoryRequirements2 answer{};
  getImageMemoryRequirements2(device, &info, &answer);
  *requirements = answer.memoryRequirements;
}

void api::getImageSparseMemoryRequirements(Device& device, Image* image, uint32_t* count,
                                           VkSparseImageMemoryRequirements* requirements) {
  const VkImageSparseMemoryRequirementsInfo2 info{.image = handleOf(image)};
  std::array<VkSparseImageMemoryRequirements2, rast::kMaxPlanes> answers{};
  getImageSparseMemoryRequirements2(device, &info, count, requirements != nullptr ? answers.data() : nullptr);
  for (uint32_t index = 0; requirements != nullptr && index < *count; ++index)
    requirements[index] = answers.at(index).memoryRequirements;
}

void api::getImageSubresourceLayout(Device& device, Image* image, const VkImageSubresource* subresource,
                                    VkSubresourceLayout* layout) {
  const VkImageSubresource2 info{.imageSubresource = *subresource};
  VkSubresourceLayout2 answer{};
  getImageSubresourceLayout2(device, image, &info, &answer);
  *layout = answer.subresourceLayout;
}

void api::getRenderAreaGranularity(Device& device, RenderPass* /*pass*/, VkExtent2D* granularity) {
  getRenderingAreaGranularity(device, nullptr, granularity);
}

void api::mapMemory(Device& device, DeviceMemory* memory, VkDeviceSize offset, VkDeviceSize size,
                    VkMemoryMapFlags flags, void** data) {
  const VkMemoryMapInfo info{.flags = flags, .memory = handleOf(memory), .offset = offset, .size = size};
  mapMemory2(device, &info, data);
}

void api::unmapMemory(Device& device, DeviceMemory* memory) {
  const VkMemoryUnmapInfo info{.memory = handleOf(memory)};
  unmapMemory2(device, &info);
}

void api::bindBufferMemory(Device& device, Buffer* buffer, DeviceMemory* memory, VkDeviceSize offset) {
  const VkBindBufferMemoryInfo info{.buffer = handleOf(buffer), .memory = handleOf(memory), .memoryOffset = offset};
  bindBufferMemory2(device, 1, &info);
}

void api::bindImageMemory(Device& device, Image* image, DeviceMemory* memory, VkDeviceSize offset) {
  const VkBindImageMemoryInfo info{.image = handleOf(image), .memory = handleOf(memory), .memoryOffset = offset};
  bindImageMemory2(device, 1, &info);
}

}  // namespace pumice::vk
