// A pool only owns its command buffers. Each of those keeps its own memory.
#include <algorithm>
#include <unordered_set>

#include "vk/command_buffer.hpp"
#include "vk/device.hpp"
#include "vk/idioms.hpp"
#include "vk/instance.hpp"

namespace pumice::vk {

struct CommandPool : Object {
  explicit CommandPool(const Allocator& callbacks) : allocator(callbacks) {}
  ~CommandPool() {
    for (CommandBuffer* commands : buffers) allocator.destroy(commands);
  }

  Allocator allocator;
  std::unordered_set<CommandBuffer*> buffers;
};

void api::createCommandPool(Device& device, const VkCommandPoolCreateInfo* /*info*/,
                            const VkAllocationCallbacks* callbacks, VkCommandPool* handle) {
  device.create(handle, callbacks, device.allocator.overriddenBy(callbacks));
}

void api::destroyCommandPool(Device& device, CommandPool* pool, const VkAllocationCallbacks* callbacks) {
  device.destroy(pool, callbacks);
}

void api::resetCommandPool(Device& /*device*/, CommandPool* pool, VkCommandPoolResetFlags flags) {
  for (CommandBuffer* commands : pool->buffers)
    commands->reset((flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT) != 0);
}

void api::trimCommandPool(Device& /*device*/, CommandPool* pool, VkCommandPoolTrimFlags /*flags*/) {
  for (CommandBuffer* commands : pool->buffers) {
    if (commands->arena.usedBytes() == 0) commands->arena.release();
  }
}

void api::allocateCommandBuffers(Device& device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* handles) {
  CommandPool* pool = from(info->commandPool);
  std::fill_n(handles, info->commandBufferCount, VK_NULL_HANDLE);
  try {
    for (VkCommandBuffer& handle : spanOf(handles, info->commandBufferCount)) {
      pool->allocator.create(&handle);
      from(handle)->keepsNames = device.instance.settings.keepsNames();
      pool->buffers.insert(from(handle));
    }
  } catch (...) {
    freeCommandBuffers(device, pool, info->commandBufferCount, handles);
    std::fill_n(handles, info->commandBufferCount, VK_NULL_HANDLE);
    throw;
  }
}

void api::freeCommandBuffers(Device& /*device*/, CommandPool* pool, uint32_t count, const VkCommandBuffer* handles) {
  for (VkCommandBuffer handle : spanOf(handles, count)) {
    pool->buffers.erase(from(handle));
    pool->allocator.destroy(from(handle));
  }
}

}  // namespace pumice::vk
