// An acceleration structure is a range of a buffer, and all that is known of it lies there
// (rasterizer/rays/layout.hpp). So a command of the host and its counterpart on a queue do the same thing.
#pragma once

#include <cstdint>

#include "rasterizer/kernels/descriptors.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

struct AccelerationStructure : Object {
  explicit AccelerationStructure(const VkAccelerationStructureCreateInfoKHR& info);

  std::byte* data() const;

  const Buffer& buffer;
  VkDeviceSize offset;
};

/// Of a VkAccelerationStructureKHR, as instances hold it for the host's builds. Zero gives zero.
uint64_t addressOfStructure(uint64_t handle);
/// Zero gives a null descriptor.
rast::BufferDescriptor describeStructure(VkDeviceAddress address);

}  // namespace pumice::vk
