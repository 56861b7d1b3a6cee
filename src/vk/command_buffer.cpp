#include "vk/command_buffer.hpp"

#include "rasterizer/device/device.hpp"
#include "util/first_use.hpp"
#include "vk/commands/executor.hpp"
#include "vk/idioms.hpp"

namespace pumice::vk {

void CommandBuffer::replay(Executor& executor) const {
  if (workBytes_ != 0) noteUse();
  for (const Command* command = first_; command != nullptr && !executor.rasterizer.cancelled(); command = command->next)
    command->run(*command, executor);
}

bool CommandBuffer::isBrief() const {
  constexpr uint64_t kBriefBytes = 64 << 10;
  return workBytes_ + arena.usedBytes() <= kBriefBytes;
}

void CommandBuffer::reset(bool releaseMemory) {
  if (releaseMemory) {
    arena.release();
  } else {
    arena.reset();
  }
  recording = {};
  first_ = nullptr;
  last_ = &first_;
  workBytes_ = 0;
  failure_ = VK_SUCCESS;
}

void CommandBuffer::noteFailure(VkResult result) {
  if (failure_ == VK_SUCCESS) failure_ = result;
}

void api::beginCommandBuffer(CommandBuffer& commands, const VkCommandBufferBeginInfo* info) {
  commands.reset(false);
  commands.recording.insidePass = (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0;
}

void api::endCommandBuffer(CommandBuffer& commands) {
  if (commands.failure() != VK_SUCCESS) failWith(commands.failure());
}

void api::resetCommandBuffer(CommandBuffer& commands, VkCommandBufferResetFlags flags) {
  commands.reset((flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT) != 0);
}

void api::cmdExecuteCommands(CommandBuffer& commands, uint32_t count, const VkCommandBuffer* secondaries) {
  for (VkCommandBuffer handle : spanOf(secondaries, count)) {
    const CommandBuffer* secondary = from(handle);
    commands.record(secondary->workBytes(), [=](Executor& executor) { secondary->replay(executor); });
  }
}

/// The device group has one member.
void api::cmdSetDeviceMask(CommandBuffer& /*commands*/, uint32_t /*mask*/) {}

}  // namespace pumice::vk
