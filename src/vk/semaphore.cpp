#include "vk/semaphore.hpp"

#include "vk/device.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {
namespace {

constexpr auto kOpaqueFd = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

}  // namespace

bool Timeline::hasReached(uint64_t value) {
  const bool abandoned = counters().abandoned;
  if (counters().value >= value) return true;
  if (abandoned) failWith(VK_ERROR_DEVICE_LOST);
  return false;
}

void TimePoint::signal() const {
  std::atomic<uint64_t>& counter = timeline->counters().value;
  uint64_t seen = counter;
  while (seen < value && !counter.compare_exchange_weak(seen, value)) {
  }
}

Semaphore::Semaphore(Device& device, const VkSemaphoreCreateInfo& info) {
  const auto* exported = find<VkExportSemaphoreCreateInfo>(info);
  if (exported != nullptr && (exported->handleTypes & kOpaqueFd) != 0) {
    permanent->shared.emplace(sizeof(Timeline::Counters));
    device.monitor.startPolling();
  }
  const auto* type = find<VkSemaphoreTypeCreateInfo>(info);
  if (type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
    binary = false;
    permanent->counters().value = type->initialValue;
  }
}

TimePoint Semaphore::pointToWait(uint64_t value) {
  TimePoint point{current(), binary ? current()->counters().signalsSubmitted.load() : value};
  temporary.reset();
  return point;
}

TimePoint Semaphore::pointToSignal(uint64_t value) const {
  return {current(), binary ? ++current()->counters().signalsSubmitted : value};
}

void api::createSemaphore(Device& device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkSemaphore* handle) {
  device.create(handle, callbacks, device, *info);
}

void api::destroySemaphore(Device& device, Semaphore* semaphore, const VkAllocationCallbacks* callbacks) {
  device.destroy(semaphore, callbacks);
}

void api::getSemaphoreCounterValue(Device& device, Semaphore* semaphore, uint64_t* value) {
  *value = semaphore->current()->counters().value;
  device.failIfLost();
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
      if (from(info->pSemaphores[index])->current()->hasReached(info->pValues[index])) ++reached;
    }
    return reached >= needed;
  };
  return device.wait(ready, timeout);
}

void api::getPhysicalDeviceExternalSemaphoreProperties(PhysicalDevice& /*device*/,
                                                       const VkPhysicalDeviceExternalSemaphoreInfo* info,
                                                       VkExternalSemaphoreProperties* properties) {
  *properties = {properties->sType, properties->pNext};
  if (info->handleType != kOpaqueFd) return;
  properties->exportFromImportedHandleTypes = properties->compatibleHandleTypes = kOpaqueFd;
  properties->externalSemaphoreFeatures =
      VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
}

void api::getSemaphoreFd(Device& /*device*/, const VkSemaphoreGetFdInfoKHR* info, int* file) {
  const std::optional<SharedMemory>& shared = from(info->semaphore)->current()->shared;
  if (!shared) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  *file = shared->duplicate();
}

void api::importSemaphoreFd(Device& device, const VkImportSemaphoreFdInfoKHR* info) {
  if (info->handleType != kOpaqueFd) failWith(VK_ERROR_INVALID_EXTERNAL_HANDLE);
  auto timeline = std::make_shared<Timeline>();
  timeline->shared.emplace(info->fd, sizeof(Timeline::Counters));
  Semaphore& semaphore = *from(info->semaphore);
  ((info->flags & VK_SEMAPHORE_IMPORT_TEMPORARY_BIT) != 0 ? semaphore.temporary : semaphore.permanent) = timeline;
  device.monitor.startPolling();
}

}  // namespace pumice::vk
