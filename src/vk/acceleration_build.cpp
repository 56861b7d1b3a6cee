// Builds and updates of acceleration structures. A device address is a pointer, so either member of an address serves.
#include <vector>

#include "rasterizer/rays/build.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/error.hpp"
#include "util/trace.hpp"
#include "util/unaligned.hpp"
#include "vk/acceleration_structure.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/deferred_operation.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

namespace rays = rast::rays;
using BuildInfo = VkAccelerationStructureBuildGeometryInfoKHR;
using BuildRange = VkAccelerationStructureBuildRangeInfoKHR;

const VkAccelerationStructureGeometryKHR& geometryAt(const BuildInfo& info, uint32_t index) {
  return info.pGeometries != nullptr ? info.pGeometries[index] : *info.ppGeometries[index];
}

rays::Kind leafKindOf(const BuildInfo& info) {
  if (info.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR) return rays::Kind::Instance;
  const bool holdsBoxes = info.geometryCount != 0 && geometryAt(info, 0).geometryType == VK_GEOMETRY_TYPE_AABBS_KHR;
  return holdsBoxes ? rays::Kind::Box : rays::Kind::Triangles;
}

void describeTriangles(rays::Geometry& to, const VkAccelerationStructureGeometryTrianglesDataKHR& triangles,
                       const BuildRange& range) {
  const bool isIndexed = triangles.indexType != VK_INDEX_TYPE_NONE_KHR;
  to.format = &rast::formatOf(triangles.vertexFormat);
  to.stride = triangles.vertexStride;
  to.data = bytesAt(triangles.vertexData.deviceAddress + range.firstVertex * to.stride +
                    (isIndexed ? 0 : range.primitiveOffset));
  if (isIndexed) {
    to.indices = bytesAt(triangles.indexData.deviceAddress + range.primitiveOffset);
    to.indexBytes = triangles.indexType == VK_INDEX_TYPE_UINT16 ? 2 : 4;
  }
  if (triangles.transformData.deviceAddress != 0)
    to.transform = bytesAt(triangles.transformData.deviceAddress + range.transformOffset);
}

rays::Geometry describe(const VkAccelerationStructureGeometryKHR& given, const BuildRange& range) {
  rays::Geometry geometry{.count = range.primitiveCount, .isOpaque = (given.flags & VK_GEOMETRY_OPAQUE_BIT_KHR) != 0};
  if (given.geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
    describeTriangles(geometry, given.geometry.triangles, range);
  } else if (given.geometryType == VK_GEOMETRY_TYPE_AABBS_KHR) {
    geometry.data = bytesAt(given.geometry.aabbs.data.deviceAddress + range.primitiveOffset);
    geometry.stride = given.geometry.aabbs.stride;
  } else {
    geometry.data = bytesAt(given.geometry.instances.data.deviceAddress + range.primitiveOffset);
    geometry.holdsPointers = given.geometry.instances.arrayOfPointers != VK_FALSE;
    geometry.stride = geometry.holdsPointers ? sizeof(VkDeviceAddress) : sizeof(VkAccelerationStructureInstanceKHR);
  }
  return geometry;
}

/// One build, with its ranges where they lie.
struct Build {
  BuildInfo info;
  const void* ranges;
  size_t rangeStride = sizeof(BuildRange);

  void run(rast::Device& device, rays::HandleResolver resolve) const {
    std::vector<rays::Geometry> geometries(info.geometryCount);
    uint64_t primitives = 0;
    for (uint32_t i = 0; i < info.geometryCount; ++i) {
      geometries[i] =
          describe(geometryAt(info, i), read<BuildRange>(static_cast<const std::byte*>(ranges) + i * rangeStride));
      primitives += geometries[i].count;
    }
    if (primitives > rays::kMaxPrimitives)
      fail("an acceleration structure has ", primitives, " primitives, but maxPrimitiveCount is ",
           rays::kMaxPrimitives);
    const bool isHasty = (info.flags & VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR) != 0;
    const rays::BuildInput input{leafKindOf(info), geometries, isHasty, resolve};
    const rays::Structure target(from(info.dstAccelerationStructure)->data());
    if (info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR)
      return rays::build(device, input, target, bytesAt(info.scratchData.deviceAddress));
    const rays::Structure source(from(info.srcAccelerationStructure)->data());
    if (source.data() != target.data()) rast::copyBuffer(device, source.data(), target.data(), source.header().bytes);
    if (!device.cancelled()) rays::update(device, input, target);
  }
};

void record(CommandBuffer& commands, Build build) {
  const std::span geometries = commands.arena.array<VkAccelerationStructureGeometryKHR>(build.info.geometryCount);
  for (uint32_t i = 0; i < geometries.size(); ++i) geometries[i] = geometryAt(build.info, i);
  build.info.pGeometries = geometries.data();
  commands.record(CommandBuffer::kUnbounded, [=](Executor& executor) {
    const TraceSpan span("build acceleration structure");
    build.run(executor.rasterizer, nullptr);
  });
}

}  // namespace

void api::getAccelerationStructureBuildSizes(Device& /*device*/, VkAccelerationStructureBuildTypeKHR /*type*/,
                                             const BuildInfo* info, const uint32_t* maxCounts,
                                             VkAccelerationStructureBuildSizesInfoKHR* sizes) {
  uint64_t primitives = 0;
  for (const uint32_t count : spanOf(maxCounts, info->geometryCount)) primitives += count;
  sizes->accelerationStructureSize = rays::structureBytes(leafKindOf(*info), primitives);
  sizes->buildScratchSize = rays::scratchBytes(primitives);
  // An update needs none, but applications make a buffer of this size, which cannot be empty.
  sizes->updateScratchSize = rays::kScratchAlignment;
}

VkResult api::buildAccelerationStructures(Device& device, DeferredOperation* operation, uint32_t count,
                                          const BuildInfo* infos, const BuildRange* const* ranges) {
  for (uint32_t i = 0; i < count; ++i) Build{infos[i], ranges[i]}.run(*device.rasterizer, addressOfStructure);
  return notDeferred(operation);
}

void api::cmdBuildAccelerationStructures(CommandBuffer& commands, uint32_t count, const BuildInfo* infos,
                                         const BuildRange* const* ranges) {
  for (uint32_t i = 0; i < count; ++i)
    record(commands, {infos[i], commands.keep(ranges[i], infos[i].geometryCount).data()});
}

void api::cmdBuildAccelerationStructuresIndirect(CommandBuffer& commands, uint32_t count, const BuildInfo* infos,
                                                 const VkDeviceAddress* addresses, const uint32_t* strides,
                                                 const uint32_t* const* /*maxCounts*/) {
  for (uint32_t i = 0; i < count; ++i) record(commands, {infos[i], bytesAt(addresses[i]), strides[i]});
}

}  // namespace pumice::vk
