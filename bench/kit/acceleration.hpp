// Acceleration structures from short descriptions: makeStructure(device, {triangles(device, vertices, indices)}).
#pragma once

#include <array>
#include <vector>

#include "kit/commands.hpp"

namespace kit {

using Vertex3 = std::array<float, 3>;

// Its data lies in buffers of the device, which stay mapped so that it can be changed for an update.
struct Geometry {
  VkAccelerationStructureGeometryKHR info{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR};
  uint32_t count = 0;
  Buffer data;  // The vertices, boxes or instances.
};

// Without indices, each three vertices are a triangle.
Geometry triangles(Device& device, const std::vector<Vertex3>& vertices, const std::vector<uint32_t>& indices = {},
                   VkGeometryFlagsKHR flags = VK_GEOMETRY_OPAQUE_BIT_KHR);
Geometry boxes(Device& device, const std::vector<VkAabbPositionsKHR>& bounds);
Geometry instances(Device& device, const std::vector<VkAccelerationStructureInstanceKHR>& list);

struct Structure {
  VkAccelerationStructureKHR handle = VK_NULL_HANDLE;
  VkDeviceAddress address = 0;
  Buffer storage;
  Buffer scratch;
  std::vector<Geometry> geometries;
  VkBuildAccelerationStructureFlagsKHR flags = 0;

  // Later commands see the result.
  void build(Device& device, Commands& commands,
             VkBuildAccelerationStructureModeKHR mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR) const;
  // With the identity for a transform, and every bit of the mask.
  VkAccelerationStructureInstanceKHR instance() const;
};

// Empty, as the target of a copy.
Structure makeStructure(Device& device, VkAccelerationStructureTypeKHR type, VkDeviceSize bytes);
// Built. Instances make a top level.
Structure makeStructure(
    Device& device, const std::vector<Geometry>& geometries,
    VkBuildAccelerationStructureFlagsKHR flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);

Binding accelerationStructure(const Structure& structure);

}  // namespace kit
