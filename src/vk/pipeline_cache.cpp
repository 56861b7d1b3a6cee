#include "vk/pipeline_cache.hpp"

#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"

namespace pumice::vk {

void api::createPipelineCache(Device& device, const VkPipelineCacheCreateInfo* info,
                              const VkAllocationCallbacks* callbacks, VkPipelineCache* handle) {
  device.create(handle, callbacks, device.instance.physicalDevice.properties.core, *info);
}

void api::destroyPipelineCache(Device& device, PipelineCache* cache, const VkAllocationCallbacks* callbacks) {
  device.destroy(cache, callbacks);
}

VkResult api::getPipelineCacheData(Device& /*device*/, PipelineCache* cache, size_t* bytes, void* data) {
  if (data == nullptr) {
    *bytes = cache->entries.savedBytes();
    return VK_SUCCESS;
  }
  const auto saved = cache->entries.save({static_cast<std::byte*>(data), *bytes});
  *bytes = saved.bytes;
  return saved.complete ? VK_SUCCESS : VK_INCOMPLETE;
}

void api::mergePipelineCaches(Device& /*device*/, PipelineCache* target, uint32_t count,
                              const VkPipelineCache* sources) {
  for (VkPipelineCache source : spanOf(sources, count)) target->entries.merge(from(source)->entries);
}

}  // namespace pumice::vk
