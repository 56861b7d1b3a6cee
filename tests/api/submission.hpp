// For tests that submit without waiting.
#pragma once

#include "harness.hpp"

namespace api {

inline VkCommandBuffer record(Device& device, VkCommandPool pool, const std::function<void(Commands&)>& body,
                              VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level, 1};
  VkCommandBuffer handle = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &handle), "vkAllocateCommandBuffers");
  const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, &inheritance};
  check(vkBeginCommandBuffer(handle, &begin), "vkBeginCommandBuffer");
  Commands commands(handle);
  body(commands);
  check(vkEndCommandBuffer(handle), "vkEndCommandBuffer");
  return handle;
}

struct Point {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  uint64_t value = 0;
};

struct Submit {
  Point wait;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Point signal;
  VkFence fence = VK_NULL_HANDLE;
};

inline void submit(VkQueue queue, const Submit& what) {
  const auto describe = [](const Point& point) {
    return VkSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, point.semaphore, point.value,
                                 VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  };
  const VkSemaphoreSubmitInfo wait = describe(what.wait);
  const VkSemaphoreSubmitInfo signal = describe(what.signal);
  const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, what.commands};
  const VkSubmitInfo2 info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, wait.semaphore ? 1U : 0U, &wait, what.commands ? 1U : 0U, &commands,
      signal.semaphore ? 1U : 0U,      &signal};
  check(vkQueueSubmit2(queue, 1, &info, what.fence), "vkQueueSubmit2");
}

inline VkFence makeFence(Device& device) {
  return device.create(vkCreateFence, vkDestroyFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
}

inline VkSemaphore makeSemaphore(Device& device, VkSemaphoreType type, const void* next = nullptr) {
  const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, next, type};
  return device.create(vkCreateSemaphore, vkDestroySemaphore,
                       VkSemaphoreCreateInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind});
}

/// One timeline semaphore, as each of two devices knows it. They need VK_KHR_external_semaphore_fd.
inline std::array<VkSemaphore, 2> makeSharedSemaphore(Device& exporter, Device& importer) {
  constexpr auto kFile = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
  const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr, kFile};
  VkSemaphore source = makeSemaphore(exporter, VK_SEMAPHORE_TYPE_TIMELINE, &exported);
  const VkSemaphoreGetFdInfoKHR get{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, source, kFile};
  VkImportSemaphoreFdInfoKHR imported{VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR, nullptr,
                                      makeSemaphore(importer, VK_SEMAPHORE_TYPE_TIMELINE), 0, kFile};
  check(KIT_FUNCTION(exporter, vkGetSemaphoreFdKHR)(exporter, &get, &imported.fd), "vkGetSemaphoreFdKHR");
  check(KIT_FUNCTION(importer, vkImportSemaphoreFdKHR)(importer, &imported), "vkImportSemaphoreFdKHR");
  return {source, imported.semaphore};
}

inline void signalFromHost(Device& device, const Point& point) {
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, point.semaphore, point.value};
  check(vkSignalSemaphore(device, &info), "vkSignalSemaphore");
}

}  // namespace api
