// For tests of resources that are gibibytes large.
#pragma once

#include "harness.hpp"

namespace api {

inline constexpr uint64_t kGibibyte = uint64_t{1} << 30;

inline bool hasRoomFor(const Device& device, uint64_t bytes) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(device.instance.physical, &memory);
  return memory.memoryHeaps[0].size > bytes + kGibibyte;
}

/// Unlike makeBuffer it touches no page, so the buffer costs next to nothing.
inline Buffer makeUntouchedBuffer(Device& device, VkDeviceSize size, VkBufferUsageFlags usage) {
  Buffer buffer{.size = size};
  buffer.handle =
      device.create(vkCreateBuffer, vkDestroyBuffer,
                    VkBufferCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory = device.allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, &flags);
  check(vkBindBufferMemory(device, buffer.handle, memory, 0), "vkBindBufferMemory");
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped), "vkMapMemory");
  return buffer;
}

}  // namespace api
