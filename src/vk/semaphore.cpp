#include "vk/semaphore.hpp"

#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/polling.hpp"

namespace pumice::vk {
namespace {

constexpr auto kOpaqueFd = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kSyncFd = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT;

template <typename Info>
bool isBinary(const Info& info) {
  return findOrZero<VkSemaphoreTypeCreateInfo>(info).semaphoreType == VK_SEMAPHORE_TYPE_BINARY;
}

}  // namespace

Semaphore::Semaphore(Device& device, const VkSemaphoreCreateInfo& info)
    : binary(isBinary(info)),
      payload(device, (findOrZero<VkExportSemaphoreCreateInfo>(info).handleTypes & kOpaqueFd) != 0) {
  if (!binary) payload.current()->counters().value = find<VkSemaphoreTypeCreateInfo>(info)->initialValue;
}

TimePoint Semaphore::pointToWait(uint64_t value) {
  TimePoint point{payload.current(), binary ? payload.current()->counters().signalsSubmitted.load() : value};
  payload.dropTemporary();
  return point;
}

TimePoint Semaphore::pointToSignal(uint64_t value) const {
  return {payload.current(), binary ? ++payload.current()->counters().signalsSubmitted : value};
}

void api::createSemaphore(Device& device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkSemaphore* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::destroySemaphore(Device& device, Semaphore* semaphore, const VkAllocationCallbacks* callbacks) {
  device.destroy(semaphore, callbacks);
}

void api::getSemaphoreCounterValue(Device& device, Semaphore* semaphore, uint64_t* value) {
  *value = semaphore->payload.current()->counters().value;
  device.failIfLost();
  if (!device.idle()) notePoll();
}

void api::signalSemaphore(Device& device, const VkSemaphoreSignalInfo* info) {
  from(info->semaphore)->pointToSignal(info->value).signal();
  device.monitor.notify();
}

VkResult api::waitSemaphores(Device& device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  const uint32_t needed = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0 ? 1 : info->semaphoreCount;
  const auto ready = [&] {
    uint32_t reached = 0;
    for (uint32_t index = 0; index < info->semaphoreCount; ++index) {
      if (from(info->pSemaphores[index])->payload.current()->hasReached(info->pValues[index])) ++reached;
    }
    return reached >= needed;
  };
  return device.wait(ready, timeout);
}

void api::getPhysicalDeviceExternalSemaphoreProperties(PhysicalDevice& /*device*/,
                                                       const VkPhysicalDeviceExternalSemaphoreInfo* info,
                                                       VkExternalSemaphoreProperties* properties) {
  *properties = {properties->sType, properties->pNext};
  if (info->handleType != kOpaqueFd && !(info->handleType == kSyncFd && isBinary(*info))) return;
  properties->exportFromImportedHandleTypes = properties->compatibleHandleTypes = info->handleType;
  properties->externalSemaphoreFeatures =
      VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
}

void api::getSemaphoreFd(Device& device, const VkSemaphoreGetFdInfoKHR* info, int* file) {
  Semaphore& semaphore = *from(info->semaphore);
  *file =
      info->handleType == kSyncFd ? exportSyncFile(device, semaphore.pointToWait()) : semaphore.payload.exportOpaque();
}

void api::importSemaphoreFd(Device& device, const VkImportSemaphoreFdInfoKHR* info) {
  if (info->handleType != kOpaqueFd && info->handleType != kSyncFd) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  from(info->semaphore)
      ->payload.import(device, info->handleType == kSyncFd ? FileKind::SyncFile : FileKind::Opaque, info->fd,
                       (info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) != 0);
}

}  // namespace pumice::vk
