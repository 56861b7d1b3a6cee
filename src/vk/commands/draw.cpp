// Draws and dispatches. The indirect forms read their arguments when the queue reaches them.
#include "vk/commands/draw.hpp"

#include <algorithm>

#include "rasterizer/compute/compute_program.hpp"
#include "vk/buffer.hpp"
#include "vk/command_buffer.hpp"

namespace pumice::vk {
namespace {

constexpr uint64_t kUnbounded = CommandBuffer::kUnbounded;

template <typename T>
const T& elementAt(const void* first, uint32_t index, uint32_t stride) {
  return *reinterpret_cast<const T*>(static_cast<const std::byte*>(first) + size_t{index} * stride);
}

template <typename Draw>
void recordDraw(CommandBuffer& commands, const Draw& draw, uint32_t drawIndex = 0) {
  commands.record(kUnbounded, [=](Executor& executor) { runDraw(executor, draw, drawIndex); });
}

/// `count` is null if all `maxCount` are drawn.
template <typename Draw>
void recordIndirect(CommandBuffer& commands, const std::byte* draws, const std::byte* count, uint32_t maxCount,
                    uint32_t stride) {
  commands.record(kUnbounded, [=](Executor& executor) {
    const uint32_t limit = count != nullptr ? std::min(maxCount, elementAt<uint32_t>(count, 0, 0)) : maxCount;
    runDraws<Draw>(executor, draws, limit, stride);
  });
}

}  // namespace

void api::cmdDraw(CommandBuffer& commands, uint32_t count, uint32_t instances, uint32_t first, uint32_t firstInstance) {
  recordDraw(commands, VkDrawIndirectCommand{count, instances, first, firstInstance});
}

void api::cmdDrawIndexed(CommandBuffer& commands, uint32_t count, uint32_t instances, uint32_t first,
                         int32_t vertexOffset, uint32_t firstInstance) {
  recordDraw(commands, VkDrawIndexedIndirectCommand{count, instances, first, vertexOffset, firstInstance});
}

void api::cmdDrawMulti(CommandBuffer& commands, uint32_t count, const VkMultiDrawInfoEXT* draws, uint32_t instances,
                       uint32_t firstInstance, uint32_t stride) {
  for (uint32_t index = 0; index < count; ++index) {
    const auto& draw = elementAt<VkMultiDrawInfoEXT>(draws, index, stride);
    recordDraw(commands, VkDrawIndirectCommand{draw.vertexCount, instances, draw.firstVertex, firstInstance}, index);
  }
}

void api::cmdDrawMultiIndexed(CommandBuffer& commands, uint32_t count, const VkMultiDrawIndexedInfoEXT* draws,
                              uint32_t instances, uint32_t firstInstance, uint32_t stride,
                              const int32_t* vertexOffset) {
  for (uint32_t index = 0; index < count; ++index) {
    const auto& draw = elementAt<VkMultiDrawIndexedInfoEXT>(draws, index, stride);
    const int32_t offset = vertexOffset != nullptr ? *vertexOffset : draw.vertexOffset;
    recordDraw(commands,
               VkDrawIndexedIndirectCommand{draw.indexCount, instances, draw.firstIndex, offset, firstInstance}, index);
  }
}

void api::cmdDrawIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                          uint32_t stride) {
  recordIndirect<VkDrawIndirectCommand>(commands, buffer->data + offset, nullptr, count, stride);
}

void api::cmdDrawIndexedIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                                 uint32_t stride) {
  recordIndirect<VkDrawIndexedIndirectCommand>(commands, buffer->data + offset, nullptr, count, stride);
}

void api::cmdDrawIndirectCount(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, Buffer* countBuffer,
                               VkDeviceSize countOffset, uint32_t maxCount, uint32_t stride) {
  recordIndirect<VkDrawIndirectCommand>(commands, buffer->data + offset, countBuffer->data + countOffset, maxCount,
                                        stride);
}

void api::cmdDrawIndexedIndirectCount(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, Buffer* countBuffer,
                                      VkDeviceSize countOffset, uint32_t maxCount, uint32_t stride) {
  recordIndirect<VkDrawIndexedIndirectCommand>(commands, buffer->data + offset, countBuffer->data + countOffset,
                                               maxCount, stride);
}

void api::cmdDrawMeshTasks(CommandBuffer& commands, uint32_t countX, uint32_t countY, uint32_t countZ) {
  recordDraw(commands, VkDrawMeshTasksIndirectCommandEXT{countX, countY, countZ});
}

void api::cmdDrawMeshTasksIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                                   uint32_t stride) {
  recordIndirect<VkDrawMeshTasksIndirectCommandEXT>(commands, buffer->data + offset, nullptr, count, stride);
}

void api::cmdDrawMeshTasksIndirectCount(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset,
                                        Buffer* countBuffer, VkDeviceSize countOffset, uint32_t maxCount,
                                        uint32_t stride) {
  recordIndirect<VkDrawMeshTasksIndirectCommandEXT>(commands, buffer->data + offset, countBuffer->data + countOffset,
                                                    maxCount, stride);
}

void api::cmdDispatchBase(CommandBuffer& commands, uint32_t baseX, uint32_t baseY, uint32_t baseZ, uint32_t countX,
                          uint32_t countY, uint32_t countZ) {
  const rast::Dispatch dispatch{{baseX, baseY, baseZ}, {countX, countY, countZ}};
  commands.record(kUnbounded, [=](Executor& executor) { executor.dispatch(dispatch); });
}

void api::cmdDispatchIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset) {
  const auto* count = reinterpret_cast<const VkDispatchIndirectCommand*>(buffer->data + offset);
  commands.record(kUnbounded, [=](Executor& executor) { executor.dispatch({{}, {count->x, count->y, count->z}}); });
}

void api::cmdBeginConditionalRendering(CommandBuffer& commands, const VkConditionalRenderingBeginInfoEXT* info) {
  const auto* condition = reinterpret_cast<const uint32_t*>(from(info->buffer)->data + info->offset);
  const bool inverted = (info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT) != 0;
  commands.record([=](Executor& executor) { executor.conditionFails = (*condition != 0) == inverted; });
}

void api::cmdEndConditionalRendering(CommandBuffer& commands) {
  commands.record([](Executor& executor) { executor.conditionFails = false; });
}

}  // namespace pumice::vk
