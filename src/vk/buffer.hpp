// A buffer is a range of host memory, so its device address is a pointer. A view of one is an image of one row.
#pragma once

#include <bit>
#include <cassert>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>

#include "rasterizer/images/descriptors.hpp"
#include "vk/object.hpp"
#include "vk/sparse_memory.hpp"

namespace pumice::vk {

inline std::byte* bytesAt(VkDeviceAddress address) { return std::bit_cast<std::byte*>(address); }

struct Buffer : Object {
  Buffer(Device& owner, const VkBufferCreateInfo& info);
  ~Buffer();

  void bind(const DeviceMemory& memory, VkDeviceSize offset);

  std::span<std::byte> range(VkDeviceSize offset, VkDeviceSize bytes = VK_WHOLE_SIZE) const {
    assert(offset <= size && (bytes == VK_WHOLE_SIZE || bytes <= size - offset));
    return {data + offset, bytes == VK_WHOLE_SIZE ? size - offset : bytes};
  }

  /// Notes the buffer among the rasterizer's AddressedBuffers, if the device needs them.
  VkDeviceAddress address();

  Device& device;
  std::byte* data = nullptr;
  VkDeviceSize size;
  VkBufferUsageFlags2 usage;
  std::unique_ptr<SparseRange> sparse;
  uint32_t ticket = rast::kUntracked;

 private:
  /// For the checker, once it has its address.
  void track(const DeviceMemory* memory);

  std::once_flag noting_;
  bool isNoted_ = false;
  bool isLent_ = false;
};

/// Fails beyond maxTexelBufferElements.
rast::ImageDescriptor describeTexels(Device& device, std::span<std::byte> range, VkFormat format);

struct BufferView : Object {
  explicit BufferView(const VkBufferViewCreateInfo& info);

  rast::ImageDescriptor descriptor;
};

}  // namespace pumice::vk
