#include "vk/deferred_operation.hpp"

#include "vk/device.hpp"

namespace pumice::vk {

void api::createDeferredOperation(Device& device, const VkAllocationCallbacks* callbacks,
                                  VkDeferredOperationKHR* handle) {
  device.create(handle, callbacks);
}

void api::destroyDeferredOperation(Device& device, DeferredOperation* operation,
                                   const VkAllocationCallbacks* callbacks) {
  device.destroy(operation, callbacks);
}

uint32_t api::getDeferredOperationMaxConcurrency(Device& /*device*/, DeferredOperation* /*operation*/) { return 1; }
VkResult api::getDeferredOperationResult(Device& /*device*/, DeferredOperation* /*operation*/) { return VK_SUCCESS; }
VkResult api::deferredOperationJoin(Device& /*device*/, DeferredOperation* /*operation*/) { return VK_SUCCESS; }

}  // namespace pumice::vk
