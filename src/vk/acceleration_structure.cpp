#include "vk/acceleration_structure.hpp"

#include <cstring>

#include "rasterizer/rays/serialise.hpp"
#include "rasterizer/transfer/transfer.hpp"
#include "util/unaligned.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/deferred_operation.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"
#include "vk/query_pool.hpp"

namespace pumice::vk {
namespace {

namespace rays = rast::rays;

rays::Structure viewOf(VkAccelerationStructureKHR handle) { return rays::Structure(from(handle)->data()); }

rays::Version versionOf(const Device& device) {
  rays::Version version{};
  std::memcpy(version.data(), device.instance.physicalDevice.properties.driverUUID, VK_UUID_SIZE);
  std::memcpy(version.data() + VK_UUID_SIZE, rays::kLayoutName.data(), VK_UUID_SIZE);
  return version;
}

// A device address is a pointer, so either member of an address serves. And a structure has no gaps, so every copy
// compacts it.

void copy(Device& device, const VkCopyAccelerationStructureInfoKHR& info) {
  const rays::Structure source = viewOf(info.src);
  rast::copyBuffer(*device.rasterizer, source.data(), from(info.dst)->data(), source.header().bytes);
}

void copy(Device& device, const VkCopyAccelerationStructureToMemoryInfoKHR& info) {
  rays::serialise(viewOf(info.src), versionOf(device), bytesAt(info.dst.deviceAddress));
}

void copy(Device& /*device*/, const VkCopyMemoryToAccelerationStructureInfoKHR& info) {
  rays::deserialise(bytesAt(info.src.deviceAddress), nullptr, viewOf(info.dst));
}

template <typename Info>
VkResult copyNow(Device& device, const DeferredOperation* operation, const Info& info) {
  copy(device, info);
  return notDeferred(operation);
}

template <typename Info>
void recordCopy(CommandBuffer& commands, const Info& info) {
  commands.record(CommandBuffer::kUnbounded, [=](Executor& executor) { copy(executor.device, info); });
}

uint64_t propertyOf(VkAccelerationStructureKHR handle, VkQueryType type) {
  const rays::Structure structure = viewOf(handle);
  switch (type) {
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR: return rays::serialisedBytes(structure);
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR:
      return structure.header().referenceCount;
    default: return structure.header().bytes;
  }
}

}  // namespace

AccelerationStructure::AccelerationStructure(const VkAccelerationStructureCreateInfoKHR& info)
    : buffer(*from(info.buffer)), offset(info.offset) {}

std::byte* AccelerationStructure::data() const { return buffer.data + offset; }

uint64_t addressOfStructure(uint64_t handle) {
  return handle != 0 ? std::bit_cast<uint64_t>(from(std::bit_cast<VkAccelerationStructureKHR>(handle))->data()) : 0;
}

rast::BufferDescriptor describeStructure(VkDeviceAddress address) {
  return address != 0 ? rast::BufferDescriptor{bytesAt(address), sizeof(rays::Header)} : rast::BufferDescriptor::null();
}

void api::createAccelerationStructure(Device& device, const VkAccelerationStructureCreateInfoKHR* info,
                                      const VkAllocationCallbacks* callbacks, VkAccelerationStructureKHR* handle) {
  device.create(handle, callbacks, *info);
}

void api::destroyAccelerationStructure(Device& device, AccelerationStructure* structure,
                                       const VkAllocationCallbacks* callbacks) {
  device.destroy(structure, callbacks);
}

VkDeviceAddress api::getAccelerationStructureDeviceAddress(Device& /*device*/,
                                                           const VkAccelerationStructureDeviceAddressInfoKHR* info) {
  return std::bit_cast<VkDeviceAddress>(from(info->accelerationStructure)->data());
}

void api::getDeviceAccelerationStructureCompatibility(Device& device, const VkAccelerationStructureVersionInfoKHR* info,
                                                      VkAccelerationStructureCompatibilityKHR* compatibility) {
  const rays::Version version = versionOf(device);
  *compatibility = std::memcmp(info->pVersionData, version.data(), version.size()) == 0
                       ? VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR
                       : VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR;
}

VkResult api::copyAccelerationStructure(Device& device, DeferredOperation* operation,
                                        const VkCopyAccelerationStructureInfoKHR* info) {
  return copyNow(device, operation, *info);
}

VkResult api::copyAccelerationStructureToMemory(Device& device, DeferredOperation* operation,
                                                const VkCopyAccelerationStructureToMemoryInfoKHR* info) {
  return copyNow(device, operation, *info);
}

VkResult api::copyMemoryToAccelerationStructure(Device& /*device*/, DeferredOperation* operation,
                                                const VkCopyMemoryToAccelerationStructureInfoKHR* info) {
  rays::deserialise(bytesAt(info->src.deviceAddress), addressOfStructure, viewOf(info->dst));
  return notDeferred(operation);
}

void api::cmdCopyAccelerationStructure(CommandBuffer& commands, const VkCopyAccelerationStructureInfoKHR* info) {
  recordCopy(commands, *info);
}

void api::cmdCopyAccelerationStructureToMemory(CommandBuffer& commands,
                                               const VkCopyAccelerationStructureToMemoryInfoKHR* info) {
  recordCopy(commands, *info);
}

void api::cmdCopyMemoryToAccelerationStructure(CommandBuffer& commands,
                                               const VkCopyMemoryToAccelerationStructureInfoKHR* info) {
  recordCopy(commands, *info);
}

void api::writeAccelerationStructuresProperties(Device& /*device*/, uint32_t count,
                                                const VkAccelerationStructureKHR* structures, VkQueryType type,
                                                size_t /*bytes*/, void* data, size_t stride) {
  for (uint32_t i = 0; i < count; ++i)
    write(static_cast<std::byte*>(data) + i * stride, propertyOf(structures[i], type));
}

void api::cmdWriteAccelerationStructuresProperties(CommandBuffer& commands, uint32_t count,
                                                   const VkAccelerationStructureKHR* structures, VkQueryType type,
                                                   QueryPool* pool, uint32_t first) {
  const std::span kept = commands.keep(structures, count);
  commands.record(count, [=](Executor& executor) {
    for (uint32_t i = 0; i < count; ++i) {
      pool->values(first + i)[0] = propertyOf(kept[i], type);
      pool->available[first + i] = true;
    }
    executor.device.monitor.notify();
  });
}

}  // namespace pumice::vk
