#include "vk/device_memory.hpp"

#include "rasterizer/device/memory.hpp"
#include "util/bits.hpp"
#include "util/error.hpp"
#include "util/machine.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/limits.hpp"

namespace pumice::vk {
namespace {

constexpr auto kOpaqueFd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kHostPointer = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

std::atomic<uint64_t> totalBytes;

}  // namespace

DeviceMemory::DeviceMemory(Device& device, const VkMemoryAllocateInfo& info) : size(info.allocationSize) {
  // The kernel promises more than it has, and would kill the process later.
  if (size > usableMemoryBytes() || totalBytes + size > usableMemoryBytes()) failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  const auto* imported = find<VkImportMemoryFdInfoKHR>(info);
  const auto* exported = find<VkExportMemoryAllocateInfo>(info);
  const auto* host = find<VkImportMemoryHostPointerInfoEXT>(info);
  try {
    if (host != nullptr && host->handleType != 0) {
      data = static_cast<std::byte*>(host->pHostPointer);
    } else if (imported != nullptr && imported->handleType != 0) {
      if (imported->handleType != kOpaqueFd) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
      data = shared.emplace(imported->fd, size).data();
      padding = SharedMemory::padding();
    } else if (exported != nullptr && (exported->handleTypes & kOpaqueFd) != 0) {
      data = shared.emplace(size).data();
      padding = SharedMemory::padding();
    } else {
      ownsItsPages = device.features.core.sparseBinding != VK_FALSE && size >= rast::kPageBytes;
      own = device.spareMemory.take(size, ownsItsPages);
      data = own.data();
      padding = SpareMemory::kPadding;
    }
  } catch (const std::bad_alloc&) {
    failWith(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  }
  totalBytes += size;
}

DeviceMemory::~DeviceMemory() { totalBytes -= size; }

bool DeviceMemory::allowsOverread(uint64_t offset, uint64_t bytes) const {
  return ir::kOverread <= padding + offset && offset + bytes + ir::kOverread <= size + padding;
}

std::byte* DeviceMemory::place(uint64_t offset, uint64_t bytes) const {
  if (offset > size || bytes > size - offset) {
    fail("a resource of ", bytes, " bytes does not fit at offset ", offset, " of ", size, " bytes of memory");
  }
  return data + offset;
}

std::byte* DeviceMemory::share(uint64_t offset, uint64_t bytes) {
  std::byte* const first = place(offset, bytes);
  if (offset % rast::kPageBytes != 0) fail("a sparse bind's memory offset, ", offset, ", is not aligned");
  if (shared) return first;
  if (!ownsItsPages) fail("a sparse bind needs the sparseBinding feature, and memory that is not the host's");
  const std::lock_guard lock(sharing);
  if (!sharedPages) sharedPages.emplace(std::span(data, size));
  return sharedPages->share(offset, bytes);
}

uint64_t allocatedBytes() { return totalBytes; }

VkExternalMemoryProperties externalMemoryProperties(VkExternalMemoryHandleTypeFlagBits type, bool sparse) {
  if (type == kHostPointer && !sparse) return {VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT, 0, type};
  if (type != kOpaqueFd) return {.compatibleHandleTypes = type};
  return {VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT, type, type};
}

void reportMemoryRequirements(uint64_t bytes, bool sparse, VkMemoryRequirements2& requirements) {
  requirements.memoryRequirements = {sparse ? alignUp(bytes, rast::kPageBytes) : bytes,
                                     sparse ? rast::kPageBytes : kMemoryAlignment, kMemoryTypeBits};
  if (auto* dedicated = findOutput<VkMemoryDedicatedRequirements>(requirements)) {
    dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

void api::allocateMemory(Device& device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkDeviceMemory* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::freeMemory(Device& device, DeviceMemory* memory, const VkAllocationCallbacks* callbacks) {
  if (memory != nullptr && !memory->sharedPages) device.spareMemory.give(std::move(memory->own));
  device.destroy(memory, callbacks);
}

void api::mapMemory2(Device& /*device*/, const VkMemoryMapInfo* info, void** data) {
  *data = from(info->memory)->data + info->offset;
}

// All memory is always mapped, coherent and committed.
void api::unmapMemory2(Device& /*device*/, const VkMemoryUnmapInfo* /*info*/) {}
void api::flushMappedMemoryRanges(Device& /*device*/, uint32_t /*count*/, const VkMappedMemoryRange* /*ranges*/) {}
void api::invalidateMappedMemoryRanges(Device& /*device*/, uint32_t /*count*/, const VkMappedMemoryRange* /*ranges*/) {}

/// A priority says what should stay in the device's own memory when that is full, and here there is no other kind.
void api::setDeviceMemoryPriority(Device& /*device*/, DeviceMemory* /*memory*/, float /*priority*/) {}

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

void api::getMemoryHostPointerProperties(Device& /*device*/, VkExternalMemoryHandleTypeFlagBits type,
                                         const void* /*pointer*/, VkMemoryHostPointerPropertiesEXT* properties) {
  if (type != kHostPointer) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  properties->memoryTypeBits = kMemoryTypeBits;
}

/// Vulkan forbids asking about an opaque descriptor, and there is no other kind.
void api::getMemoryFdProperties(Device& /*device*/, VkExternalMemoryHandleTypeFlagBits /*type*/, int /*file*/,
                                VkMemoryFdPropertiesKHR* /*properties*/) {
  failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
}

}  // namespace pumice::vk
