#include "vk/fence.hpp"

#include <algorithm>

#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/polling.hpp"

namespace pumice::vk {
namespace {

constexpr auto kOpaqueFd = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kSyncFd = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT;

}  // namespace

Fence::Fence(Device& device, const VkFenceCreateInfo& info)
    : payload(device, (findOrZero<VkExportFenceCreateInfo>(info).handleTypes & kOpaqueFd) != 0) {
  if ((info.flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0) pointToSignal().signal();
}

void Fence::reset() {
  payload.dropTemporary();
  payload.current()->counters().value = 0;
}

void api::createFence(Device& device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                      VkFence* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::destroyFence(Device& device, Fence* fence, const VkAllocationCallbacks* callbacks) {
  device.destroy(fence, callbacks);
}

void api::resetFences(Device& /*device*/, uint32_t count, const VkFence* fences) {
  for (VkFence fence : spanOf(fences, count)) from(fence)->reset();
}

VkResult api::getFenceStatus(Device& device, Fence* fence) {
  const bool signaled = fence->isSignaled();
  device.failIfLost();
  if (!signaled) notePoll();
  return signaled ? VK_SUCCESS : VK_NOT_READY;
}

VkResult api::waitForFences(Device& device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  const auto isSignaled = [](VkFence fence) { return from(fence)->isSignaled(); };
  return device.wait([&] { return std::count_if(fences, fences + count, isSignaled) >= (all != VK_FALSE ? count : 1); },
                     timeout);
}

void api::getPhysicalDeviceExternalFenceProperties(PhysicalDevice& /*device*/,
                                                   const VkPhysicalDeviceExternalFenceInfo* info,
                                                   VkExternalFenceProperties* properties) {
  *properties = {properties->sType, properties->pNext};
  if (info->handleType != kOpaqueFd && info->handleType != kSyncFd) return;
  properties->exportFromImportedHandleTypes = properties->compatibleHandleTypes = info->handleType;
  properties->externalFenceFeatures =
      VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_FENCE_FEATURE_IMPORTABLE_BIT;
}

void api::getFenceFd(Device& device, const VkFenceGetFdInfoKHR* info, int* file) {
  Fence& fence = *from(info->fence);
  *file = info->handleType == kSyncFd ? exportSyncFile(device, fence.pointToSignal()) : fence.payload.exportOpaque();
  if (info->handleType == kSyncFd) fence.reset();
}

void api::importFenceFd(Device& device, const VkImportFenceFdInfoKHR* info) {
  if (info->handleType != kOpaqueFd && info->handleType != kSyncFd) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  from(info->fence)
      ->payload.import(device, info->handleType == kSyncFd ? FileKind::SyncFile : FileKind::Opaque, info->fd,
                       (info->flags & VK_FENCE_IMPORT_TEMPORARY_BIT) != 0);
}

}  // namespace pumice::vk
