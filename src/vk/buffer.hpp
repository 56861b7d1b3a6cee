#pragma once

#include <cstddef>
#include <span>

#include "rasterizer/images/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct Buffer : Object {
  Buffer(Device& owner, const VkBufferCreateInfo& info);
  ~Buffer();

  std::span<std::byte> range(VkDeviceSize offset, VkDeviceSize bytes = VK_WHOLE_SIZE) const {
    return {data + offset, bytes == VK_WHOLE_SIZE ? size - offset : bytes};
  }

  Device& device;
  std::byte* data = nullptr;
  VkDeviceSize size;
  VkBufferUsageFlags usage;
};

struct BufferView : Object {
  explicit BufferView(const VkBufferViewCreateInfo& info);

  rast::ImageDescriptor descriptor;
};

}  // namespace pumice::vk
