#include "vk/device_memory.hpp"

#include "rasterizer/device/memory.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

constexpr auto kOpaqueFd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

std::atomic<uint64_t> totalBytes;

}  // namespace

DeviceMemory::DeviceMemory(const VkMemoryAllocateInfo& info) : size(info.allocationSize) {
  // The kernel promises more than it has, and would kill the process later.
  if (size > heapBytes() || totalBytes + size > heapBytes()) failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  const auto* imported = find<VkImportMemoryFdInfoKHR>(info);
  const auto* exported = find<VkExportMemoryAllocateInfo>(info);
  try {
    if (imported != nullptr && imported->handleType != 0) {
      if (imported->handleType != kOpaqueFd) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
      shared.emplace(imported->fd, size);
    } else if (exported != nullptr && (exported->handleTypes & kOpaqueFd) != 0) {
      shared.emplace(size);
    } else {
      own = rast::allocateForKernels(size, kMemoryAlignment);
    }
  } catch (const std::bad_alloc&) {
    failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  }
  totalBytes += size;
}

DeviceMemory::~DeviceMemory() { totalBytes -= size; }

uint64_t allocatedBytes() { return totalBytes; }

VkExternalMemoryProperties externalMemoryProperties(VkExternalMemoryHandleTypeFlagBits type) {
  if (type != kOpaqueFd) return {.compatibleHandleTypes = type};
  return {VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT, type, type};
}

void reportMemoryRequirements(uint64_t bytes, VkMemoryRequirements2& requirements) {
  requirements.memoryRequirements = {bytes, kMemoryAlignment, kMemoryTypeBits};
  if (auto* dedicated = findOutput<VkMemoryDedicatedRequirements>(requirements)) {
    dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

void api::allocateMemory(Device& device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkDeviceMemory* handle) {
  device.create(handle, callbacks, *info);
}

void api::freeMemory(Device& device, DeviceMemory* memory, const VkAllocationCallbacks* callbacks) {
  device.destroy(memory, callbacks);
}

void api::mapMemory(Device& /*device*/, DeviceMemory* memory, VkDeviceSize offset, VkDeviceSize /*size*/,
                    VkMemoryMapFlags /*flags*/, void** data) {
  *data = memory->data() + offset;
}

// All memory is always mapped, coherent and committed.
void api::unmapMemory(Device& /*device*/, DeviceMemory* /*memory*/) {}
void api::flushMappedMemoryRanges(Device& /*device*/, uint32_t /*count*/, const VkMappedMemoryRange* /*ranges*/) {}
void api::invalidateMappedMemoryRanges(Device& /*device*/, uint32_t /*count*/, const VkMappedMemoryRange* /*ranges*/) {}

void api::getDeviceMemoryCommitment(Device& /*device*/, DeviceMemory* memory, VkDeviceSize* bytes) {
  *bytes = memory->size;
}

uint64_t api::getDeviceMemoryOpaqueCaptureAddress(Device& /*device*/,
                                                  const VkDeviceMemoryOpaqueCaptureAddressInfo* /*info*/) {
  return 0;
}

void api::getMemoryFd(Device& /*device*/, const VkMemoryGetFdInfoKHR* info, int* file) {
  const std::optional<SharedMemory>& shared = from(info->memory)->shared;
  if (!shared) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  *file = shared->duplicate();
}

/// Vulkan forbids asking about an opaque descriptor, and there is no other kind.
void api::getMemoryFdProperties(Device& /*device*/, VkExternalMemoryHandleTypeFlagBits /*type*/, int /*file*/,
                                VkMemoryFdPropertiesKHR* /*properties*/) {
  failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
}

}  // namespace pumice::vk
