#include "kit/acceleration.hpp"

#include <algorithm>

namespace kit {
namespace {

constexpr VkDeviceSize kScratchAlignment = 256;  // The most that a driver may ask for.

template <class T>
Buffer makeInput(Device& device, const std::vector<T>& contents) {
  const Buffer buffer = makeBuffer(device, std::max<size_t>(contents.size(), 1) * sizeof(T),
                                   VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
  std::copy(contents.begin(), contents.end(), buffer.as<T>().begin());
  return buffer;
}

// A VkAccelerationStructureBuildGeometryInfoKHR, with the arrays that go with it.
struct BuildInfo : VkAccelerationStructureBuildGeometryInfoKHR {
  BuildInfo(const std::vector<Geometry>& geometries, VkBuildAccelerationStructureFlagsKHR buildFlags)
      : VkAccelerationStructureBuildGeometryInfoKHR{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR} {
    for (const Geometry& geometry : geometries) {
      infos.push_back(geometry.info);
      counts.push_back(geometry.count);
      ranges.push_back({geometry.count});
    }
    const bool isTop = !infos.empty() && infos[0].geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR;
    type = isTop ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
    flags = buildFlags;
    geometryCount = uint32_t(infos.size());
    pGeometries = infos.data();
  }

  std::vector<VkAccelerationStructureGeometryKHR> infos;
  std::vector<uint32_t> counts;
  std::vector<VkAccelerationStructureBuildRangeInfoKHR> ranges;
};

}  // namespace

Geometry triangles(Device& device, const std::vector<Vertex3>& vertices, const std::vector<uint32_t>& indices,
                   VkGeometryFlagsKHR flags) {
  Geometry geometry{.count = uint32_t((indices.empty() ? vertices.size() : indices.size()) / 3),
                    .data = makeInput(device, vertices)};
  geometry.info.geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR;
  geometry.info.flags = flags;
  geometry.info.geometry.triangles = {
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
      .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
      .vertexData = {addressOf(device, geometry.data)},
      .vertexStride = sizeof(Vertex3),
      .maxVertex = uint32_t(geometry.data.as<Vertex3>().size() - 1),
      .indexType = indices.empty() ? VK_INDEX_TYPE_NONE_KHR : VK_INDEX_TYPE_UINT32,
      .indexData = {indices.empty() ? 0 : addressOf(device, makeInput(device, indices))}};
  return geometry;
}

Geometry boxes(Device& device, const std::vector<VkAabbPositionsKHR>& bounds) {
  Geometry geometry{.count = uint32_t(bounds.size()), .data = makeInput(device, bounds)};
  geometry.info.geometryType = VK_GEOMETRY_TYPE_AABBS_KHR;
  geometry.info.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                                  nullptr,
                                  {addressOf(device, geometry.data)},
                                  sizeof(VkAabbPositionsKHR)};
  return geometry;
}

Geometry instances(Device& device, const std::vector<VkAccelerationStructureInstanceKHR>& list) {
  Geometry geometry{.count = uint32_t(list.size()), .data = makeInput(device, list)};
  geometry.info.geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR;
  geometry.info.geometry.instances = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                      nullptr,
                                      VK_FALSE,
                                      {addressOf(device, geometry.data)}};
  return geometry;
}

void Structure::build(Device& device, Commands& commands, VkBuildAccelerationStructureModeKHR mode) const {
  BuildInfo info(geometries, flags);
  info.mode = mode;
  if (mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR) info.srcAccelerationStructure = handle;
  info.dstAccelerationStructure = handle;
  info.scratchData.deviceAddress = (addressOf(device, scratch) + kScratchAlignment - 1) & ~(kScratchAlignment - 1);
  const auto* ranges = info.ranges.data();
  KIT_FUNCTION(device, vkCmdBuildAccelerationStructuresKHR)(commands, 1, &info, &ranges);
  commands.barrier();
}

VkAccelerationStructureInstanceKHR Structure::instance() const {
  return {.transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
          .mask = 0xff,
          .accelerationStructureReference = address};
}

Structure makeStructure(Device& device, VkAccelerationStructureTypeKHR type, VkDeviceSize bytes) {
  Structure structure{.storage = makeBuffer(device, bytes, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR)};
  structure.handle = device.create(
      KIT_FUNCTION(device, vkCreateAccelerationStructureKHR), KIT_FUNCTION(device, vkDestroyAccelerationStructureKHR),
      VkAccelerationStructureCreateInfoKHR{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                           .buffer = structure.storage.handle,
                                           .size = bytes,
                                           .type = type});
  const VkAccelerationStructureDeviceAddressInfoKHR info{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, structure.handle};
  structure.address = KIT_FUNCTION(device, vkGetAccelerationStructureDeviceAddressKHR)(device, &info);
  return structure;
}

Structure makeStructure(Device& device, const std::vector<Geometry>& geometries,
                        VkBuildAccelerationStructureFlagsKHR flags) {
  const BuildInfo info(geometries, flags);
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  const auto getSizes = KIT_FUNCTION(device, vkGetAccelerationStructureBuildSizesKHR);
  getSizes(device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, info.counts.data(), &sizes);
  Structure structure = makeStructure(device, info.type, sizes.accelerationStructureSize);
  structure.scratch = makeBuffer(device, std::max(sizes.buildScratchSize, sizes.updateScratchSize) + kScratchAlignment);
  structure.geometries = geometries;
  structure.flags = flags;
  run(device, [&](Commands& commands) { structure.build(device, commands); });
  return structure;
}

Binding accelerationStructure(const Structure& structure) {
  return {.type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, .structures = {structure.handle}};
}

}  // namespace kit
