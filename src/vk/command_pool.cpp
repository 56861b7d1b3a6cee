// A pool owns its command buffers, and each of those its memory. Many programs allocate and free one in every frame, so
// the pool keeps the memory of a few freed ones: new pages would cost more than the recording that fills them.
#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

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

  void giveSpareTo(CommandBuffer& fresh) {
    if (spareCount_ != 0) std::swap(fresh.arena, spares_[--spareCount_]);
  }
  void takeSpareFrom(CommandBuffer& freed) {
    constexpr size_t kLargestSpare = 16 << 20;
    if (spareCount_ == spares_.size() || freed.arena.heldBytes() > kLargestSpare) return;
    freed.arena.reset();
    std::swap(freed.arena, spares_[spareCount_++]);
  }
  void releaseSpares() {
    while (spareCount_ != 0) spares_[--spareCount_].release();
  }

  Allocator allocator;
  std::unordered_set<CommandBuffer*> buffers;

 private:
  std::array<rast::KernelArena, 4> spares_;
  size_t spareCount_ = 0;
};

void api::createCommandPool(Device& device, const VkCommandPoolCreateInfo* /*info*/,
                            const VkAllocationCallbacks* callbacks, VkCommandPool* handle) {
  device.create(handle, callbacks, device.allocator.overriddenBy(callbacks));
}

void api::destroyCommandPool(Device& device, CommandPool* pool, const VkAllocationCallbacks* callbacks) {
  device.destroy(pool, callbacks);
}

void api::resetCommandPool(Device& /*device*/, CommandPool* pool, VkCommandPoolResetFlags flags) {
  const bool releases = (flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT) != 0;
  for (CommandBuffer* commands : pool->buffers) commands->reset(releases);
  if (releases) pool->releaseSpares();
}

void api::trimCommandPool(Device& /*device*/, CommandPool* pool, VkCommandPoolTrimFlags /*flags*/) {
  for (CommandBuffer* commands : pool->buffers) {
    if (commands->arena.usedBytes() == 0) commands->arena.release();
  }
  pool->releaseSpares();
}

void api::allocateCommandBuffers(Device& device, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* handles) {
  CommandPool* pool = from(info->commandPool);
  std::fill_n(handles, info->commandBufferCount, VK_NULL_HANDLE);
  try {
    for (VkCommandBuffer& handle : spanOf(handles, info->commandBufferCount)) {
      pool->allocator.create(&handle);
      from(handle)->keepsNames = device.instance.settings.keepsNames();
      pool->buffers.insert(from(handle));
      pool->giveSpareTo(*from(handle));
    }
  } catch (...) {
    freeCommandBuffers(device, pool, info->commandBufferCount, handles);
    std::fill_n(handles, info->commandBufferCount, VK_NULL_HANDLE);
    throw;
  }
}

void api::freeCommandBuffers(Device& /*device*/, CommandPool* pool, uint32_t count, const VkCommandBuffer* handles) {
  for (VkCommandBuffer handle : spanOf(handles, count)) {
    if (pool->buffers.erase(from(handle)) != 0) pool->takeSpareFrom(*from(handle));
    pool->allocator.destroy(from(handle));
  }
}

}  // namespace pumice::vk
